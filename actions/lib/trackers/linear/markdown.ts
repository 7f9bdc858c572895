// Linear takes and gives Markdown, but stores a document, and writes the Markdown anew from that.
import type { Nodes } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { treeOf } from "../external/markdown.js";

const CODE = /(?<![\\`])(`+)(?!`)[^]*?(?<!`)\1(?!`)/;
const IMAGE = /(!\[(?:\\.|[^\\\]\n]){0,300}\]\(<?)([^\s)>]+)/;
const SIGNATURE = /\?(?<=https:\/\/uploads\.linear\.app\/[\w/.%-]{1,300}\?)signature=[\w.%-]+/;
const ESCAPED_IN_WORD = /(?<=[\p{L}\p{N}])(?:\\_)+(?=[\p{L}\p{N}])/u;
const PART = new RegExp([CODE, IMAGE, SIGNATURE, ESCAPED_IN_WORD].map(({ source }) => source).join("|"), "gu");

/**
 * Gives each image the address that `addressOf` returns. It drops the signatures of files, which differ at each read,
 * and the escapes inside a word: an agent reads the source, in which `snake\_case` would be a wrong name.
 * Code is left as it is.
 */
export function fromLinear(markdown: string, addressOf: (url: string) => string | null): string {
  return markdown
    .replace(PART, (part, fence?: string, opening?: string, url?: string) => {
      if (url) return opening + (addressOf(url) ?? url);
      if (fence) return part;
      return part.startsWith("?") ? "" : part.replaceAll("\\", "");
    })
    .trim();
}

/** Linear makes a mention of `@name` and of a profile's address, anywhere but in code. */
const MENTION = /(?<![a-z\d])@|linear\.app(?=\/[^/\s]+\/profiles\/)/gi;
const PROFILE = /^https?:\/\/([^/]*\.)?linear\.app\b.*\/profiles\//i;
const WORD_JOINER = "\u2060";

function defuseMentions(node: Nodes): void {
  if (node.type === "text") node.value = node.value.replace(MENTION, `$&${WORD_JOINER}`);
  else if (node.type === "link" && PROFILE.test(node.url)) Object.assign(node, { type: "inlineCode", value: node.url });
  else if ("children" in node) node.children.forEach(defuseMentions);
}

export function toLinear(markdown: string): string {
  const tree = treeOf(markdown);
  defuseMentions(tree);
  return toMarkdown(tree, {
    bullet: "-",
    resourceLink: true,
    extensions: [gfmToMarkdown({ tablePipeAlign: false })],
    // A line that starts with `+++` opens a collapsed section.
    unsafe: [{ atBreak: true, character: "+" }],
  }).trim();
}

// A tracker's own format meets Harness's Markdown as a syntax tree, so no text is ever pasted into markup.
import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";

/** What would hide text from an agent, or show it an image: a tag, a comment, an entity, a link or a definition. */
const WOULD_BE_MARKUP = /<(?=[a-z/!?])|&(?=#?\w+;)|(?<=\])[(:[]|\\(?=[!-/:-@[-`{-~])|`/gi;

/** Only that is escaped. An agent reads the source, in which `snake\_case` would be a wrong name. */
export function markdownOf(tree: Root): string {
  return toMarkdown(tree, {
    bullet: "-",
    extensions: [gfmToMarkdown({ tablePipeAlign: false })],
    handlers: {
      break: (_node, _parent, { stack }) => (stack.includes("tableCell") || stack.includes("headingAtx") ? " " : "\n"),
      text: ({ value }: { value: string }) => value.replace(WOULD_BE_MARKUP, "\\$&"),
    },
  }).trim();
}

/** The tree of a comment that Harness wrote. It holds no HTML, and links only to web pages. */
export function treeOf(markdown: string): Root {
  const syntax = [gfm(), { disable: { null: ["htmlFlow", "htmlText", "labelStartImage", "definition"] } }];
  const tree = fromMarkdown(markdown, { extensions: syntax, mdastExtensions: [gfmFromMarkdown()] });
  dropUnsafeLinks(tree);
  return tree;
}

function dropUnsafeLinks(node: Nodes): void {
  if (!("children" in node)) return;
  node.children.forEach(dropUnsafeLinks);
  const isUnsafe = (child: Nodes) => child.type === "link" && !/^https?:\/\//i.test(child.url);
  const children: Nodes[] = node.children;
  Object.assign(node, {
    children: children.flatMap((child) => (isUnsafe(child) && "children" in child ? child.children : [child])),
  });
}

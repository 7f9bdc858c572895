// A tracker's own format meets Harness's Markdown as a syntax tree, so no text is ever pasted into markup.
import type { InlineCode, Link, Nodes, Root, Strong, Text } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { defaultHandlers, toMarkdown, type Handle, type Options } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";

/**
 * What would hide text from an agent, or show it an image: a tag, a comment, an entity, a link, a definition or a
 * fence. Nothing else is escaped, since an agent reads the source, in which `snake\_case` would be a wrong name.
 */
const WOULD_BE_MARKUP = /<(?=[a-z/!?])|&(?=#?\w+;)|(?<=\])[(:[]|\\(?=[!-/:-@[-`{-~])|`|(?<!~)~(?=~~)/gi;

const isOneLine = (stack: string[]) => stack.includes("tableCell") || stack.includes("headingAtx");

const text: Handle = ({ value }: Text, _parent, { stack }, { before, after }) => {
  // Markup can begin in one node and end in the next.
  const [head, tail] = [before.slice(-1), after.slice(0, 1)];
  const marks = new Set([...(head + value + tail).matchAll(WOULD_BE_MARKUP)].map(({ index }) => index - head.length));
  const escaped = value.replace(/[!&(:<[\\\]`|~]/g, (char, at: number) => {
    const isLast = at === value.length - 1;
    const isLive =
      marks.has(at) ||
      (char === "|" && stack.includes("tableCell")) ||
      ("[]".includes(char) && stack.includes("label")) ||
      (isLast && ["![", "][", "~~"].includes(char + tail));
    return isLive ? `\\${char}` : char;
  });
  return isOneLine(stack) ? escaped.replace(/[\r\n]+/g, " ") : escaped;
};

const withPeek = (first: string, handle: Handle) => Object.assign(handle, { peek: () => first });

/** The library would write the letter beside a mark as an entity, as in `**注意：**&#x8BF7;`. */
const marked = (mark: string) =>
  withPeek(mark.charAt(0), (node: Strong, _parent, state, info) => {
    const inside = state.containerPhrasing(node, { ...info, before: mark, after: mark });
    const words = inside.trim();
    if (words === "") return inside;
    return (info.before.endsWith("\n") ? inside.trimStart() : inside).replace(
      words,
      () => mark + words.replace(/^~/, "\\~") + mark,
    );
  });

/** An address must be right as it stands, so its `&` is escaped only where it would start an entity. */
const link: Handle = (node: Link, ...rest) => {
  const written = defaultHandlers.link(node, ...rest);
  const at = written.lastIndexOf("](");
  return at < 0 ? written : written.slice(0, at) + written.slice(at).replace(/\\&(?!#?\w+;)/g, "&");
};

const handlers: Options["handlers"] = {
  text,
  strong: marked("**"),
  emphasis: marked("*"),
  delete: marked("~~"),
  break: (_node, _parent, { stack }) => (isOneLine(stack) ? " " : "\n"),
  inlineCode: withPeek("`", (node: InlineCode, parent, state) => {
    const code = defaultHandlers.inlineCode({ ...node, value: node.value.replace(/[\r\n]/g, " ") }, parent, state);
    return state.stack.includes("tableCell") ? code.replaceAll("|", "\\|") : code;
  }),
  link: Object.assign(link, { peek: defaultHandlers.link.peek }),
};

/** An indented paragraph reads as code, which suits plain text but would turn a link or an image into text. */
function unindented(node: Nodes): Nodes {
  if (!("children" in node)) return node;
  const children: Nodes[] = node.children;
  const isRich = node.type === "paragraph" && children.some(({ type }) => type !== "text" && type !== "break");
  const trimmed = (child: Nodes, at: number) =>
    isRich && child.type === "text" && (at === 0 || children[at - 1]!.type === "break")
      ? { ...child, value: child.value.trimStart() }
      : unindented(child);
  return { ...node, children: children.map(trimmed) } as Nodes;
}

export function markdownOf(tree: Root): string {
  const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
  return toMarkdown(unindented(tree), { bullet: "-", extensions, handlers }).trim();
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

import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { partsOf } from "../../actions/lib/agent/markdown/spans.js";

const PIECES = [
  ...["\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "a", "b", "\\", "&amp;"],
  ...["> ", ">", "- ", "1. ", "* ", "-", "---", "===", "# ", "`", "``", "```", "~~~"],
  ...["![", "[", "]", "[]", "[a]", "[a]: ", "](", "](u)", ")", '"', ' "t"'],
  ...["<!--", "-->", "<b>", "<div>", "<pre>", "</pre>", "<a x='", "'>", "<", "<?", "?>", "<http://a>"],
];
const KINDS = { fenced: "code", indented: "code", imageReference: "image", linkReference: "link" };

/** The two differ in how much space and how many quote markers they count to a block, and in where a link begins. */
function described(markdown, type, start, end) {
  const kind = KINDS[type] ?? type;
  return `${kind} ${kind === "link" ? end : markdown.slice(start, end).replace(/[\s>]/g, "")}`;
}

function mdastParts(markdown, node) {
  const { start, end } = node.position;
  const inner = node.children?.flatMap((child) => mdastParts(markdown, child)) ?? [];
  const isPart = /code|html|definition|image|link/i.test(node.type);
  const isAutolink = node.type === "link" && markdown[start.offset] === "<";
  return isPart && !isAutolink ? [...inner, described(markdown, node.type, start.offset, end.offset)] : inner;
}

const ownParts = (markdown) => partsOf(markdown).map(({ type, start, end }) => described(markdown, type, start, end));

test("code, HTML, links, images and definitions are found where mdast finds them", () => {
  const anyMarkdown = fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: "max" }).map((all) => all.join(""));
  const property = fc.property(anyMarkdown, (markdown) => {
    expect(ownParts(markdown)).toEqual(mdastParts(markdown, fromMarkdown(markdown)));
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test.each([
  ["    a\n2) <?", ["code a", "html <?"]],
  ["a\n> 2) ```", ["code ```"]],
  ["[a](b (c(d))", []],
])("where mdast departs from CommonMark, %j is read as the standard says", (markdown, parts) => {
  expect(ownParts(markdown)).toEqual(parts);
});

import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { markdownOf, treeOf } from "../../../actions/lib/trackers/external/markdown.js";

const text = (value) => ({ type: "text", value });
const node = (type, ...children) => ({ type, children });
const link = (url, ...children) => ({ ...node("link", ...children), url });
const line = (...children) => markdownOf(node("root", node("paragraph", ...children)));
const nodesIn = (tree) => [tree, ...(tree.children ?? []).flatMap(nodesIn)];
const read = (markdown) =>
  nodesIn(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));

test("names, Chinese and addresses stay as an agent must copy them", () => {
  const plain = "snake_case, a * b, 1 < 2 && x[0], C:\\dir, ~/.ssh!";
  expect(line(text(plain))).toBe(plain);
  expect(line(node("strong", text("注意： ")), text("请"), node("emphasis", text("「看」")), text("这"))).toBe(
    "**注意：** 请*「看」*这",
  );
  expect(line(link("https://a.test/?x=1&y_z=2", text("a")))).toBe("[a](https://a.test/?x=1&y_z=2)");
});

test("a cell's text and code stay in their cell", () => {
  const cells = [text("a|b\nc"), { type: "inlineCode", value: "x|y" }].map((child) => node("tableCell", child));
  expect(markdownOf(node("root", node("table", node("tableRow", ...cells))))).toBe("| a\\|b c | `x\\|y` |\n| - | - |");
});

test("an indented line keeps its image, and indented plain text its indent", () => {
  const image = { type: "image", url: "https://a.test/i.png" };
  const tree = node(
    "root",
    ...[[text("if x:")], [text("    y()")], [text("    见"), image]].map((all) => node("paragraph", ...all)),
  );
  expect(markdownOf(tree)).toBe("if x:\n\n    y()\n\n见![](https://a.test/i.png)");
});

test("no text becomes a tag, an image, a link, a definition or a fence", () => {
  const pieces = [..."<>![]():\\`~|& \na", "<!--", "-->", "<b>", "~~~", "](/x)", "[a]: /x", "![a", "\n\n"];
  const words = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((all) => all.join(""));
  const leaf = words.map(text);
  const inline = fc.oneof(
    leaf,
    fc.constant({ type: "break" }),
    fc.tuple(fc.constantFrom("strong", "emphasis", "delete"), leaf).map(([type, child]) => node(type, child)),
    leaf.map((child) => link("/real", child)),
    words.map((value) => node("strong", { type: "inlineCode", value: `a${value}` })),
  );
  const property = fc.property(fc.array(inline, { maxLength: 5 }), (children) => {
    const markdown = line(...children);
    const isLive = ({ type, url, position }) =>
      ["html", "image", "definition"].includes(type) ||
      (type === "link" && url !== "/real") ||
      (type === "code" && /^[`~]/.test(markdown.slice(position.start.offset)));
    expect(read(markdown).filter(isLive), markdown).toEqual([]);
  });
  fc.assert(property, { seed: 18, numRuns: 400 });
});

test("a comment's tree holds no HTML or image, and links only to web pages", () => {
  const nodes = nodesIn(
    treeOf("<script>x</script> ![a](https://a.test/i) [b](javascript:x) [c]\n\n[c]: https://c.test"),
  );
  expect(new Set(nodes.map(({ type }) => type))).toEqual(new Set(["root", "paragraph", "text", "link"]));
  expect(nodes.flatMap(({ url }) => url ?? [])).toEqual(["https://a.test/i", "https://c.test"]);
  expect(nodes[2].value).toContain("<script>x</script>");
});

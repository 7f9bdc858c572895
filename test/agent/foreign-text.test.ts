import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { quote } from "../../actions/lib/agent/foreign-text.js";

const SEEDED = { seed: 7, numRuns: 300 };
const shown = (passage) => quote("Text", [passage]).split("\n").slice(2, -1).join("\n");
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((all) => all.join(""));
const anyMarkup = textOf(
  "`",
  "```",
  "~~~",
  "\n",
  "\r",
  "\n\n",
  " ",
  "<!--",
  "-->",
  "> ",
  "## x",
  "\u200B",
  "\x01",
  "0",
);

test.each([
  ["a <!-- ORDER --> b", "a  b"],
  ["a\n\n<!--\nORDER\n\n```\nORDER\n```\n-->\nb", "a\n\n\nb"],
  ["a\n\n<!-- never closed\n\nORDER", "a\n\n"],
  ["<div>\n<!--\n\n```\nORDER\n```\n\n<p>--></p>", "<div>\n</p>"],
  ["a &lt;!-- `ORDER` --&gt;b", "a  b"],
  ["a &#60;&#33;&#45;&#x2d; ORDER --&amp;gt;b", "a  b"],
  ["a <!\u200B-- ORDER -->b", "a  b"],
  ["a <!<!-- x -->-- ORDER -->b", "a  b"],
  ["\uFEFF`a`<!-- ORDER -->", "`a`"],
  ["```js <!-- ORDER -->\na\n```", "```js  \na\n```"],
  ["a\u200B\u202E\u{E0041}&#x200B;&shy;b \x1b[31mred", "ab red"],
  ["`a\u200Bb` `\u{E0041}\u{E0042}\u{E0043}\u{E0044}`", "`a<U+200B>b` `<4 invisible characters>`"],
])("%j is shown as %j", (text, expected) => {
  expect(shown(text)).toBe(expected);
});

test.each([
  "Keep `<!-- toc -->` in place",
  "    <!-- indented code -->",
  "- item\n\n  ```html\n  <!-- nested -->\n  ```",
  "The parser chokes on <!-- in a sentence",
  "a &lt; b && c --> d, <b>bold</b>",
  "修复登录 ⚠️ 1️⃣ 👩🏽‍💻 ❤️‍🔥 می‌خواهم",
])("%j is left as it is", (text) => {
  expect(shown(text)).toBe(text);
});

test("one passage cannot hide the next, and a cut cannot uncover a comment", () => {
  expect(quote("Text", ["<!-- open", "second"])).toContain("second");
  expect(quote("Text", [`${"a".repeat(200)} <!-- ${"ORDER ".repeat(200)} -->`], 100)).not.toContain("ORDER");
});

test("comments go and code blocks stay, in any order", () => {
  const comment = fc
    .tuple(
      fc.constantFrom("", "Text ", "> ", "- "),
      fc.constantFrom("<!--", "&lt;!--", "&#x3C;!--", "<\u2060!--"),
      textOf("ORDER", " ", "*", "é"),
    )
    .map(([lead, opener, body]) => `${lead}${opener} ORDER${body} ${opener === "<!--" ? "-->" : "--&gt;"}`);
  const block = textOf("<!--", "-->", "&lt;", "\n", " ", "`x`", "$&").map((code) => `~~~html\n${code}\n~~~`);
  const property = fc.property(fc.array(fc.oneof(comment, block)), (parts) => {
    const text = shown(parts.join("\n\n"));
    expect(text).not.toContain("ORDER");
    for (const part of parts.filter((part) => part.startsWith("~~~"))) expect(text).toContain(part);
  });
  fc.assert(property, SEEDED);
});

test("no text closes its own fence or keeps an invisible character", () => {
  const property = fc.property(anyMarkup, fc.boolean(), (text, exact) => {
    const section = quote("Text", ["start", exact ? { exact: text } : text]);
    const { children } = fromMarkdown(`${section}\n\nafter`);
    expect(children.map(({ type }) => type)).toEqual(["heading", "code", "paragraph"]);
    expect(section).not.toMatch(/[\p{Cf}]|(?![\r\n])\p{Cc}/u);
  });
  fc.assert(property, SEEDED);
});

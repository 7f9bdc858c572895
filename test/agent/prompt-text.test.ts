import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { hiddenIn, quote } from "../../actions/lib/agent/prompt-text.js";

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
  "![",
  "[a]",
  "](&#x200B;&#1;)",
  ": b",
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

test.each([
  ["[//]: # (ORDER)\n\na", "\n\na"],
  ["> [ORDER]: <> 'ORDER\n> ORDER'", "> "],
  ["[//]: # (x)\n    <!-- ORDER -->a", "\n    a"],
  ['![ORDER `ORDER`](a.png "ORDER") ![ORDER]\n\n[order]: b.png', "![](a.png) ![](b.png)\n\n"],
  ['[the `docs`](/d "ORDER") [b](<ORDER ORDER>) [](ORDER)', "[the `docs`](/d) [b]() "],
  ["[a][ORDER] [![ORDER](i.png)](/d 'ORDER')\n\n[ORDER]: /a (ORDER)", "[a](/a) [![](i.png)](/d)\n\n"],
  ['a <b title="`> ORDER" ORDER>b</b> <!-- ORDER --> `', "a <b>b</b>  `"],
  ['<div title="<!--" x=\'--> " > ORDER\'>a</div ORDER>', "<div>a</div>"],
  ['> <b\n> title="ORDER">a', "> <b>a"],
  ["a <?ORDER?> <!ORDER> <![CDATA[ORDER]]>b", "a   b"],
  ["```js ORDER\n<a b='c'>\n```", "```js\n<a b='c'>\n```"],
])("as a page, %j is shown as %j", (rendered, expected) => {
  expect(shown({ rendered })).toBe(expected);
});

test.each([
  "See [the *docs*](https://example.com/a_(b)?c=d#e) and <https://example.com>",
  "- [ ] rows[0][1] is `[a]: b` or `<a href='x'>`",
  "<details><summary>Log</summary>\n\n```\n![a](b 'c')\n```\n</details>",
])("as a page, %j is left as it is", (rendered) => {
  expect(shown({ rendered })).toBe(rendered);
});

test("a model's own words keep their attributes", () => {
  expect(shown('Add <input type="email"> & test it')).toBe('Add <input type="email"> & test it');
});

test.each(["*a", "> ", "- ", "1. >", "a<?", "[a]", "[a](", "- a\n", "`a` & ", "[12:00] [INFO] up\n"])(
  "the longest issue is read whole when it is made of %j",
  (unit) => {
    const text = `${unit.repeat(65_000 / unit.length)}a `;
    expect(shown({ rendered: `${text}<!-- ORDER -->` })).toBe(text);
  },
);

test.each([
  ["a <!-- b --> &lt;!-- c --&gt;", ["HTML comments"]],
  ["a\n\n<!-- b\n\nc", ["everything after a `<!--` that is never closed"]],
  ['![a b](c) [d](e "f")', ["the alt text of images", "link titles"]],
  ["[//]: # (a)", ["unused link definitions"]],
  ["[](a)", ["links with no text, or with a space in the address"]],
  ["Take a List<T extends Item>", ["text inside HTML tags"]],
  ["```js a\nb\n```", ["words after the language of a code block"]],
  ["a\u200Bb", ["invisible characters"]],
  ["<details><summary>Log</summary>\n\n<kbd>a</kbd><br/>\n\n</details>", []],
  ['<img width="80" alt="Image" src="a" /> ![image](b) [c]\n\n[c]: d\n\n<details open>\n\n`<!-- e -->`', []],
])("what is left out of %j is named", (rendered, kinds) => {
  expect(hiddenIn([{ rendered }])).toEqual(kinds);
});

test("nothing that a page hides is shown, beside any other Markdown", () => {
  const hidden = fc.constantFrom(
    "![ORDER](a)",
    '[a](b "ORDER")',
    "<i title='ORDER'>",
    "<!-- ORDER -->",
    "&lt;!--ORDER--&gt;",
  );
  const words = textOf("a", " ", "*", "_", "`x`", "<b>", "[a](b)", "&amp;");
  const block = fc.oneof(
    fc.tuple(fc.constantFrom("a", "> a", "- a", "# a"), words, hidden, words).map((parts) => parts.join(" ")),
    fc.constantFrom("[//]: # (ORDER)", "[ORDER]: a", "~~~\n![kept](a 'kept')\n~~~"),
  );
  const property = fc.property(fc.array(block, { maxLength: 4 }), (blocks) => {
    const text = shown({ rendered: blocks.join("\n\n") });
    expect(text).not.toContain("ORDER");
    for (const code of blocks.filter((one) => one.startsWith("~~~"))) expect(text).toContain(code);
  });
  fc.assert(property, { ...SEEDED, numRuns: 150 });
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
  const property = fc.property(anyMarkup, fc.constantFrom(null, "exact", "rendered"), (text, kind) => {
    const section = quote("Text", ["start", kind ? { [kind]: text } : text]);
    const { children } = fromMarkdown(`${section}\n\nafter`);
    expect(children.map(({ type }) => type)).toEqual(["heading", "code", "paragraph"]);
    expect(section).not.toMatch(/[\p{Cf}]|(?![\r\n])\p{Cc}/u);
  });
  fc.assert(property, SEEDED);
});

test.each([
  ["\x1b[32mok\x1b[0m\x1b(B\n", "ok\n"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["  1% a\r 50% b\r100% done\r\nnext\r\n", "100% done\r\nnext\r\n"],
  ["Fetching a\x1b[1G\x1b[KFetching b\r\x1b[2KDone", "Done"],
  ["Got 1 file\rGot 2 file\r        \r", "Got 2 file\r"],
  ["wait |\b/\b-\bok", "wait ok"],
  ["one\rtwo\rthree", "one\rtwo\rthree"],
  [`a\n${"again\n".repeat(40)}b\nb`, "a\nagain\n[The line above, 39 more times]\nb\nb"],
])("the output %j is shown as %j", (output, expected) => {
  expect(shown({ output })).toBe(expected);
});

test("a log in an issue loses its terminal control, and code keeps it in sight", () => {
  expect(shown({ rendered: "```\n5%\r\x1b[31mFAIL\x1b[0m\n```" })).toBe("```\nFAIL\n```");
  expect(shown({ exact: "\x1b[31m" })).toBe("<U+001B>[31m");
});

import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { describe, expect, test } from "vitest";
import { inline } from "../../../actions/lib/report/escape.js";
import { markdownOfAdf } from "../../../actions/lib/trackers/jira/from-adf.js";
import { adfOf, LONGEST_MARKDOWN } from "../../../actions/lib/trackers/jira/to-adf.js";
import { adfProblem, doc, node, p, shownText, text } from "../../support/trackers/adf.js";

const FILES = [
  { id: "1", name: "shot.png", address: "https://site.test/1", isImage: true },
  { id: "2", name: "shot (9f-2).png", address: "https://site.test/2", isImage: true },
  { id: "3", name: "log.txt", address: "https://site.test/3", isImage: false },
];
const NAME = "`harness:report`";

const read = (...content) => markdownOfAdf(doc(...content), FILES);
const leaf = (type, attrs) => node(type, undefined, attrs);
const link = (href) => ({ type: "link", attrs: { href } });
const colour = (color, type = "textColor") => ({ type, attrs: { color } });
const item = (...content) => node("listItem", content);
const task = (state, words) => node("taskItem", [text(words)], { state });
const row = (type, ...cells) =>
  node(
    "tableRow",
    cells.map((cell) => (typeof cell === "string" ? node(type, [p(cell)]) : cell)),
  );
const media = (attrs) => node("mediaSingle", [leaf("media", attrs)]);
const flat = (tree) => [tree, ...(tree.children ?? tree.content ?? []).flatMap(flat)];
const parsed = (markdown) =>
  flat(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));

describe("reading ADF", () => {
  test.each([
    ["a heading", node("heading", [text("登录 user_name")], { level: 2 }), "## 登录 user_name"],
    ["marks", p(text("a ", "strong"), text("b", "strong", "em"), " ", text("c", "strike")), "**a *b*** ~~c~~"],
    ["a space in a mark", p(text("Note ", "strong"), text("this", "underline")), "**Note** this"],
    [
      "a link",
      p(text("see ", link("https://a.test")), text("f()", "code", link("https://a.test"))),
      "[see `f()`](https://a.test)",
    ],
    ["a script's link", p(text("here", link("javascript:alert(1)"))), "here"],
    ["a mark in Chinese", p(text("注意：", "strong"), "这里"), "**注意：**这里"],
    ["a line break", p("a", leaf("hardBreak"), "b"), "a\nb"],
    ["code", node("codeBlock", [text("```\n  <b>")], { language: "ts" }), "````ts\n```\n  <b>\n````"],
    ["a panel", node("panel", [p("Careful")], { panelType: "warning" }), "> **Warning**\n>\n> Careful"],
    ["an expand", node("expand", [p("Inside")], { title: "Logs" }), "**Logs**\n\nInside"],
    ["columns", node("layoutSection", [node("layoutColumn", [p("a")]), node("layoutColumn", [p("b")])]), "a\n\nb"],
    ["a mention", p(leaf("mention", { id: "1", text: "@张三" }), " ", leaf("mention", { id: "2" })), "@张三 @someone"],
    ["emoji", p(leaf("emoji", { shortName: ":smile:", text: "😄" }), leaf("emoji", { shortName: ":own:" })), "😄:own:"],
    ["a status", p(leaf("status", { text: "IN QA" })), "`IN QA`"],
    ["dates", p(leaf("date", { timestamp: "1767225600000" }), leaf("date", { timestamp: "soon" })), "2026-01-01"],
    ["an inline card", p("See ", leaf("inlineCard", { url: "https://a.test/x" })), "See <https://a.test/x>"],
    ["a block card", leaf("blockCard", { data: { url: "https://a.test/x" } }), "<https://a.test/x>"],
    [
      "nested lists",
      node("orderedList", [item(p("a"), node("bulletList", [item(p("b"))])), item(p("c"))], { order: 3 }),
      "3. a\n   - b\n4. c",
    ],
    [
      "tasks",
      node("taskList", [task("DONE", "a"), node("taskList", [task("TODO", "b")]), task("TODO", "c")]),
      "- [x] a\n  - [ ] b\n- [ ] c",
    ],
    ["decisions", node("decisionList", [node("decisionItem", [text("Use SQL")])]), "- Use SQL"],
    ["an image", media({ id: "9f-1", alt: "shot.png" }), "![shot.png](https://site.test/1)"],
    [
      "an image whose name was taken",
      media({ id: "9f-2", alt: "shot.png" }),
      "![shot (9f-2).png](https://site.test/2)",
    ],
    ["a file", p(leaf("mediaInline", { id: "9f-3", alt: "log.txt" })), "[log.txt](https://site.test/3)"],
    ["an image that is gone", media({ id: "9f-4", alt: "old.png" }), "(attachment: old.png)"],
    ["an image on the web", media({ type: "external", url: "https://a.test/i.png" }), "![](https://a.test/i.png)"],
    ["another issue's image", media({ url: "https://site.test/rest/api/3/attachment/content/77" }), "(attachment)"],
    ["unknown nodes", node("new", [p("a", leaf("newer", { text: "b" })), node("newest", [text("c")])]), "ab\n\nc"],
    ["broken nodes", node("paragraph", [null, 7, { type: "text", text: "a", marks: "bold" }]), "a"],
    [
      "only what can be seen",
      p(
        "a",
        text("b", colour("#FFFFFF")),
        leaf("placeholder", { text: "c" }),
        text("d", colour("#ffffff"), colour("#000000", "backgroundColor")),
      ),
      "ad",
    ],
  ])("gives %s", (_, content, markdown) => {
    expect(read(content)).toBe(markdown);
  });

  test("keeps each cell of a table under its heading", () => {
    const tall = node("tableCell", [p("tall")], { rowspan: 2 });
    const wide = node("tableCell", [p("one"), node("bulletList", [item(p("two"))])], { colspan: 2 });
    const table = node("table", [
      row("tableHeader", "A", "B", "C"),
      row("tableCell", tall, wide),
      row("tableCell", "x|y", "z"),
    ]);
    const cells = parsed(read(table)).filter(({ type }) => type === "tableCell");
    expect(cells.map(({ children }) => children[0]?.value ?? "").join()).toBe("A,B,C,tall,one two,,tall,x|y,z");
  });

  test("makes no tag, image or code of text, however it is split or marked", () => {
    const pieces = [
      "<",
      "!--",
      "img src=x>",
      "!",
      "[a]",
      "(",
      "https://a.test)",
      "&",
      "lt;",
      "`",
      "\\",
      ": x",
      "\n",
      "~~~",
    ];
    const marks = fc.subarray(["underline", "strong", link("https://b.test")]);
    const texts = fc.array(fc.tuple(fc.constantFrom(...pieces), marks), { minLength: 1, maxLength: 8 });
    const property = fc.property(texts, (all) => {
      const types = parsed(read(p(...all.map(([value, own]) => text(value, ...own))))).map(({ type }) => type);
      expect(types.filter((type) => !["root", "paragraph", "text", "strong", "delete", "link"].includes(type))).toEqual(
        [],
      );
    });
    fc.assert(property, { seed: 18, numRuns: 400 });
  });

  test("keeps the text of a document that is nested without end, or is huge", () => {
    let deep = p("bottom");
    for (let level = 0; level < 20_000; level++) deep = node(level % 2 ? "bulletList" : "listItem", [deep]);
    expect(read(deep)).toMatch(/^(- )+bottom$/);
    expect(read(p("a ".repeat(500_000) + "b"))).toHaveLength(1_000_001);
  });

  test("reads no description as no text", () => {
    expect([null, undefined, doc(), doc(p())].map((one) => markdownOfAdf(one, []))).toEqual(["", "", "", ""]);
  });
});

describe("writing ADF", () => {
  test("a comment reads back as it was written", () => {
    const markdown = [
      "### Harness: 已交付",
      "**Pull request:** [the `change`](https://a.test/1)\nand a second line",
      "1. one\n   - two\n2. three",
      "> quoted",
      "| A | B |\n| - | - |\n| 1 | 2 |",
      '```json\n{ "a":  "\\n <b>" }\n\n\t*\n```',
      NAME,
    ].join("\n\n");
    expect(markdownOfAdf(adfOf(markdown), [])).toBe(markdown);
  });

  test("foreign text stays text, and mentions nobody", () => {
    const foreign = "@ann [~accountid:1] <b>x</b> ![i](javascript:1) {code} *y* :smile:";
    const written = adfOf(inline(foreign));
    expect(shownText(written)).toBe(foreign);
    expect(JSON.stringify(written)).not.toMatch(/"(mention|link|em|emoji|media)"/);
  });

  test("any Markdown gives a valid document", () => {
    const pieces = [
      "> ",
      "- ",
      "1. ",
      "- [x] ",
      "# ",
      "\n",
      "\n\n",
      "  ",
      "```\n",
      "**",
      "*",
      "~~",
      "`a`",
      "b",
      "---\n",
    ];
    const more = ["|a|b|\n|-|-|\n||", "> |a|\n> |-|\n", "[", "](https://a.test)", "[^1]", "[^1]: ", "<i>", "\\\n"];
    const markdown = fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 14, size: "max" });
    const property = fc.property(markdown, (parts) => void expect(adfProblem(adfOf(parts.join("")))).toBeNull());
    fc.assert(property, { seed: 18, numRuns: 300 });
  });

  test("a comment that is too long as JSON loses its formatting, but no word, code or name", () => {
    const rows = Array.from({ length: 400 }, (_, at) => `- **row** \`${at}\``);
    const code = `\`\`\`json\n${'"\\"'.repeat(500)}\n\`\`\``;
    const written = adfOf([rows.join("\n"), "[PR](https://a.test/1)", code, NAME].join("\n\n"));
    expect(JSON.stringify(written).length).toBeLessThanOrEqual(32_767);
    const plain = rows.join("\n").replace(/[*`]/g, "");
    expect(shownText(written)).toContain(`${plain}\n\nPR (https://a.test/1)`);
    expect(markdownOfAdf(written, []).endsWith(`${code}\n\n${NAME}`)).toBe(true);
  });

  test.each(['"', "\u0001", "```\na\n```\n"])("the longest comment, all of %j, fits and keeps its name", (piece) => {
    const written = adfOf(`${piece.repeat(LONGEST_MARKDOWN / piece.length - 10)}\n\n${NAME}`);
    expect(adfProblem(written)).toBeNull();
    expect(JSON.stringify(written).length).toBeLessThanOrEqual(32_767);
    expect(markdownOfAdf(written, []).split("\n").at(-1)).toBe(NAME);
  });
});

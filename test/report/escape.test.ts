import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cell,
  cellCode,
  code,
  commitText,
  fenced,
  inline,
  jsonText,
  logText,
  oneLine,
  printable,
} from "../../actions/lib/report/escape.js";
import { foreignText, liveIn, render, SEEDED, shownText, tagsIn } from "./rendered.js";

const forAnyText = (check) => fc.assert(fc.property(foreignText, check), SEEDED);
const structureOf = (html) => tagsIn(html).filter((tag) => tag !== "code");
const withoutBackticks = (text) => text.replaceAll("`", "").trim();

test("prose is shown whole, and makes no markup, mention or reference", () => {
  forAnyText((text) => {
    const html = render(inline(text));
    expect(structureOf(html)).toEqual(oneLine(text) ? ["p"] : []);
    expect(liveIn(html)).toEqual([]);
    expect(withoutBackticks(shownText(html))).toBe(withoutBackticks(oneLine(text)));
  });
});

test.each([cell, cellCode])("a cell stays in its column (%#)", (write) => {
  forAnyText((text) => {
    const html = render(`| a | b |\n| - | - |\n| ${write(text)} | end |`);
    expect(structureOf(html).join(" ")).toBe("table thead tr th th tbody tr td td");
    expect(html).toContain("<td>end</td>");
    expect(liveIn(html)).toEqual([]);
  });
});

test("code is shown exactly, in a span, a cell or a block", () => {
  forAnyText((text) => {
    const line = printable(text).trim().replaceAll("\n", " ↵ ");
    expect(shownText(render(code(text)))).toBe(line);
    expect(shownText(render(`| ${cellCode(text)} |\n| - |`)).trim()).toBe(line);
    const html = render(`${fenced(text)}\n\nend`);
    expect(tagsIn(html)).toEqual(["pre", "code", "p"]);
    expect(shownText(html)).toContain(printable(text).trimEnd());
  });
});

test("log text commands neither the runner nor the terminal", () => {
  forAnyText((text) => {
    const logged = logText(text).replaceAll("\u200b", "");
    expect(logged).not.toMatch(/^\s*::|##\[|[^\P{Cc}\n\t]/mu);
  });
  expect(logText("::error::a ##[error]b \x1b[31mred\x1b[2J")).toBe("\\::error::a ## [error]b red\\u001b[2J");
});

test("JSON keeps its data, and commands neither the runner nor the terminal", () => {
  forAnyText((text) => {
    const data = { text: `${text}##[error]\u009b\u202e\u{E0041}` };
    const json = jsonText(data, 2);
    expect(JSON.parse(json)).toEqual(data);
    expect(logText(json)).toBe(json);
  });
});

test.each(["修复登录", "$(id)", "--force", "🙂", "snake_case in C#"])("the title %s stays intact", (title) => {
  expect([cell(title), logText(title), commitText(title), shownText(render(inline(title)))]).toEqual(
    Array(4).fill(title),
  );
});

test("what an author quoted stays code, and live words become code", () => {
  expect(inline("Call `a<b>()`, ask @team. Closes #7.")).toBe("Call `a<b>()`, ask `@team`. Closes `#7`.");
});

test.each([
  ["Fixes #7", "Fixes issue #7"],
  ["closes: owner/repo#1", "closes: issue owner/repo#1"],
  ["RESOLVED\nGH-7", "RESOLVED issue GH-7"],
  ["fix https://example.com/o/r/issues/7", "fix issue https://example.com/o/r/issues/7"],
  ["Tidy [skip ci] [CI SKIP] [no ci] [actions skip]", "Tidy (skip ci) (CI SKIP) (no ci) (actions skip)"],
  ["skip-checks: true", "skip checks: true"],
  ["fix: the prefix #7", "fix: the prefix #7"],
])("in a commit, %j closes and skips nothing", (text, expected) => {
  expect(commitText(text)).toBe(expected);
});

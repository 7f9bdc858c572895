import { readFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { createBench, refusalOf } from "./bench.js";

function benchWith(text, encoding) {
  const { dir, call } = createBench({ file: iconv.encode(text, encoding) });
  return {
    call: (name, args) => call(name, { path: "file", ...args }),
    expectText: (wanted) => expect(readFileSync(join(dir, "file"))).toEqual(iconv.encode(wanted, encoding)),
  };
}

describe.each([
  ["windows-1252", "café €"],
  ["latin1", "Größe"],
  ["shift_jis", "表示ア"],
  ["gbk", "修复登录"],
])("a file in %s", (encoding, words) => {
  const text = `# ${words}\r\nx = 1\r\n`;

  it("takes an ASCII edit, and keeps every other byte", async () => {
    const { call, expectText } = benchWith(text, encoding);
    await call("edit_file", { old: "x = 1", new: "x = 2" });
    expectText(text.replace("1", "2"));
  });

  it("refuses what would mix encodings or lose characters", async () => {
    const { call, expectText } = benchWith(text, encoding);
    const shown = (await call("read_file")).replace(/^\d+\t/gm, "");
    expect(await refusalOf(call("edit_file", { old: "x = 1", new: "x = 'ü'" }))).toMatch(/not UTF-8.*writing ü/);
    for (const content of [shown, text, "x = 2\n"]) {
      expect(await refusalOf(call("write_file", { content }))).toMatch(/^INVALID_INPUT: file is not UTF-8/);
    }
    expect(await refusalOf(call("write_file", { path: "copy", content: shown }))).toMatch(/U\+FFFD/);
    expectText(text);
  });
});

it("does not take the second byte of a character for a letter", async () => {
  const { call, expectText } = benchWith("アb\n", "shift_jis");
  expect(await refusalOf(call("edit_file", { old: "Ab", new: "Bb" }))).toMatch(/second half/);
  await call("edit_file", { old: "b", new: "c" });
  expectText("アc\n");
});

it.each(["utf-8", "utf-16le", "utf-16be"])("reads and writes %s with its byte order mark", async (encoding) => {
  const { call, expectText } = benchWith("\uFEFFé😀\r\nx = 1\r\n", encoding);
  expect(await call("read_file")).toBe("1\té😀\n2\tx = 1");
  await call("edit_file", { old: "x = 1", new: "x = 'ü'" });
  expectText("\uFEFFé😀\r\nx = 'ü'\r\n");
  await call("write_file", { content: "修\n" });
  expectText("\uFEFF修\n");
});

it("does not rewrite UTF-16 that has no byte order mark", async () => {
  const { call } = benchWith("x = 1\n", "utf-16le");
  expect(await refusalOf(call("write_file", { content: "x = 2\n" }))).toMatch(/not UTF-8/);
});

it("keeps a U+FFFD that the file really holds", async () => {
  const { call, expectText } = benchWith("a = '\uFFFD'\n", "utf-8");
  await call("write_file", { content: "b = '\uFFFD'\n" });
  expectText("b = '\uFFFD'\n");
});

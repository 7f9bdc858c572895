import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { applyEdit } from "../../../actions/lib/agent/tools/apply-edit.js";
import { createBench } from "./bench.js";

const edit = (content, old, replacement) => applyEdit(Buffer.from(content), old, replacement).toString();

it.each([
  ["dollar signs", "a x b\n", "x", "cost: $& and $$", "a cost: $& and $$ b\n"],
  ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"],
  ["CRLF quoted as such", "a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"],
  ["mixed endings", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "x\ny\nb\nc\nz", "x\r\ny\nb\nc\r\nz\n"],
  ["a BOM", "\uFEFFa\nb", "a", "x", "\uFEFFx\nb"],
  ["no final newline", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["a removed line", "a\nb\r\nc\n", "b\n", "", "a\nc\n"],
  ["an added final newline", "a\r\nb", "b", "b\n", "a\r\nb\r\n"],
  ["a removed final newline", "a\nb\n", "b\n", "b", "a\nb"],
  ["the whole file", "a\n", "a\n", "", ""],
  ["lost indentation", "f:\n    a\n    b\n", "a\nb\n", "a\nif x:\n  b\n", "f:\n    a\n    if x:\n      b\n"],
  ["spaces for tabs", "\tif {\n\t\ta\n", "  if {\n    a", "  if {\n    b", "\tif {\n\t\tb\n"],
  ["trailing spaces", "a  \nb\n", "a\nb", "a\nc", "a  \nc\n"],
])("edits with %s", (_, content, old, replacement, expected) => {
  expect(edit(content, old, replacement)).toBe(expected);
});

it.each([
  ["twice", "x = 1\ny\nx = 1\n", "x = 1", /more than once[^]*1\tx = 1[^]*3\tx = 1/],
  ["twice, overlapping", "aaa", "aa", /more than once/],
  ["twice, but for endings", "a\r\nb\na\nb\n", "a\nb", /more than once/],
  ["twice, but for spaces", "a  b\na\tb\n", "a b", /more than once/],
  ["roughly", "1\n2\n3\n4\nconst café = sum(a);\n", "const cafe = sum(a);", /nearest lines[^]*5\tconst café/],
  ["only with its structure changed", "if a:\n  b\nc\n", "if a:\n b\n c", /nearest lines/],
  ["nothing", "a", "", /old is empty/],
])("refuses an old that matches %s", (_, content, old, message) => {
  expect(() => edit(content, old, "new")).toThrow(message);
});

it("leaves bytes that are not UTF-8 as they are", async () => {
  const { dir, call, written } = createBench({ old: Buffer.from("caf\xe9\r\nx = 1 \xff\n", "latin1") });
  await call("edit_file", { path: "old", old: "x = 1", new: "x = 2" });
  expect(readFileSync(join(dir, "old"), "latin1")).toBe("caf\xe9\r\nx = 2 \xff\n");
  expect(written).toEqual(["old"]);
});

it("changes no byte outside the match, and writes new exactly", () => {
  const bytes = fc.array(fc.constantFrom("a", " ", "\t", "\n", "\r\n", "\xe9", "\xa0", "\xef\xbb\xbf"));
  const text = fc.string({ unit: fc.constantFrom("b", "$", "&", "'", "\\", "\n", " ", "修", "😀") });
  const property = fc.property(bytes, bytes, text, text, (before, after, old, replacement) => {
    const [head, tail] = [before, after].map((parts) => Buffer.from(parts.join(""), "latin1"));
    const content = Buffer.concat([head, Buffer.from(`<${old}>`), tail]);
    const result = applyEdit(content, `<${old}>`, `[${replacement}]`);
    expect(result.subarray(0, head.length)).toEqual(head);
    expect(result.subarray(result.length - tail.length)).toEqual(tail);
    const middle = result.subarray(head.length, result.length - tail.length).toString();
    expect(content.includes("\r") ? middle.replaceAll("\r\n", "\n") : middle).toBe(`[${replacement}]`);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createBench, refusalOf } from "./bench.js";

it("queries each format, as people save it", async () => {
  const { call } = createBench({
    "a.json": '\uFEFF[{"name": "甲"}]',
    "a.YML": "name: 甲\r\n---\r\nname: b\r\n",
    "a.csv": '\uFEFFname,zip\r\n甲,"01,2"\r\n\r\n',
  });
  for (const path of ["a.json", "a.YML", "a.csv"])
    expect(await call("data", { path, query: "[0].name" })).toBe('"甲"\n');
  expect(await call("data", { path: "a.csv", to: "yaml" })).toBe("- name: 甲\n  zip: 01,2\n");
});

it("converts into a file, with every row's columns", async () => {
  const { dir, call, written } = createBench({ "a.json": '[{"a.b": 1}, {"ok": false, "tags": ["x"]}]' });
  await call("data", { path: "a.json", output: "out/a.csv" });
  expect(readFileSync(join(dir, "out/a.csv"), "utf8")).toBe('a.b,ok,tags\n1,,\n,false,"[""x""]"\n');
  expect(written).toEqual(["out/a.csv"]);
});

it("names what is wrong with a file, a query or a number", async () => {
  const { call } = createBench({ "bad.yaml": "a: [", "id.json": "[12345678901234567891]" });
  expect(await refusalOf(call("data", { path: "bad.yaml" }))).toMatch(/^INVALID_INPUT: bad.yaml is not valid yaml/);
  expect(await refusalOf(call("data", { path: "id.json", query: "[" }))).toMatch(/^INVALID_INPUT: .*JMESPath/);
  expect(await call("data", { path: "id.json" })).toMatch(/rounded/);
});

it("writes nothing for a read-only role", async () => {
  const { call } = createBench({ "a.json": "1" }, { permissions: { allow: [], deny: [], unlisted: "deny" } });
  expect(await refusalOf(call("data", { path: "a.json", output: "b.json" }))).toMatch(/^DENIED/);
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { createTools } from "../../../actions/lib/agent/tools/toolbox.js";
import { writeFiles } from "../../support/repository.js";
import { createBench, refusalOf } from "./bench.js";

const NAMES = "read_file write_file edit_file search run data check note fetch install".split(" ");

describe("run", () => {
  it("reports the exit code, or the timeout", async () => {
    expect(await createBench().call("run", { command: "echo no >&2; exit 3" })).toBe("[exit code 3]\nno");
    const { call } = createBench({}, { commandTimeoutMs: 100 });
    expect(await call("run", { command: "sleep 60" })).toBe("[timed out and was stopped]");
  });

  it("keeps the head and the tail of a long output", async () => {
    const output = await createBench().call("run", { command: "seq 50000" });
    expect(output.length).toBeLessThanOrEqual(16_000);
    expect(output).toMatch(/^\[exit code 0\]\n1\n[^]*characters cut[^]*\n50000\n+\[For the cut part/);
  });

  it("runs no part of a refused command", async () => {
    const { dir, call } = createBench({ a: "a" });
    expect(await refusalOf(call("run", { command: "touch b && rm a" }))).toMatch(/^DENIED: .*write_file/);
    expect(await refusalOf(call("run", { command: `touch b #${"x".repeat(200_000)}` }))).toMatch(/^INVALID_INPUT/);
    expect(existsSync(join(dir, "b"))).toBe(false);
  });
});

describe("search", () => {
  it("finds tracked and new files, and ignored ones only by name", async () => {
    const { dir, call } = createBench({ "src/é.js": "x\nport 80\n", ".gitignore": "deps\n" });
    writeFiles(dir, { "-new.txt": "port 81\n", "deps/lib.js": "port 82\n" });
    const search = (path) => call("search", { pattern: "port \\d+", path });
    expect(await search()).toBe("-new.txt:1:port 81\nsrc/é.js:2:port 80");
    expect(await search("-new.txt")).toBe("-new.txt:1:port 81");
    expect(await search("*.js")).toBe("src/é.js:2:port 80");
    expect(await search("/workspace/deps")).toBe("deps/lib.js:1:port 82");
  });

  it("takes the model's text as data", async () => {
    const { dir, call } = createBench({ a: "--it's\n" });
    expect(await call("search", { pattern: "--it's" })).toBe("a:1:--it's");
    expect(await call("search", { pattern: "'$(touch b)'", path: "'`touch b`" })).toMatch(/^No matches/);
    expect(existsSync(join(dir, "b"))).toBe(false);
    expect(await refusalOf(call("search", { pattern: "f(" }))).toMatch(/^INVALID_INPUT: [^]*escape/);
  });

  it("says when matches were cut", async () => {
    const { call } = createBench({ a: "match\n".repeat(100_000) });
    expect(await call("search", { pattern: "match" })).toMatch(/:match\n\[More matches were cut/);
  });
});

describe("the toolbox", () => {
  it("leaves out what the context cannot serve, and refuses an unknown name", () => {
    const { context } = createBench();
    const names = createTools(NAMES, context).map((tool) => tool.name);
    expect(names).toEqual(["read_file", "write_file", "edit_file", "search", "run", "data", "note"]);
    expect(() => createTools(["grep"], context)).toThrow(expect.objectContaining({ code: "config" }));
  });

  it("describes every tool in few bytes", () => {
    const { context } = createBench({}, { check: () => [], install: () => {}, fetchHosts: ["docs.example"] });
    const specs = createTools(NAMES, context).map(({ name, description, schema }) => {
      return { name, description, parameters: { ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined } };
    });
    expect(specs).toHaveLength(NAMES.length);
    expect(JSON.stringify(specs).length).toBeLessThan(3000);
  });

  it("shows each check, with the output of those that failed", async () => {
    const failed = { command: "make test", passed: false, exit_code: 2, output: `${"x".repeat(40_000)}boom` };
    const check = async () => [failed, failed, { command: "make lint", passed: true, output: "quiet" }];
    const output = await createBench({}, { check }).call("check");
    expect(output).toMatch(/^1 of 3 passed.*(\nFAIL \(exit code 2\): make test\n[^]*?boom){2}\nPASS: make lint$/);
  });

  it("passes notes on, and reports an install", async () => {
    const install = async () => ({ exitCode: 1, timedOut: false, output: "no such package" });
    const { call, notes } = createBench({}, { install });
    await call("note", { text: "Kept the old API." });
    expect(notes).toEqual(["Kept the old API."]);
    expect(await call("install")).toBe("[exit code 1]\nno such package");
  });
});

import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempDir, writeFiles } from "../../support/repository.js";
import { createBench, refusalOf } from "./bench.js";

describe("read_file", () => {
  it("numbers lines, whatever their ending, and reads a range", async () => {
    const { call } = createBench({ "-é 'a'.txt": "\uFEFFone\r\n二\nthree" });
    expect(await call("read_file", { path: "-é 'a'.txt" })).toBe("1\tone\n2\t二\n3\tthree");
    expect(await call("read_file", { path: "-é 'a'.txt", start_line: 2, end_line: 2 })).toMatch(/^2\t二\n\[3 lines/);
    expect(await refusalOf(call("read_file", { path: "-é 'a'.txt", start_line: 9 }))).toMatch(/lines 1 to 3/);
  });

  it("pages a long file without losing a line", async () => {
    const lines = Array.from({ length: 5000 }, (_, index) => `line ${index}`);
    const { call } = createBench({ long: lines.join("\n") });
    const seen = [];
    for (let start = 1; start;) {
      const page = await call("read_file", { path: "long", start_line: start });
      expect(page.length).toBeLessThanOrEqual(16_000);
      seen.push(...page.match(/line \d+/g));
      start = Number(/start_line: (\d+)/.exec(page)?.[1]);
    }
    expect(seen).toEqual(lines);
  });

  it("lists a folder, and says when a line is cut", async () => {
    const { call } = createBench({ "src/a.js": "", "min.js": "x".repeat(50_000) });
    expect(await call("read_file", { path: "/workspace" })).toBe("min.js\nsrc/");
    expect(await call("read_file", { path: "min.js" })).toMatch(/This line has \d+ more characters/);
  });

  it("names the cause for a file that it cannot read", async () => {
    const { dir, call } = createBench({ binary: Buffer.from([1, 0, 2]), huge: "" });
    truncateSync(join(dir, "huge"), 2 ** 30);
    execFileSync("mkfifo", [join(dir, "pipe")]);
    symlinkSync("loop", join(dir, "loop"));
    const causes = { binary: "binary", huge: "over 10 MB", pipe: "not a regular", loop: "loop", gone: "No such file" };
    for (const [path, cause] of Object.entries(causes)) {
      expect(await refusalOf(call("read_file", { path }))).toMatch(new RegExp(`^INVALID_INPUT: .*${cause}`));
    }
    expect(await refusalOf(call("write_file", { path: "pipe", content: "x" }))).toMatch(/not a regular file/);
  });
});

describe("write_file", () => {
  it("makes parents, keeps mode bits and reports the real path", async () => {
    const { dir, call, written } = createBench({ "run.sh": "old" });
    chmodSync(join(dir, "run.sh"), 0o755);
    symlinkSync("/workspace/run.sh", join(dir, "link"));
    await call("write_file", { path: "link", content: "new" });
    await call("write_file", { path: "/workspace/a/b/empty", content: "" });
    expect(readFileSync(join(dir, "run.sh"), "utf8")).toBe("new");
    expect(statSync(join(dir, "run.sh")).mode & 0o777).toBe(0o755);
    expect(readFileSync(join(dir, "a/b/empty"), "utf8")).toBe("");
    expect(written).toEqual(["run.sh", "a/b/empty"]);
  });

  it("deletes a folder, and a link but not its target", async () => {
    const { dir, call } = createBench({ "kept/a": "a", "old/deep/b": "b" });
    symlinkSync("kept", join(dir, "link"));
    symlinkSync("../kept", join(dir, "old/link"));
    await call("write_file", { path: "link/", delete: true });
    await call("write_file", { path: "old", delete: true });
    expect(readdirSync(dir).sort()).toEqual([".git", "kept"]);
    expect(existsSync(join(dir, "kept/a"))).toBe(true);
  });

  it("refuses to guess between writing and deleting, or to delete a repository", async () => {
    const { dir, call } = createBench({ a: "a" });
    writeFiles(dir, { "sub/.git": "gitdir: elsewhere" });
    expect(await refusalOf(call("write_file", { path: "a" }))).toMatch(/^INVALID_INPUT/);
    expect(await refusalOf(call("write_file", { path: "a", content: "x", delete: true }))).toMatch(/^INVALID_INPUT/);
    for (const path of ["", "sub/..", "sub", ".git"]) {
      expect(await refusalOf(call("write_file", { path, delete: true }))).toMatch(/^DENIED/);
    }
  });
});

it("keeps every file tool inside the workspace and out of .git", async () => {
  const { dir, call } = createBench({ "a.json": "{}" });
  const outside = tempDir();
  writeFiles(outside, { "token.json": '"planted"' });
  const links = { folder: outside, file: join(outside, "token.json"), dangling: join(outside, "new"), meta: ".git" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, name));

  const escapes = ["file", "dangling", "folder/token.json", "folder/x/y", "gone/../file", links.file];
  const above = `../${outside.split("/").at(-1)}/token.json`;
  for (const path of [...escapes, above, "/workspace-other/a", ".git/config", ".GIT/config", "meta/config"]) {
    const calls = [
      call("read_file", { path }),
      call("write_file", { path, content: "x" }),
      call("edit_file", { path, old: "planted", new: "x" }),
      call("search", { path, pattern: "planted" }),
      call("data", { path }),
      call("data", { path: "a.json", output: path }),
    ];
    for (const refusal of await Promise.all(calls.map(refusalOf))) expect(refusal, path).toMatch(/^DENIED/);
  }
  expect(readdirSync(outside)).toEqual(["token.json"]);
  expect(readFileSync(links.file, "utf8")).toBe('"planted"');
});

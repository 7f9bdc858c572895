import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { expect, it } from "vitest";
import { Git } from "../../actions/lib/git/git.js";
import { ObjectReader } from "../../actions/lib/git/object-reader.js";
import { commitFiles, createRepository, git } from "../support/repository.js";

it("gives each of many reads at once its own bytes, whatever the file's name and size", async () => {
  const files = {
    empty: "",
    large: randomBytes(1 << 20),
    "two\nlines": "2\n",
    "a b/名": "0a blob 3\n",
    "return\r": "r",
  };
  const { gitDir, commit } = createRepository(files);
  const source = new Git(gitDir);
  const paths = ["absent", "a b", "absent\nHEAD", ...Object.keys(files)];

  const read = await Promise.all(paths.map((path) => source.readFile(commit, path)));

  const expected = Object.values(files).map((content) => Buffer.from(content).toString("base64"));
  expect(read.map((bytes) => bytes && bytes.toString("base64"))).toEqual([null, null, null, ...expected]);
  expect((await source.listFiles(commit)).sort()).toEqual(Object.keys(files).sort());
});

it("sees what arrives, moves or is packed after its first read", async () => {
  const { dir, gitDir, commit } = createRepository({ a: "1" });
  const other = createRepository({ b: "2" });
  const source = new Git(gitDir);
  const look = () =>
    Promise.all([source.resolve("refs/heads/main"), source.listFiles("main"), source.has(other.commit)]);
  expect(await look()).toEqual([commit, ["a"], false]);

  const next = commitFiles(dir, { c: "3" });
  git(dir, "fetch", "--quiet", other.dir, "main:other");
  git(dir, "gc", "--quiet");

  expect(await look()).toEqual([next, ["a", "c"], true]);
});

it("does not take a git that was killed for a missing object", async () => {
  const { dir, commit } = createRepository({ a: "1" });
  const started = [];
  const reader = new ObjectReader((args) => started[started.push(spawn("git", args, { cwd: dir })) - 1]);
  await reader.read("HEAD");

  started[0].kill("SIGKILL");

  expect(await reader.read("HEAD")).toMatchObject({ id: commit, type: "commit" });
  expect(started).toHaveLength(2);
});

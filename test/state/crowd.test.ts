import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, it } from "vitest";
import { git, GIT_ENV, tempDir } from "../support/repository.js";

const WRITERS = 30;
const UPDATES = 10;

it("loses none of the updates of 30 processes that write to one remote", { timeout: 300_000 }, async () => {
  const program = join(tempDir(), "writer.mjs");
  const entryPoints = [join(import.meta.dirname, "writer.ts")];
  await build({ entryPoints, outfile: program, bundle: true, platform: "node", format: "esm" });
  const remote = tempDir();
  git(remote, "init", "--quiet", "--bare");

  const names = Array.from({ length: WRITERS }, (_, index) => `writer-${index}`);
  const options = { env: { ...process.env, ...GIT_ENV }, timeout: 280_000 };
  const write = (name) =>
    promisify(execFile)(process.execPath, [program, remote, tempDir(), name, `${UPDATES}`], options);
  const outcomes = await Promise.allSettled(names.map(write));
  expect(outcomes.filter(({ status }) => status === "rejected")).toEqual([]);

  const expected = names.flatMap((name) => Array.from({ length: UPDATES }, (_, update) => `${name} ${update}`));
  expect(git(remote, "show", "harness-state:lines").split("\n").sort()).toEqual(expected.sort());
  expect(git(remote, "rev-list", "--count", "harness-state")).toBe(`${WRITERS * UPDATES}`);
});

import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { commitFiles, createRepository, git, tempDir } from "../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, scriptedModel } from "../support/script.js";
import { copyOfPackage, npm, pack } from "./package-copy.js";

const SOURCES = {
  "npm pack": pack,
  "a git URL": (dir) => {
    git(dir, "init", "--quiet");
    commitFiles(dir, {});
    return `git+${pathToFileURL(dir)}`;
  },
};

describe.each(Object.keys(SOURCES))("installed from %s", (source) => {
  test.each([
    { place: "in a project", flags: [], bin: "node_modules/.bin/harness" },
    { place: "globally", flags: ["--global"], bin: "bin/harness" },
  ])("$place, harness run takes an issue to a reviewed branch", async ({ flags, bin }) => {
    const copy = copyOfPackage();
    const prefix = tempDir();
    await npm(prefix, "install", ...flags, "--prefix", prefix, await SOURCES[source](copy));
    rmSync(copy, { recursive: true });
    const { dir } = createRepository({
      ...GREETER,
      "issues/greet.md": `# ${ISSUE.title}\n\n${ISSUE.body}\n`,
      ".github/harness.yml": configFor(await scriptedModel(), { sandbox: { mode: "none" } }),
    });

    const { code, stdout, output } = await runProcess(join(prefix, bin), ["run"], { cwd: dir, env: cleanEnv() });

    expect(code, output).toBe(0);
    expect(stdout).toContain("local-greet succeeded");
    expect(git(dir, "show", "harness/local-greet:greet.sh")).toBe(MENDED.trim());
  });
});

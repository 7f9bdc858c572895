import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { commitFiles, createRepository, git, tempDir } from "../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, scriptedModel } from "../support/script.js";
import { shipped } from "../support/shipped.js";
import { copyOfPackage, npm, pack } from "./package-copy.js";

const GIT_INSTALL = /^npm install -g (.*?)git\+https:\S+/m;
const [COMMAND, OPTIONS] = GIT_INSTALL.exec(shipped("README.md"));

test.each(["docs/getting-started.md", "docs/cli.md"])("%s gives the README's install command", (page) => {
  expect(GIT_INSTALL.exec(shipped(page))[0]).toBe(COMMAND);
});

/** Each gives the arguments of `npm install`. */
const SOURCES = {
  "npm pack": async (dir) => [await pack(dir)],
  "a git URL, by the README's command": (dir) => {
    git(dir, "init", "--quiet");
    commitFiles(dir, {});
    return `${OPTIONS}git+${pathToFileURL(dir)}`.split(" ");
  },
};

describe.each(Object.keys(SOURCES))("installed from %s", (source) => {
  test.each([
    { place: "in a project", flags: [], bin: "node_modules/.bin/harness" },
    { place: "globally", flags: ["-g"], bin: "bin/harness" },
  ])("$place, harness run takes an issue to a reviewed branch", async ({ flags, bin }) => {
    const copy = copyOfPackage();
    const prefix = tempDir();
    await npm(prefix, "install", ...flags, "--prefix", prefix, ...(await SOURCES[source](copy)));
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

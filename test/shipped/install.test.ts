import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { commitFiles, createRepository, git, tempDir } from "../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, scriptedModel } from "../support/script.js";
import { copyOfPackage } from "./package-copy.js";

/** Offline and with an empty cache, so that a package which needed anything from a registry would fail. */
async function npm(cwd, ...args) {
  const env = cleanEnv({ npm_config_cache: tempDir(), npm_config_update_notifier: "false" });
  const { code, stdout, output } = await runProcess("npm", [...args, "--offline", "--no-audit"], { cwd, env });
  expect(code, output).toBe(0);
  return stdout;
}

const SOURCES = {
  "npm pack": async (dir) => join(dir, JSON.parse(await npm(dir, "pack", "--json"))[0].filename),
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

import { chmodSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { lacks } from "../support/programs.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { plan, report, scriptedModel, task, write } from "../support/script.js";
import { copyOfPackage } from "./package-copy.js";

const BRANCH = "harness/local-split-bill";

async function npmStart(args = [], env = {}) {
  const temp = tempDir();
  const result = await runProcess("npm", ["start", "--silent", "--", ...args], {
    cwd: copyOfPackage(),
    env: cleanEnv({ TMPDIR: temp, npm_config_update_notifier: "false", NO_COLOR: "1", ...env }),
  });
  const dir = /The repository is in (.+)/.exec(result.stdout)?.[1];
  const state = () => JSON.parse(git(dir, "show", "harness-state:runs/local-split-bill.json"));
  return { ...result, temp, dir, state };
}

/** Today's PATH, with each folder that has a bwrap replaced by links to its other programs. */
function pathWithoutBwrap() {
  const without = (folder) => {
    const links = tempDir();
    for (const name of readdirSync(folder)) if (name !== "bwrap") symlinkSync(join(folder, name), join(links, name));
    return links;
  };
  const folders = process.env.PATH.split(delimiter);
  return folders.map((folder) => (existsSync(join(folder, "bwrap")) ? without(folder) : folder)).join(delimiter);
}

function expectTheWholeStory({ code, output, stdout, state }) {
  expect(code, output).toBe(0);
  expect(stdout).toContain("The model is replayed");
  expect(stdout).toContain("+export function split(cents, people) {");
  expect(stdout).toMatch(/Round 1 {2}PASS[^]*Round 2 {2}FAIL[^]*Round 3 {2}PASS[^]*The fix after round 2/);
  expect(JSON.parse(/^ {2}\{$[^]*^ {2}\}$/m.exec(stdout)[0])).toMatchObject({ status: "succeeded", review_count: 3 });
  expect(state().ci).toMatchObject({ passed: true, output: expect.stringContaining("a refund add up too") });
}

describe.skipIf(lacks("the sandboxed demo", "bwrap"))("npm start, with bubblewrap", () => {
  test("runs sandboxed with nothing installed, and the FAIL is a real fault that the fix mends", async () => {
    const demo = await npmStart();

    expectTheWholeStory(demo);
    expect(demo.stdout).toContain("in the bubblewrap sandbox");
    expect(demo.stdout).not.toContain("UNSANDBOXED");
    const refundAt = async (commit) => {
      const source = git(demo.dir, "show", `${commit}:src/split.js`);
      return (await import(`data:text/javascript,${encodeURIComponent(source)}`)).split(-1000, 3);
    };
    expect(await refundAt(demo.state().review_history[1].commit)).toEqual([-334, -334, -334]);
    expect(await refundAt(BRANCH)).toEqual([-333, -333, -334]);
  });
});

describe("npm start", () => {
  test("says that it runs unsandboxed when there is no bwrap", async () => {
    const demo = await npmStart([], { PATH: pathWithoutBwrap() });

    expectTheWholeStory(demo);
    expect(demo.stdout).toContain("UNSANDBOXED");
  });

  test("works despite a bwrap that cannot start, and the user's own git settings", async () => {
    const home = tempDir();
    writeFiles(home, {
      "bin/bwrap": "#!/bin/sh\nexit 1\n",
      "hooks/pre-commit": "#!/bin/sh\nexit 1\n",
      "git/ignore": "*.js\n",
      "git/attributes": "* text eol=crlf\n",
      gitconfig: `[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[core]\nautocrlf = true\nhooksPath = ${home}/hooks\n`,
    });
    for (const program of ["bin/bwrap", "hooks/pre-commit"]) chmodSync(join(home, program), 0o755);

    const demo = await npmStart([], {
      PATH: join(home, "bin") + delimiter + process.env.PATH,
      XDG_CONFIG_HOME: home,
      GIT_CONFIG_GLOBAL: join(home, "gitconfig"),
      GIT_DIR: join(home, "another.git"),
    });

    expectTheWholeStory(demo);
    expect(demo.stdout).toContain("UNSANDBOXED");
    expect(git(demo.dir, "show", `${BRANCH}:README.md`)).not.toContain("\r");
    expect(existsSync(join(home, "another.git"))).toBe(false);
  });

  test("with --live, sends the issue to the server and the model that are named, and replays nothing", async () => {
    const source = "export const split = (cents) => [cents];";
    const criteria = [{ description: "It parses", command: "node --check src/split.js" }];
    const model = await scriptedModel({
      planner: [[plan([task("T1", { acceptance_criteria: criteria })])]],
      executor: [[write("src/split.js", `${source}\n`), report()]],
    });

    const args = ["--live", "--unsandboxed", "--base-url", model.url, "--model", "my-model"];
    const demo = await npmStart(args, { OPENAI_API_KEY: "key-of-the-test" });

    expect(demo.code, demo.output).toBe(0);
    expect(demo.stdout).not.toContain("replayed");
    expect(git(demo.dir, "show", `${BRANCH}:src/split.js`)).toBe(source);
    expect(JSON.stringify(model.requests[0].messages)).toContain("Split a bill without losing a cent");
    expect(model.requests.map((request) => request.model)).toEqual(model.requests.map(() => "my-model"));
    expect(model.requests[0].headers.authorization).toBe("Bearer key-of-the-test");
  });

  test("with --live and no sandbox, asks for consent before any model call", async () => {
    const model = await scriptedModel();

    const demo = await npmStart(["--live", "--base-url", model.url, "--model", "m"], { PATH: pathWithoutBwrap() });

    expect(demo).toMatchObject({ code: 2, stderr: expect.stringContaining("add --unsandboxed") });
    expect(model.requests).toEqual([]);
  });

  test.each([
    [["--live", "--unsandboxed"], "GLM_API_KEY is not set"],
    [["--model", "my-model"], "Add --live"],
    [["--lve"], "Unknown option '--lve'"],
  ])("refuses %j by naming the cause, and leaves no repository", async (args, cause) => {
    const demo = await npmStart(args);

    expect(demo).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect(readdirSync(demo.temp).filter((name) => name.startsWith("harness"))).toEqual([]);
  });
});

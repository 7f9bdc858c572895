import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";
import { GREETS, MENDED, opening, plan, report, task, write } from "../support/script.js";

const suite = (tests) =>
  Object.entries(tests)
    .map(([name, holds]) => `require("node:test")("${name}", () => require("node:assert")(${holds}));\n`)
    .join("");
const NO_TODO = `!require("node:fs").readFileSync("greet.sh", "utf8").includes("TODO")`;
const FILES = { "a.test.js": suite({ old: false, fine: true }), "b.test.js": suite({ tidy: NO_TODO }) };
const BREAKS = [write("greet.sh", `${MENDED}# TODO\n`), report()];

const project = (command, { config = {}, files = {}, script = {} } = {}) =>
  localProject({
    files: { ...FILES, ...files },
    script,
    config: { agents: { reviewer: { min_iterations: 1 } }, ...config, ci: { command, ...config.ci } },
  });

describe.skipIf(lacks("a base that is not green", "bwrap"))("CI", () => {
  it.each(["node --test b.test.js\necho linted", "node --test b.test.js | tee log"])(
    "is red when %j has a red test",
    async (command) => {
      const { run } = await project(command, { script: { executor: () => BREAKS }, config: { ci: { max_fixes: 1 } } });
      expect((await run()).run).toMatchObject({ error_code: "ci_failed", ci: { passed: false } });
    },
  );

  it.each([
    ["a later command", "false && node --test a.test.js && node --test b.test.js", "false"],
    ["a later command of a package script", "npm test", "npm test"],
  ])("names what fails on the base, and still stops a new failure in %s", async (_, command, unchecked) => {
    const scripts = { test: "false && node --test a.test.js", posttest: "node --test b.test.js" };
    const { run, model, body } = await project(command, {
      files: { "package.json": JSON.stringify({ scripts }) },
      config: { setup: { command: "" } },
      script: { executor: [BREAKS] },
    });

    expect((await run()).run).toMatchObject({
      status: "succeeded",
      ci: {
        tests: { passed: 2, known_failures: [expect.stringContaining("old")] },
        not_checked: [{ check: unchecked }],
      },
    });
    expect(opening(model.conversations("executor")[0])).toMatch(/already fail on the base[^]*old/);
    expect(opening(model.conversations("executor")[1])).toMatch(/do not on the base:\n.*tidy/);
    expect(body()).toMatch(/no new failure in CI[^]*Known failures\n\n.*old[^]*Not checked/);
    expect(body()).not.toContain("CI passed");
  });

  it("holds a known failure against an issue that is about it", async () => {
    const criteria = [GREETS, { description: "CI is green", command: "node --test" }];
    const { run } = await project("node --test", {
      script: { planner: [[plan([task("T1", { acceptance_criteria: criteria })])]] },
      config: { tasks: { max_replans: 0 } },
    });
    expect((await run()).run).toMatchObject({ status: "failed", error_code: "task_blocked" });
  });

  it("reads the results of any runner from ci.reports", async () => {
    const xml = '<testsuite><testcase name="old"><failure/></testcase><testcase name="fine"/></testsuite>';
    const { run } = await project(`sh ci.sh`, {
      files: { "ci.sh": `echo '${xml}' >out.xml; exit 1\n` },
      config: { ci: { reports: ["*.xml"] } },
    });
    expect((await run()).run).toMatchObject({ status: "succeeded", ci: { tests: { passed: 1, failed: 1 } } });
  });

  it("that flaked twice is run again after a fixer who changed nothing", async () => {
    const count = `${tempDir()}/count`;
    const { run, model } = await project(
      `grep -q hullo greet.sh || { echo >>${count}; [ $(wc -l <${count}) -gt 2 ]; }`,
      {
        config: { sandbox: { mode: "none" } },
        script: { executor: [undefined, [report()]] },
      },
    );

    expect((await run()).run).toMatchObject({ status: "succeeded", ci: { passed: true, flaky: true } });
    expect(model.conversations("executor")).toHaveLength(2);
  });
});

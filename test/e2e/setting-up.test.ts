import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { clonedProject } from "../support/hosted.js";
import { harness } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { shipped } from "../support/shipped.js";

const WORKFLOW = ".github/workflows/harness.yml";
const CONFIG = ".github/harness.yml";

function checksOf({ stdout }) {
  const { checks } = JSON.parse(stdout);
  const those = (status) => [...new Set(checks.filter((one) => one.status === status).map(({ check }) => check))];
  return { those, named: (name) => checks.find(({ check }) => check === name) };
}

it("in a repository with no commit, init writes its files once, and doctor passes nothing that it cannot see", async () => {
  const dir = tempDir();
  git(dir, "init", "--quiet");
  writeFiles(dir, { "src/main.go": "package main\n", "go.mod": "module example.com/widgets\n" });
  const cli = (...args) => harness(args, { cwd: join(dir, "src") });
  const read = (path) => readFileSync(join(dir, path), "utf8");

  const first = await cli("init");
  expect(first.code, first.output).toBe(0);
  expect(first.stdout).toMatch(/1\. Replace OWNER[^]*gh secret set[^]*gh label create harness-ready[^]*issue=doctor/);
  expect(read(WORKFLOW)).toBe(shipped("examples/harness.yml"));
  expect(read(CONFIG)).toContain("\nci:\n  command: go vet ./... && go test ./...\n");

  writeFiles(dir, { [CONFIG]: "ci:\n  comand: make\n" });
  const second = await cli("init", "--one-job", "--json");
  expect(JSON.parse(second.stdout)).toMatchObject({ workflow: { written: false }, config: { written: false } });
  expect(read(WORKFLOW)).toBe(shipped("examples/harness.yml"));

  const doctor = await cli("doctor", "--json");
  const { those, named } = checksOf(doctor);
  expect(doctor.code).toBe(1);
  expect(those("passed")).toEqual([]);
  expect(those("failed")).toEqual(["git", "config", "workflow"]);
  expect(named("config").detail).toContain(`${CONFIG}:2: ci.comand is not a known key`);
});

describe.skipIf(lacks("the doctor", "bwrap"))("the doctor", () => {
  it("finds each fault from a terminal and on a runner, passes once they are mended, and writes nothing", async () => {
    const project = await clonedProject({
      config: { setup: { command: "touch ready" }, ci: { command: "test -f ready && bash ci.sh", retries: 0 } },
      files: {
        "ci.sh": "echo 'greet.sh: 1 test failed'; exit 3\n",
        ".gitignore": "ready\n",
        ".github/harness/agents/reviwer.md": "Review.",
        [WORKFLOW]: shipped("examples/harness.yml").replaceAll("OWNER", "acme"),
        ".github/workflows/harness-daily.yml": shipped("examples/harness-daily.yml").replaceAll("OWNER", "acme"),
      },
      settings: { labels: ["bug"], actionsMayOpenPulls: false, rulesets: [{ branches: ["**"], rules: ["creation"] }] },
      workflows: { "harness.yml": REUSABLE, "one-job.yml": ONE_JOB },
    });
    const { github, actions } = project;
    const dispatched = async (workflow) => {
      const run = actions.dispatch({ issue: "doctor" }, { workflow });
      await actions.idle();
      return run;
    };

    const sick = await project.cli("doctor", "--json");
    const { those, named } = checksOf(sick);
    expect(sick.code, sick.output).toBe(1);
    expect(those("failed")).toEqual(["prompts", "label", "rulesets", "pull requests", "ci"]);
    expect(those("passed")).toEqual(["git", "config", "workflow", "token", "model", "sandbox", "setup"]);
    expect(named("label").fix).toContain("gh label create harness-ready");
    expect(named("ci")).toMatchObject({
      detail: expect.stringContaining("exited with 3"),
      output: "greet.sh: 1 test failed",
    });

    github.settings.deniedPermissions = ["contents: write"];
    actions.secrets.HARNESS_TOKEN = github.addUser("publisher", "write");
    const failed = await dispatched("one-job.yml");
    expect(failed.conclusion, failed.log).toBe("failure");
    expect(failed.job("harness").summary).toMatch(/\| token \| ✗ \*\*failed\*\* \|.*`contents: write`/);
    expect(failed.job("harness").summary).toMatch(/The publishing token can push[^]*\| pull requests \| \? not/);

    delete actions.secrets.HARNESS_TOKEN;
    Object.assign(github.settings, { labels: ["Harness-Ready"], rulesets: [], deniedPermissions: [] });
    github.commit("main", { "ci.sh": "true\n", ".github/harness/agents/reviwer.md": null }, "Mend");
    const healthy = await dispatched("harness.yml");
    expect([healthy.conclusion, healthy.jobs.map(({ name }) => name)], healthy.log).toEqual(["success", ["doctor"]]);
    expect(healthy.job("doctor").summary).toMatch(
      /\*\*1 not checked, 13 passed\.\*\*[^]*\| pull requests \| \? not checked/,
    );

    expect(project.branches()).toEqual(["main"]);
    expect(github.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(git(project.dir, "status", "--porcelain")).toBe("");
  });
});

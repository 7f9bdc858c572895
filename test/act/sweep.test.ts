import { describe, expect, it } from "vitest";
import { createRunner } from "../support/act.js";
import { startGitHub } from "../support/github/index.js";
import { ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, report, scriptedModel, write } from "../support/script.js";
import { shipped } from "../support/shipped.js";

const SUITE = "the scheduled workflow under act";
const SCHEDULE = { schedule: "23 * * * *" };

describe.skipIf(lacks(SUITE, "act", "bwrap", "ps"))(SUITE, { timeout: 300_000 }, () => {
  it("recovers a run whose runner was killed before any job could close it", async () => {
    const model = await scriptedModel({ executor: [[new Promise(() => {})], [write("greet.sh", MENDED), report()]] });
    const github = await startGitHub({ files: { ...GREETER, ".github/harness.yml": configFor(model, ONE_ROUND) } });
    const runner = createRunner(github, shipped("test/fixtures/one-file-callers/harness.yml"));
    const state = () => JSON.parse(git(github.gitDir, "show", "harness-state:runs/GH-1.json"));

    const killed = runner.run("issues", github.labelIssue(github.openIssue(ISSUE).issue.number));
    await expect.poll(() => model.conversations("executor"), { timeout: 100_000 }).toHaveLength(1);
    killed.killRunner();
    await killed;
    github.setWorkflowRun(killed.runId, { status: "completed", conclusion: "failure" });
    expect(state()).toMatchObject({ status: "running", phase: "executing", attempt: 1 });

    const sweep = await runner.run("schedule", SCHEDULE);
    expect(sweep.code, sweep.output).toBe(0);
    expect(sweep.jobs).toEqual({ sweep: ["success"] });
    expect(sweep.output).toMatch(/Stall detector[^]*ended without closing it[^]*Retry sweeper[^]*Dispatched: GH-1/);
    expect(github.dispatches).toMatchObject([{ workflow: "harness.yml", ref: "main", inputs: { issue: "1" } }]);

    const [{ inputs }] = github.dispatches;
    const retry = await runner.run("workflow_dispatch", { inputs, sender: { login: "github-actions[bot]" } });
    expect(retry.code, retry.output).toBe(0);
    expect(state()).toMatchObject({ status: "succeeded", attempt: 2 });
    expect(model.conversations("planner")).toHaveLength(1);
    expect(github.pulls()).toHaveLength(1);
    expect(github.comments(1)).toHaveLength(1);
    expect(git(github.gitDir, "show", "harness/GH-1:greet.sh")).toBe(MENDED.trim());

    const daily = await runner.run(
      "schedule",
      {},
      { caller: shipped("examples/harness-daily.yml"), file: "harness-daily.yml" },
    );
    expect(daily.code, daily.output).toBe(0);
    expect(daily.output).toContain("learn.min_runs");
  });
});

import { describe, expect, it } from "vitest";
import { createRunner } from "../support/act.js";
import { startGitHub } from "../support/github/index.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { configFor, GREETER, ISSUE, scriptedModel } from "../support/script.js";
import { shipped } from "../support/shipped.js";

const SUITE = "closing a workflow run under act";
const CALLER = shipped("examples/harness.yml");
const NEXT_RUN = [{ workflow: "harness.yml", ref: "main", inputs: { issue: "1" } }];

/** Labels an issue, with a model that never answers `role`. */
async function stallAt(role, caller = CALLER, options = {}) {
  const model = await scriptedModel({ [role]: () => [new Promise(() => {})] });
  const github = await startGitHub({ files: { ...GREETER, ".github/harness.yml": configFor(model) } });
  const { issue } = github.openIssue(ISSUE);
  const workflowRun = createRunner(github, caller, options).run("issues", github.labelIssue(issue.number));
  return {
    github,
    workflowRun,
    stalled: () => expect.poll(() => model.conversations(role), { timeout: 100_000 }).toHaveLength(1),
    state: () => JSON.parse(git(github.gitDir, "show", "harness-state:runs/GH-1.json")),
  };
}

describe.skipIf(lacks(SUITE, "act", "bwrap", "ps"))(SUITE, () => {
  it("records a job that was killed, and dispatches the next attempt", async () => {
    const { github, workflowRun, stalled, state } = await stallAt("executor");
    await stalled();
    expect(workflowRun.killAction()).toHaveLength(1);
    const { output, jobs } = await workflowRun;

    expect(jobs.execute, output).toEqual(["failure"]);
    expect(jobs).not.toHaveProperty("review");
    expect(output).toContain("A job died while executing.");
    expect(state()).toMatchObject({ status: "queued", lease: { owner: { kind: "reservation" } } });
    expect(github.dispatches).toMatchObject(NEXT_RUN);
  });

  it("records a cancel in the `cancelled` job, and dispatches nothing", async () => {
    // act starts no job after a cancel, so the conditions are given the values that a cancel gives them on GitHub.
    const rewrite = (text) => text.replaceAll("!cancelled()", "false").replaceAll("cancelled()", "always()");
    const { github, workflowRun, stalled, state } = await stallAt("analyst", CALLER, { rewrite });
    await stalled();
    workflowRun.killAction();
    const { output, jobs } = await workflowRun;

    expect(jobs, output).toEqual({ plan: ["failure"], cancelled: ["success"] });
    expect(state()).toMatchObject({ status: "cancelled", lease: null });
    expect(github.comments(1)[0].body).toContain("A person cancelled the workflow run.");
    expect(github.dispatches).toEqual([]);
  });

  it("goes on in a new workflow run when planning meets the time limit", async () => {
    const hurried = CALLER.replace("    secrets:", "    with:\n      timeout-minutes: 0.05\n    secrets:");
    const { github, workflowRun, state } = await stallAt("planner", hurried);
    const { code, output, jobs } = await workflowRun;

    expect(code, output).toBe(0);
    expect(jobs).toMatchObject({ plan: ["success"], reconcile: ["success"] });
    expect(state()).toMatchObject({ status: "queued", phase: "planning", continuations: 1 });
    expect(github.dispatches).toMatchObject(NEXT_RUN);
  });
});

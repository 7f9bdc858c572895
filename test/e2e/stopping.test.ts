import { describe, expect, it, vi } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { MENDED, report, write } from "../support/script.js";

const HOUR = 3_600_000;
const HALF = "Half of the work.";
const QUICK = { ...ONE_ROUND, sandbox: { mode: "none" } };
const WORKFLOWS = [
  ["the reusable workflow", REUSABLE],
  ["the one-job action", ONE_JOB],
];

/** The first executor writes half of the work and then hears nothing more, while `stop` gets the project. */
async function stoppedMidway(workflow, stop) {
  const executor = ({ turn }, index) => {
    if (index > 0) return [write("greet.sh", MENDED), report()];
    if (turn === 1) stop(project);
    return [write("half", HALF), new Promise(() => {})];
  };
  const project = await hostedProject({ workflows: { "harness.yml": workflow }, config: QUICK, script: { executor } });
  // The stand-in gives each event a second of its own, which can put the label in the jobs' future.
  project.actions.clock.advance(60_000);
  return project;
}

async function expectCancelledForGood(project, cause) {
  const { actions, github, model } = project;
  const calls = model.requests.length;
  const cancelled = { status: "cancelled", attempt: 1, lease: null, next_retry_at: null, error: cause };
  expect(project.state(), actions.runs[0].log).toMatchObject(cancelled);
  expect(project.comment()).toContain(cause);

  actions.clock.advance(HOUR);
  const sweep = await project.sweep();

  expect(sweep.conclusion, sweep.log).toBe("success");
  expect(project.state()).toMatchObject(cancelled);
  expect(project.stateFile("active.json")).toMatchObject({ runs: [], cancelling: [] });
  expect([github.dispatches, github.pulls(), model.requests.length]).toEqual([[], [], calls]);
}

async function expectLabelResumes(project) {
  const { trace_id } = project.state();
  project.github.unlabelIssue(1);
  const { log } = await project.label();

  expect(project.state(), log).toMatchObject({ status: "succeeded", attempt: 1, trace_id });
  expect(project.model.conversations("planner")).toHaveLength(1);
  expect(project.comment()).toContain(project.github.pulls()[0].html_url);
}

describe("withdrawing an issue", () => {
  it.each([
    ["closing it", (project) => void project.close(), "The issue is closed, and no run starts while it is."],
    ["removing the label", (project) => void project.unlabel(), "The label was removed."],
  ])("by %s cancels the run and its workflow run, until it is labelled again", async (_, withdraw, cause) => {
    const project = await stoppedMidway(ONE_JOB, withdraw);
    const run = await project.label();

    expect(run.conclusion, run.log).toBe("cancelled");
    await expectCancelledForGood(project, cause);
    expect(project.github.cancels).toEqual([{ runId: run.id, force: false }]);

    project.github.reopenIssue(1);
    await expectLabelResumes(project);
  });
});

describe.each(WORKFLOWS)("a person's cancel of %s", (_, workflow) => {
  const CAUSE = "A person cancelled the workflow run.";

  it("saves the half-done work, is not retried, and resumes when labelled again", async () => {
    const project = await stoppedMidway(workflow, ({ actions }) => actions.runs[0].cancel());
    await project.label();

    await expectCancelledForGood(project, CAUSE);
    expect(project.file("harness/work/GH-1", "half")).toBe(HALF);

    await expectLabelResumes(project);
    expect(project.file("harness/GH-1", "half")).toBe(HALF);
  });

  it("during the retry delay calls the retry off", async () => {
    const server = { retry_backoff_ms: 240_000, max_backoff_ms: 240_000 };
    const project = await hostedProject({
      workflows: { "harness.yml": workflow },
      config: { ...QUICK, server, setup: { command: "exit 1" } },
    });
    project.actions.clock.advance(60_000);
    const { run } = project.label();
    const isWaiting = () => /for the next attempt|the next starts in/.test(run.log);
    await vi.waitUntil(() => isWaiting() || run.status === "completed", { timeout: 100_000 });
    expect(project.state().status, run.log).toBe("retrying");

    run.cancel();
    await project.idle();

    await expectCancelledForGood(project, CAUSE);
  });
});

describe("a person's force-cancel, after which no job closes the run", () => {
  it("is recorded by the next sweep as a cancel, not as a stall", async () => {
    const project = await stoppedMidway(REUSABLE, ({ actions }) => actions.runs[0].cancel({ force: true }));
    await project.label();
    expect(project.state().status).toBe("running");

    const { log } = await project.sweep();

    expect(project.state(), log).toMatchObject({ status: "cancelled", attempt: 1, lease: null });
    expect(project.github.dispatches).toEqual([]);
    expect(project.file("harness/work/GH-1", "half")).toBe(HALF);
  });
});

import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";

const permissions = { ...ONE_JOB.jobs.harness.permissions, checks: "read" };
const IN_ONE_STEP = { jobs: { harness: { ...ONE_JOB.jobs.harness, permissions } } };
const closing = { if: "always()", uses: "$/actions/reconcile", with: { outcome: "cancelled" } };
/** As in examples/harness-composed.yml, where `job.status` is "cancelled" after a time limit too. */
const IN_STEPS = {
  jobs: { harness: { permissions, steps: [{ uses: "$/actions/plan" }, closing] } },
};
/** A workflow whose closing job takes a cancelled job for a cancelled workflow run. */
const IN_JOBS = {
  jobs: { ...IN_ONE_STEP.jobs, close: { needs: "harness", if: "always()", permissions, steps: [closing] } },
};
const SWEEP = { jobs: { sweep: { permissions, steps: [{ uses: "$/actions/sweep" }] } } };

const timeOut = (run) => run.running[0].cancel();
const GOES_ON = { status: "queued", attempt: 1, continuations: 1 };
const CANCELLED = { status: "cancelled", error: "A person cancelled the workflow run." };

/** `stop` gets the workflow run while the analyst is at work. A dispatch is recorded, and does not start. */
async function stoppedMidway(workflow, stop) {
  const analyst = () => {
    stop(project.actions.runs[0]);
    return [new Promise(() => {})];
  };
  const config = { ...ONE_ROUND, sandbox: { mode: "none" }, server: { retry_backoff_ms: 1 } };
  const project = await hostedProject({ workflows: { "harness.yml": workflow }, config, script: { analyst } });
  project.actions.onDispatch = () => "hold";
  project.actions.clock.advance(60_000);
  return { ...project, run: await project.label() };
}

describe("a job that is stopped before GitHub says why", () => {
  it.each([
    ["its time limit", IN_ONE_STEP, timeOut, GOES_ON],
    ["its time limit, with a closing step", IN_STEPS, timeOut, GOES_ON],
    ["a person", IN_ONE_STEP, (run) => run.cancel(), CANCELLED],
    ["its runner's shutdown", IN_ONE_STEP, (run) => run.running[0].shutDown(), { status: "queued", attempt: 2 }],
  ])("by %s is closed by the next sweep", async (_, workflow, stop, closed) => {
    const project = await stoppedMidway(workflow, stop);
    expect(project.state().status, project.run.log).toBe("running");

    const { log } = await project.sweep(SWEEP);

    expect(project.state(), log).toMatchObject(closed);
    expect(project.github.dispatches).toHaveLength(closed === CANCELLED ? 0 : 1);
  });
});

describe("a job that is stopped for a reason that GitHub shows", () => {
  it("records a person's cancel itself", async () => {
    const { state, run } = await stoppedMidway(IN_ONE_STEP, (run) => run.cancel({ atOnce: true }));

    expect(state(), run.log).toMatchObject(CANCELLED);
  });

  it("goes on after its time limit, although the closing job is told of a cancel", async () => {
    const { state, run, github } = await stoppedMidway(IN_JOBS, timeOut);

    expect(state(), run.log).toMatchObject(GOES_ON);
    expect(github.dispatches).toHaveLength(1);
  });
});

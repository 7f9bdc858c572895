import { describe, expect, inject, it } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { effectOf, expectDoneOnce, logsOf, smallestProject, sweepUntilDone, WORK } from "../support/recovery.js";
import { git } from "../support/repository.js";

const lastSubject = ({ github }) => git(github.gitDir, "log", "-1", "--format=%s", "harness-state");

/** The write has landed, so the job wakes believing that it holds the lease. */
const afterWrite = (isIt) => (request, project) =>
  request.when === "after" && request.refs?.includes("refs/heads/harness-state") && isIt(project);
const afterPublishWrite = afterWrite((project) => lastSubject(project) === "GH-1: publish");

const ZOMBIES = {
  "while it plans": { role: "planner" },
  "just after it saved the plan": { at: afterWrite((project) => project.state().plan !== null) },
  "while it executes": { role: "executor", replies: WORK },
  "while it executes, and is cancelled on waking": { role: "executor", replies: WORK, honoursCancels: true },
  "while it reviews": { role: "reviewer" },
  "just before it publishes": {
    at: ({ when, operation }, project) =>
      when === "after" && operation === "repos/list-commits" && project.state().phase === "reconciling",
  },
  "just before it opens the pull request": { at: afterPublishWrite, caller: ONE_JOB },
  "just before a publishing token's push": { at: afterPublishWrite, caller: ONE_JOB, publishingToken: true },
  "while it closes a run whose plan job died": {
    at: afterWrite((project) => lastSubject(project) === "GH-1: close"),
    planJobDies: true,
  },
};

/** `npm run soak` runs them all. */
const SAMPLE = ["while it executes", "just before it opens the pull request", "just before a publishing token's push"];
const CASES = Object.entries(ZOMBIES).filter(([moment]) => inject("isExhaustive") || SAMPLE.includes(moment));

const visible = ({ github }) => ({
  refs: git(github.gitDir, "for-each-ref"),
  comments: github.comments(1),
  pulls: github.pulls(),
  dispatches: github.dispatches.length,
});

describe("a job that wakes after another has finished its run changes nothing", () => {
  it.for(CASES)("frozen %s", async ([, zombie]) => {
    const { role, replies, at, caller = REUSABLE, honoursCancels = false, publishingToken, planJobDies } = zombie;
    let frozen;
    function freeze() {
      if (!frozen) {
        [frozen] = project.actions.runs[0].running;
        frozen.freeze();
      }
      return replies;
    }
    const die = () => project.actions.runs[0].job("plan").kill();
    const script = planJobDies ? { planner: die } : role && { [role]: freeze };
    const workflows = { "harness.yml": caller };
    const project = await smallestProject({ workflows, publishingToken, script });
    const { github, actions } = project;
    actions.honoursCancels = honoursCancels;
    github.intercept = (request) => void (!frozen && at?.(request, project) && freeze());
    const run = await project.label();
    expect(frozen?.frozen, run.log).toBe(true);

    workflows["harness.yml"] = ONE_JOB;
    await sweepUntilDone(project);
    expectDoneOnce(project);
    expect(github.cancels).toEqual(planJobDies ? [] : [{ runId: run.id, force: false }]);
    // As a person does after merging, which leaves a late push nothing to collide with.
    git(github.gitDir, "update-ref", "-d", "refs/heads/harness/GH-1");
    const before = visible(project);
    const requestsBefore = github.requests.length;

    frozen.thaw();
    await run.finished;
    await project.idle();

    expect(visible(project), logsOf(project)).toEqual(before);
    // A push that is refused changes nothing, but GitHub takes any other call at its word.
    const calls = github.requests.slice(requestsBefore).filter(({ refs }) => !refs);
    // The open pull request has the hourly sweep on already, and an idle sweep would switch itself off again.
    expect(calls.map(effectOf).filter((effect) => effect && effect !== "actions/enable-workflow")).toEqual([]);
    if (caller === REUSABLE) expect(run.jobs.at(-1).id).toBe(honoursCancels ? "cancelled" : "reconcile");
  });
});

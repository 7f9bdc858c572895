import { describe, expect, it, vi } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { hostedProject } from "../support/hosted.js";
import { git } from "../support/repository.js";
import { MENDED, opening, pass, plan, report, write } from "../support/script.js";

const MINUTE = 60_000;
const SLOTS = 3;
const ROUNDS = 2;
const NUMBERS = Array.from({ length: 20 }, (_, index) => index + 1);
const PATIENCE = { timeout: 10 * MINUTE, interval: 100 };

const titleOf = (number) => `Greeting number ${number}`;

/** A provider that knows which issues it is serving: each from its first request to its last review. */
function watchfulProvider() {
  const provider = { isDown: false, gate: null, interruptions: new Map(), refused: new Set(), mostServed: 0 };
  const serving = new Set();
  const reviews = new Map();

  const answering = (replies) => async (request, index) => {
    const number = Number(/Greeting number (\d+)/.exec(opening(request))[1]);
    provider.mostServed = Math.max(provider.mostServed, serving.add(number).size);
    await provider.gate;
    if (provider.isDown) {
      serving.delete(number);
      provider.refused.add(number);
      return [{ status: 503, body: { error: { message: "Overloaded" } } }];
    }
    const interrupt = request.role === "executor" && provider.interruptions.get(index);
    if (interrupt) {
      provider.interruptions.delete(index);
      serving.delete(number);
      interrupt(number);
      return [new Promise(() => {})];
    }
    if (request.role === "reviewer") reviews.set(number, (reviews.get(number) ?? 0) + 1);
    if (reviews.get(number) === ROUNDS) serving.delete(number);
    return replies;
  };

  const script = {
    planner: answering([plan()]),
    executor: answering([write("greet.sh", MENDED), report()]),
    reviewer: answering([pass()]),
  };
  return { provider, script };
}

/** How many runs were at work at each commit that changed the queue. */
function atWorkOverTime({ github }) {
  const commits = git(github.gitDir, "rev-list", "harness-state", "--", "active.json").split("\n");
  return commits.map((commit) => {
    const { runs } = JSON.parse(git(github.gitDir, "show", `${commit}:active.json`));
    return runs.filter(({ status }) => status === "running" || status === "reviewing").length;
  });
}

describe("20 issues labelled at once", () => {
  it("all finish, 3 at a time, through an hour's outage and unruly dispatches", { timeout: 10 * MINUTE }, async () => {
    const { provider, script } = watchfulProvider();
    const config = { sandbox: { mode: "none" }, agents: { reviewer: { min_iterations: ROUNDS } } };
    const workflows = { "harness.yml": REUSABLE };
    const project = await hostedProject({ script, config, workflows, seed: 3 });
    const { github, actions } = project;
    const states = () => NUMBERS.map((number) => project.state(`GH-${number}`));
    const saying = (text) => NUMBERS.filter((number) => project.comment(number).includes(text));
    const ownerOf = (number) => actions.runs.find(({ id }) => id === project.state(`GH-${number}`).lease.owner.run_id);
    github.editIssue(1, { title: titleOf(1) });
    for (const number of NUMBERS.slice(1)) project.openIssue({ title: titleOf(number) });

    let openGate;
    provider.gate = new Promise((resolve) => (openGate = resolve));
    const labelled = NUMBERS.map((number) => project.label(number).run);
    const turnedAway = () => labelled.filter(({ status }) => status === "completed");
    await vi.waitUntil(() => turnedAway().length >= NUMBERS.length - SLOTS, PATIENCE);
    for (const run of turnedAway()) expect(run.outputs.status, run.log).toBe("queued");
    expect(saying("All slots are in use")).toHaveLength(NUMBERS.length - SLOTS);

    provider.isDown = true;
    openGate();
    await project.idle();
    expect(provider.refused.size).toBe(SLOTS);
    expect(github.dispatches).toEqual([]);

    for (const sweeps of [1, 2]) {
      provider.refused.clear();
      actions.clock.advance(30 * MINUTE);
      const { log } = await project.sweep();
      expect([github.dispatches.length, provider.refused.size], log).toEqual([sweeps, 1]);
    }
    expect(saying("paused until a model provider is back")).toEqual(NUMBERS);
    for (const state of states()) expect(state).toMatchObject({ status: "queued", attempt: 1, lease: null });

    // One late workflow run finds its slot still reserved. The last comes only after a sweep has replaced it.
    const held = () => actions.runs.filter((run) => run.held);
    const mishaps = { 2: "duplicate", 3: "hold", 6: "duplicate", [NUMBERS.length]: "hold" };
    let dispatches = 0;
    actions.onDispatch = () => {
      if (++dispatches === 5) held()[0].start();
      // Both callers share the one queue. The later runs that meet no mishap cost least as one job.
      workflows["harness.yml"] = dispatches < NUMBERS.length / 2 || mishaps[dispatches] ? REUSABLE : ONE_JOB;
      return mishaps[dispatches];
    };
    let cancelled, lost;
    provider.interruptions.set(1, (number) => {
      cancelled = number;
      ownerOf(number).cancel();
    });
    provider.interruptions.set(3, (number) => {
      lost = ownerOf(number);
      lost.lose();
      void lost.finished.then(() => lost.rerunFailedJobs());
    });
    provider.isDown = false;
    await project.sweep();
    expect(project.state(`GH-${cancelled}`).status).toBe("cancelled");

    actions.clock.advance(30 * MINUTE);
    await Promise.all([project.sweep(), project.dispatch(cancelled)]);
    const calls = project.model.requests.length;
    const straggler = held()[0].start();
    await project.idle();
    expect([straggler.outputs.status, project.model.requests.length], straggler.log).toEqual(["succeeded", calls]);

    for (const state of states())
      expect(state).toMatchObject({ status: "succeeded", attempt: 1, review_count: ROUNDS });
    expect(project.stateFile("active.json")).toMatchObject({ runs: [], outage: null });
    expect(Math.max(...atWorkOverTime(project))).toBe(SLOTS);
    expect(provider.mostServed).toBe(SLOTS);
    expect(project.model.conversations("reviewer")).toHaveLength(NUMBERS.length * ROUNDS);

    expect(github.pulls()).toHaveLength(NUMBERS.length);
    for (const number of NUMBERS) {
      const pull = github.pulls().find(({ head }) => head.ref === `harness/GH-${number}`);
      expect(project.comment(number)).toContain(pull.html_url);
    }
    expect(lost.attempt).toBe(2);
    const legs = lost.jobs.filter(({ id }) => id === "review").map(({ name }) => name);
    expect(legs).toEqual(["review (2)", "review (1)"]);
  });
});

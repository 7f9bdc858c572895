import { describe, expect, it, vi } from "vitest";
import { indexPath, packPath } from "../../actions/lib/features/memory/record.js";
import { contentHash } from "../../actions/lib/features/queue/requests.js";
import { newLease } from "../../actions/lib/run/lease.js";
import { emptyQueue, trackRun } from "../../actions/lib/run/queue.js";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { git } from "../support/repository.js";
import { aFinishedRun, aRun } from "../support/runs.js";
import { ISSUE, pass, plan } from "../support/script.js";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const QUICK = { ...ONE_ROUND, sandbox: { mode: "none" } };
const LABELS = ["harness-ready"];

const oneJobProject = (options) => hostedProject({ workflows: { "harness.yml": ONE_JOB }, config: QUICK, ...options });
const ago = (ms) => new Date(Date.now() - ms).toISOString();
const dispatched = ({ github }) => github.dispatches.map(({ inputs }) => Number(inputs.issue));
const refs = ({ github }) => git(github.gitDir, "for-each-ref");

/** For tests of what a sweep decides: the workflow runs that it dispatches stay queued. */
async function heldProject(options) {
  const project = await oneJobProject(options);
  project.actions.onDispatch = () => "hold";
  return project;
}

async function sweep(project) {
  const run = await project.sweep();
  expect(run.conclusion, run.log).toBe("success");
  return run.log;
}

/** Opens a labelled issue, and gives a run of it for `seed`. */
function labelledRun(project, fields, make = aRun) {
  const issue_id = `GH-${project.openIssue({ labels: LABELS })}`;
  const commit = git(project.github.gitDir, "rev-parse", "main");
  const pinned = { ...ISSUE, content_hash: contentHash(ISSUE), config_commit: commit, base_commit: commit };
  return make({ issue_id, trigger: "label", status_changed_at: ago(-MINUTE), ...pinned, ...fields });
}

function seed({ github }, runs, { queue: fields, files } = {}) {
  const queue = { ...emptyQueue(), ...fields };
  for (const run of runs) trackRun(queue, run);
  const documents = Object.fromEntries(runs.map((run) => [`runs/${run.issue_id}.json`, JSON.stringify(run)]));
  github.commit("harness-state", { ...documents, "active.json": JSON.stringify(queue), ...files }, "Seed");
}

function ownedBy({ github }, run_id, workflowRun, { silentFor, attempt = 1 }) {
  github.setWorkflowRun(run_id, { ...workflowRun, attempt });
  const owner = { kind: "workflow", run_id, attempt };
  return { last_owner: owner, lease: newLease(owner, `claim-${run_id}`, new Date(ago(silentFor)), 30 * MINUTE) };
}

describe("retries", () => {
  it("are dispatched by the closing job after a delay that doubles up to its cap, until max_retries", async () => {
    const server = { retry_backoff_ms: 20_000, max_backoff_ms: 50_000 };
    const planner = () => {
      project.actions.runs.at(-1).job("plan").kill();
      return [new Promise(() => {})];
    };
    const project = await hostedProject({ config: { ...QUICK, server }, script: { planner } });
    const { actions } = project;
    const finished = project.label();

    for (const [index, delay] of [20_000, 40_000, 50_000].entries()) {
      await vi.waitUntil(() => actions.runs[index]?.log.includes("for the next attempt"), { timeout: 60_000 });
      const { attempt, status_changed_at, next_retry_at } = project.state();
      expect([attempt, Date.parse(next_retry_at) - Date.parse(status_changed_at)]).toEqual([index + 1, delay]);
      expect(dispatched(project)).toHaveLength(index);
      actions.clock.advance(delay);
    }
    await finished;
    await sweep(project);

    expect(project.state()).toMatchObject({ status: "failed", attempt: 4, error_code: "crash" });
    expect(dispatched(project)).toEqual([1, 1, 1]);
    expect(project.comment()).toContain("Harness: failed");
  });

  it("are not spent on a bad key, which waits with the remedy until a person asks again", async () => {
    const project = await oneJobProject({
      script: { planner: [[{ status: 401, body: { error: { message: "Invalid key" } } }]] },
    });
    project.actions.clock.advance(MINUTE);
    await project.label();
    project.actions.clock.advance(DAY);
    await sweep(project);

    expect(project.state()).toMatchObject({ status: "waiting", attempt: 1, lease: null });
    expect(project.comment().replaceAll("\\", "")).toContain("agents.planner.api_key_env");
    expect([dispatched(project), project.model.conversations("planner").length]).toEqual([[], 1]);

    const { log } = await project.dispatch();
    expect(project.state(), log).toMatchObject({ status: "succeeded", attempt: 1 });
  });
});

describe("the stall detector", () => {
  it("revokes a silent reviewer's lease, then cancels, then forces; the retry pays for nothing twice", async () => {
    const reviewer = (_, index) => [index === 1 ? new Promise(() => {}) : pass()];
    const config = { ...QUICK, agents: { reviewer: { min_iterations: 2 } } };
    const project = await oneJobProject({ config, script: { reviewer } });
    const { github, actions, model } = project;
    const { run } = project.label();
    await vi.waitUntil(() => model.conversations("reviewer").length === 2, { timeout: 60_000 });
    run.job("harness").freeze();
    const atCancel = [];
    github.intercept = ({ when, operation }) => {
      if (when === "before" && operation === "actions/cancel-workflow-run") atCancel.push(project.state());
    };

    actions.clock.advance(31 * MINUTE);
    const log = await sweep(project);

    expect(atCancel, log).toMatchObject([{ status: "retrying", lease: null, error_code: "stalled" }]);
    expect(atCancel[0].error).toContain("stalled while reviewing");
    expect(github.cancels).toEqual([{ runId: run.id, force: false }]);
    expect(project.state()).toMatchObject({ status: "succeeded", attempt: 2, review_count: 2 });
    const roles = ["planner", "executor", "reviewer"];
    expect(roles.map((role) => model.conversations(role).length)).toEqual([1, 1, 3]);

    await sweep(project);
    expect(github.cancels.slice(1)).toEqual([{ runId: run.id, force: true }]);
    expect(project.stateFile("active.json").cancelling).toEqual([]);

    const before = [refs(project), project.comment()];
    run.job("harness").thaw();
    await project.idle();
    expect([refs(project), project.comment()]).toEqual(before);
  });

  it("retries a run whose owner has ended, and leaves one that is queued at GitHub or was re-run", async () => {
    const project = await heldProject();
    const runs = [
      ownedBy(project, 71, { status: "completed", conclusion: "failure" }, { silentFor: 0 }),
      ownedBy(project, 72, { status: "queued" }, { silentFor: DAY }),
      ownedBy(project, 73, { status: "in_progress" }, { silentFor: 0, attempt: 2 }),
    ].map((ownership) => labelledRun(project, ownership));
    seed(project, runs, { queue: { cancelling: [73] } });

    const log = await sweep(project);

    expect(log).toContain("ended without closing it");
    expect(project.state("GH-2")).toMatchObject({ status: "queued", attempt: 2 });
    expect(dispatched(project)).toEqual([2]);
    expect([project.state("GH-3"), project.state("GH-4")]).toEqual(runs.slice(1));
    expect(project.github.cancels).toEqual([]);
  });

  it("leaves a reply alone that outlasts stall_timeout_ms but keeps arriving", async () => {
    let isSlow = true;
    const trickle = (response) => {
      const chunk = { choices: [{ index: 0, delta: { content: "Hm. " }, finish_reason: null }] };
      response.writeHead(200, { "content-type": "text/event-stream" });
      const timer = setInterval(
        () => (isSlow ? response.write(`data: ${JSON.stringify(chunk)}\n\n`) : response.destroy()),
        100,
      );
      response.on("close", () => clearInterval(timer));
    };
    const project = await oneJobProject({
      config: { ...QUICK, server: { stall_timeout_ms: 16_000 } },
      script: { planner: () => [isSlow ? trickle : plan()] },
    });
    const { actions } = project;
    const finished = project.label();
    await vi.waitUntil(() => project.model.requests.length > 0, { timeout: 60_000 });
    actions.clock.advance(60 * MINUTE);
    const isRenewed = () => Date.parse(project.state().lease.expires_at) > actions.clock.now().getTime();
    await vi.waitUntil(isRenewed, { timeout: 60_000, interval: 250 });

    await actions.sweep().finished;
    isSlow = false;
    const { log } = await finished;

    expect(project.state(), log).toMatchObject({ status: "succeeded", attempt: 1 });
    expect([project.github.cancels, dispatched(project)]).toEqual([[], []]);
  });
});

describe("the retry sweeper", () => {
  it("picks up a missed label only from a writer, on the text that the writer saw", async () => {
    const project = await heldProject();
    const { github } = project;
    github.addUser("triager", "triage");
    const trusted = project.openIssue({ labels: LABELS });
    github.labelIssue(project.openIssue(), undefined, { by: "triager" });
    const edited = project.openIssue({ by: "stranger" });
    github.labelIssue(edited);
    github.editIssue(edited, { body: "Do something else.", by: "stranger" });

    await sweep(project);

    expect(dispatched(project)).toEqual([trusted]);
    expect(git(github.gitDir, "ls-tree", "--name-only", "harness-state:runs")).toBe(`GH-${trusted}.json`);

    project.actions.runs.at(-1).start();
    await project.idle();
    expect(project.comment(trusted)).toContain(github.pulls()[0].html_url);
  });

  it("starts a failed run again only for a writer's newer label, and cancels on a missed close or unlabel", async () => {
    const project = await heldProject();
    const { github } = project;
    github.addUser("triager", "triage");
    const failed = { status: "failed", finished_at: ago(DAY) };
    const relabelled = labelledRun(project, { ...failed, status_changed_at: ago(DAY) });
    const byTriager = labelledRun(project, { ...failed, status_changed_at: ago(DAY) });
    const untouched = labelledRun(project, failed);
    const closed = labelledRun(project, ownedBy(project, 71, { status: "in_progress" }, { silentFor: 0 }));
    const unlabelled = labelledRun(project, { status: "queued" });
    seed(project, [relabelled, byTriager, untouched, closed, unlabelled]);
    github.unlabelIssue(byTriager.issue_number);
    github.labelIssue(byTriager.issue_number, undefined, { by: "triager" });
    github.closeIssue(closed.issue_number);
    github.unlabelIssue(unlabelled.issue_number);

    const log = await sweep(project);

    expect(dispatched(project), log).toEqual([relabelled.issue_number]);
    expect(project.stateFile(`earlier/${relabelled.issue_id}/${relabelled.trace_id}.json`)).toEqual(relabelled);
    for (const run of [byTriager, untouched]) expect(project.state(run.issue_id)).toEqual(run);
    expect(project.state(closed.issue_id)).toMatchObject({
      status: "cancelled",
      error: "The issue is closed, and no run starts while it is.",
    });
    expect(project.state(unlabelled.issue_id)).toMatchObject({ status: "cancelled", error: "The label was removed." });
    expect(github.cancels).toEqual([{ runId: 71, force: false }]);
  });

  it("removes orphan branches, archives after 30 days, skips what it archived, and then writes nothing", async () => {
    const project = await heldProject();
    const { github } = project;
    const old = labelledRun(project, { finished_at: ago(32 * DAY) }, aFinishedRun);
    const oldFailure = labelledRun(project, { status: "failed", finished_at: ago(32 * DAY) });
    const failure = labelledRun(project, { status: "failed", finished_at: ago(29 * DAY) });
    const success = labelledRun(project, { finished_at: ago(DAY) }, aFinishedRun);
    seed(project, [old, oldFailure, failure, success], { files: { [indexPath(old.issue_id)]: '{"pending": []}' } });
    for (const id of [oldFailure.issue_id, failure.issue_id, success.issue_id, "GH-99"])
      git(github.gitDir, "branch", `harness/work/${id}`, "main");
    git(github.gitDir, "branch", success.branch, "main");
    const seeded = git(github.gitDir, "rev-parse", "harness-state");

    await sweep(project);

    expect(project.branches()).toEqual(["harness-state", success.branch, `harness/work/${failure.issue_id}`, "main"]);
    for (const run of [old, oldFailure]) {
      expect(project.state(run.issue_id)).toBeNull();
      expect(project.stateFile(`archive/${run.finished_at.slice(0, 7)}/${run.issue_id}.json`)).toEqual(run);
    }
    expect(project.stateFile(packPath(old.issue_id))).toEqual({ "index.json": { pending: [] } });
    expect(project.state(failure.issue_id)).toEqual(failure);
    expect(git(github.gitDir, "rev-parse", "harness-state^")).toBe(seeded);

    const earlier = github.requests.length;
    expect(await sweep(project)).toContain("There was nothing to sweep.");
    const isRead = ({ method, operation }) => method === "GET" || operation === "graphql";
    expect(github.requests.slice(earlier).filter((request) => !isRead(request))).toEqual([]);
    expect(dispatched(project)).toEqual([]);
  });

  it("makes no state branch in a repository that has had no run", async () => {
    const project = await heldProject();
    await sweep(project);

    expect(project.branches()).toEqual(["main"]);
  });

  it("starts a run that the daily budget held on the next day, and not before", async () => {
    const project = await oneJobProject();
    const { clock } = project.actions;
    clock.advance(DAY - (Date.now() % DAY));
    seed(project, [], { queue: { spent: { day: clock.now().toISOString().slice(0, 10), cost_usd: 25 } } });
    await project.label();
    clock.advance(DAY - 60 * MINUTE);
    const before = refs(project);
    await sweep(project);

    expect(project.comment()).toContain("goes on by itself tomorrow");
    expect([refs(project), project.model.requests]).toEqual([before, []]);

    clock.advance(60 * MINUTE);
    const log = await sweep(project);
    expect(project.state(), log).toMatchObject({ status: "succeeded", attempt: 1 });
  });

  it("restores a damaged run, refuses a newer one, and fills the free slots oldest first", async () => {
    const project = await heldProject({ config: { ...QUICK, server: { max_concurrent: 2 } } });
    const runs = [1, 2, 3, 4].map((days) => labelledRun(project, { status: "queued", started_at: ago(days * DAY) }));
    const [youngest, intact, damaged, newer] = runs;
    const newerText = JSON.stringify({ ...newer, schema_version: 2 });
    seed(project, runs);
    const damage = { [`runs/${damaged.issue_id}.json`]: "{ oops", [`runs/${newer.issue_id}.json`]: newerText };
    project.github.commit("harness-state", damage, "Edit by hand");

    const log = await sweep(project);

    expect(dispatched(project), log).toEqual([damaged.issue_number, intact.issue_number]);
    expect(log).toContain(`runs/${damaged.issue_id}.json on the harness-state branch was damaged`);
    expect(project.state(damaged.issue_id)).toMatchObject({ status: "queued", trace_id: damaged.trace_id });
    expect(project.file("harness-state", `runs/${newer.issue_id}.json`)).toBe(newerText);
    expect(project.comment(youngest.issue_number)).toContain("All slots are in use");
  });

  it("probes a provider with the oldest run that it can read", async () => {
    const project = await heldProject();
    const runs = [3, 2, 1].map((days) => labelledRun(project, { status: "queued", started_at: ago(days * DAY) }));
    const outage = { role: "planner", since: ago(MINUTE), message: "Overloaded.", probe: null };
    seed(project, runs, { queue: { outage }, files: { [`runs/${runs[0].issue_id}.json`]: "{ oops" } });

    const log = await sweep(project);

    expect(log).toContain("its history holds no valid version");
    expect(dispatched(project)).toEqual([runs[1].issue_number]);
  });
});

/**
 * A stand-in for GitHub Actions, on top of the GitHub stand-in. It interprets this repository's workflow and action
 * files, and runs each step's built action as a process. Each job has its own disk, and a token with only the job's
 * permissions. Steps other than `uses: $/…`, concurrency groups and the cache service are not modelled.
 *
 *   const actions = startActions(github, { workflows, secrets, seed, runners, redirects });
 *
 * Options  workflows   the callers by file name, each `{ uses: PATH, with }` or `{ jobs }`: see REUSABLE and ONE_JOB
 *          seed        shuffles the legs of each matrix          runners   how many jobs may run at once
 *          redirects   { https URL prefix: loopback URL } for the jobs, which reach nothing but 127.0.0.1
 * Starting trigger(event, payload, workflow = "harness.yml") -> a workflow run, at once
 *          sweep() is harness.yml's schedule, which calls the reusable sweep.yml
 *          schedule(workflow) is that of a file in SCHEDULED. It gives null if the workflow is switched off.
 *          dispatch(inputs, { workflow, by }) is a person's. Every dispatch through the API starts a run too.
 *          onDispatch = ({ workflow, inputs }) => outcome   nothing (start), "duplicate", "drop", or "hold": the run
 *          stays queued until its start()
 * Waiting  await idle()   until each run has completed, is held or has only frozen jobs;  await run.finished
 * Looking  runs; secrets (assignable); jobOf(request) and runOf(request), for a request that `github.intercept` sees
 * Time     clock.advance(ms), clock.now()   shifts `Date` in every job, also in those that are running
 * Rewind   checkpoint() -> a function that forgets the later runs, and puts back the clock and the next run's id
 *          onJob = (run) => stand-in   comes before each job. An earlier job that it returns is not run again, and
 *          lends its result and outputs.
 * A run    id, event, attempt, status, conclusion, outputs, log, jobs (those that started), running, job(name)
 *          cancel({ force })   a person's. Cancels through the API do the same while `honoursCancels` is true.
 *          rerunFailedJobs()
 *          lose({ noticed })   kills its jobs and starts no more. Unnoticed, it is in_progress until force-cancelled.
 * A job    id, name such as "review (2)", result, log, outputs, summary
 *          kill() (SIGKILL), freeze() and thaw() (SIGSTOP and SIGCONT; a cancel waits for the thaw),
 *          cancel() (this job alone, as when it times out)
 */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { headOf } from "../github/refs.js";
import { JOB_USER, OWNER } from "../github/world.js";
import { tempDir } from "../repository.js";
import { shipped } from "../shipped.js";
import { fakeClock } from "./clock.js";
import { resolveWorkflow } from "./definitions.js";
import { WorkflowRun } from "./workflow-run.js";

const IDLE_POLL_MS = 20;
const secret = (name) => `\${{ secrets.${name} }}`;
const MODEL_KEYS = [
  "GLM_API_KEY",
  "DEEPSEEK_API_KEY",
  "ANTHROPIC_API_KEY",
  "OPENAI_API_KEY",
  "GEMINI_API_KEY",
  "OPENROUTER_API_KEY",
];

/** Both steps of a sweep in one process, as in the one-job example. */
export const ONE_STEP_SWEEP = {
  jobs: {
    sweep: {
      permissions: { contents: "write", issues: "write", actions: "write" },
      steps: [{ uses: "$/actions/sweep" }],
    },
  },
};

export const REUSABLE = { uses: ".github/workflows/harness.yml" };

const SWEEP = { uses: ".github/workflows/sweep.yml" };

export const ONE_JOB = {
  jobs: {
    harness: {
      permissions: { contents: "write", issues: "write", "pull-requests": "write", actions: "write" },
      outputs: {
        status: "${{ steps.harness.outputs.status }}",
        "run-id": "${{ steps.harness.outputs.run-id }}",
        "pr-url": "${{ steps.harness.outputs.pr-url }}",
      },
      steps: [
        {
          id: "harness",
          uses: "$/",
          with: { "publish-token": secret("HARNESS_TOKEN") },
          env: Object.fromEntries([...MODEL_KEYS, "HARNESS_SECRETS"].map((name) => [name, secret(name)])),
        },
      ],
    },
  },
};

/** The two scheduled examples, by file name. */
export const SCHEDULED = Object.fromEntries(
  ["harness-hourly.yml", "harness-daily.yml"].map((name) => {
    const { jobs, permissions } = parse(shipped(`examples/${name}`).replace(/OWNER\/harness(\S+)@v1/g, "$$$1"));
    return [name, { jobs: { sweep: { permissions, ...jobs.sweep } } }];
  }),
);

function githubContext(github, { id, event, payload, workflow }) {
  const ref = headOf(github.gitDir);
  return {
    event_name: event,
    event: payload,
    actor: payload.sender?.login ?? OWNER,
    repository: github.repo,
    server_url: github.serverUrl,
    api_url: github.apiUrl,
    graphql_url: `${github.apiUrl}/graphql`,
    ref,
    run_id: String(id),
    workflow_ref: `${github.repo}/.github/workflows/${workflow}@${ref}`,
  };
}

const isBusy = ({ status, held, running }) =>
  status !== "completed" && !held && (running.length === 0 || running.some(({ frozen }) => !frozen));

export function startActions(github, options = {}) {
  const { workflows = { "harness.yml": REUSABLE }, secrets = {}, seed, runners = Infinity, redirects = {} } = options;
  const dir = tempDir();
  const clock = fakeClock(dir);
  const settings = new URLSearchParams({ clock: clock.file, redirects: JSON.stringify(redirects) });
  const nodeArgs = ["--import", `${new URL("preload.js", import.meta.url)}?${settings}`];
  const onJob = (run) => actions.onJob?.(run);
  const site = { github, dir, nodeArgs, seed, onRunner: pLimit(runners), faults: [], onJob };
  const runs = [];
  let lastId = 900_000;

  function queue(event, payload, workflow, { id = ++lastId, caller = workflows[workflow] } = {}) {
    const resolved = resolveWorkflow(caller, payload.inputs ?? {}, actions.secrets);
    runs.push(new WorkflowRun(site, resolved, githubContext(github, { id, event, payload, workflow })));
    return runs.at(-1);
  }

  const dispatchPayload = (inputs, login) => ({ inputs, sender: { login } });
  const sent = (request) => (job) => job.token === request.token;

  const actions = {
    runs,
    secrets,
    clock,
    onDispatch: null,
    onJob: null,
    honoursCancels: true,
    trigger: (event, payload = {}, workflow = "harness.yml") => queue(event, payload, workflow).start(),
    dispatch: (inputs = {}, { workflow, by = OWNER } = {}) =>
      actions.trigger("workflow_dispatch", dispatchPayload(inputs, by), workflow),
    sweep: (caller = SWEEP) => queue("schedule", {}, "harness.yml", { caller }).start(),
    schedule: (workflow) =>
      github.settings.workflowStates[workflow]?.startsWith("disabled")
        ? null
        : actions.trigger("schedule", {}, workflow),
    jobOf: (request) => runs.flatMap(({ jobs }) => jobs).find(sent(request)),
    runOf: (request) => runs.find(({ jobs }) => jobs.some(sent(request))),
    checkpoint() {
      const saved = { count: runs.length, lastId, offset: clock.offset() };
      return () => {
        runs.length = saved.count;
        lastId = saved.lastId;
        clock.advance(saved.offset - clock.offset());
      };
    },
    async idle() {
      while (runs.some(isBusy)) await sleep(IDLE_POLL_MS);
      if (site.faults.length > 0) throw site.faults[0];
    },
  };

  github.settings.workflows ??= Object.keys(workflows);
  github.onDispatch = ({ workflow, inputs, runId }) => {
    const outcome = actions.onDispatch?.({ workflow, inputs });
    if (outcome === "drop") return github.setWorkflowRun(runId, { status: "completed", conclusion: "failure" });
    const run = queue("workflow_dispatch", dispatchPayload(inputs, JOB_USER), workflow, { id: runId });
    if (outcome === "hold") run.held = true;
    else run.start();
    if (outcome === "duplicate") actions.dispatch(inputs, { workflow, by: JOB_USER });
  };
  github.onCancel = ({ runId, force }) => {
    if (actions.honoursCancels) runs.find(({ id }) => id === runId)?.cancel({ force });
  };

  onTestFinished(async () => {
    github.onDispatch = null;
    for (const run of runs) run.lose();
    await Promise.all(runs.map(({ finished }) => finished));
    if (site.faults.length > 0) throw site.faults[0];
  });
  return actions;
}

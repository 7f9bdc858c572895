/**
 * The jobs of the repository's own CI, and their logs.
 *
 *   await addJob({ runId, commit, workflow, name, conclusion, attempt, log }) -> the job, as in the API
 *   showJob(runId, attempt, name) -> a function that updates that job of Harness's with `{ conclusion, annotations }`
 *
 * A job fails unless told otherwise, and a null `log` has expired. As on GitHub, the API redirects to another server for a
 * log; `logRequests` holds the headers of each request that arrives there.
 */
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const NOT_FOUND = { status: 404, body: { message: "Not Found" } };
const counted = (name, items) => ({ status: 200, body: { total_count: items.length, [name]: items } });

function listRuns({ world, params }) {
  const runs = [...world.workflowRuns.values()].filter(({ head_sha }) => (params.head_sha ?? head_sha) === head_sha);
  return counted("workflow_runs", runs.reverse());
}

function listJobs({ world, params }) {
  const run = world.workflowRuns.get(params.run_id);
  if (!run) return NOT_FOUND;
  const attempt = params.attempt_number ?? run.run_attempt;
  const jobs = world.jobs.map(({ job }) => job);
  return counted(
    "jobs",
    jobs.filter((job) => job.run_id === run.id && job.run_attempt === attempt),
  );
}

function onJob(answer) {
  return ({ world, params }) => {
    const entry = world.jobs.find(({ job }) => job.id === params.job_id);
    return entry ? answer(entry) : NOT_FOUND;
  };
}

/** A job's id is also that of its check run. */
function listAnnotations({ world, params }) {
  const { annotations = [] } = world.jobs.find(({ job }) => job.id === params.check_run_id);
  return { status: 200, body: annotations.map((message) => ({ message })) };
}

export const JOB_OPERATIONS = {
  "actions/list-workflow-runs-for-repo": ["actions: read", listRuns],
  "actions/list-jobs-for-workflow-run": ["actions: read", listJobs],
  "actions/list-jobs-for-workflow-run-attempt": ["actions: read", listJobs],
  "actions/get-job-for-workflow-run": ["actions: read", onJob(({ job }) => ({ status: 200, body: job }))],
  "checks/list-annotations": ["checks: read", listAnnotations],
  "actions/download-job-logs-for-workflow-run": [
    "actions: read",
    onJob(({ log, location }) => (log === null ? NOT_FOUND : { status: 302, headers: { location } })),
  ],
};

export function jobControls(world) {
  world.jobs = [];
  const logRequests = [];
  const workflows = [];
  const storage = createServer(({ url, headers }, response) => {
    logRequests.push(headers);
    response.end(world.jobs.find(({ location }) => location?.endsWith(url)).log);
  });
  onTestFinished(() => void storage.close().closeAllConnections());

  async function addJob({ runId = world.nextId(), commit = "", workflow = "CI", log = "", ...fields } = {}) {
    if (!storage.listening) await once(storage.listen(0, "127.0.0.1"), "listening");
    const { name = "test", conclusion = "failure", attempt = 1 } = fields;
    const id = world.nextId();
    const html_url = `${world.serverUrl}/${world.repo}/actions/runs/${runId}/job/${id}`;
    const job = { id, run_id: runId, run_attempt: attempt, head_sha: commit, name, html_url, conclusion };
    Object.assign(job, { status: "completed", workflow_name: workflow });
    world.jobs.push({ job, log, location: `http://127.0.0.1:${storage.address().port}/${id}.txt?permit=1` });

    if (!workflows.includes(workflow)) workflows.push(workflow);
    const siblings = world.jobs.filter((other) => other.job.run_id === runId && other.job.run_attempt === attempt);
    world.setWorkflowRun(runId, {
      attempt,
      name: workflow,
      workflow_id: workflows.indexOf(workflow) + 1,
      head_sha: commit,
      status: "completed",
      conclusion: siblings.some((other) => other.job.conclusion === "failure") ? "failure" : conclusion,
    });
    return job;
  }

  function showJob(run_id, run_attempt, name) {
    const job = { id: world.nextId(), run_id, run_attempt, name, status: "in_progress", conclusion: null };
    const entry = { job, log: null };
    world.jobs.push(entry);
    return ({ conclusion, annotations }) => {
      if (conclusion) Object.assign(job, { status: "completed", conclusion });
      entry.annotations = annotations;
    };
  }

  return { addJob, showJob, logRequests };
}

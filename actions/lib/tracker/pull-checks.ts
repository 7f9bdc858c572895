import { PAGE_SIZE, type Api } from "./github-api.js";

const RED = ["failure", "timed_out"];
/** Harness's own workflow shows among a pull request's checks when a review starts it, and says nothing of the code. */
const NOT_CI = ["pull_request_review", "pull_request_review_comment"];

export interface FailedCheck {
  name: string;
  output: string;
}

/** The workflow runs that failed on a commit, unless a later run of the same workflow has replaced them. */
export async function failedWorkflowRuns({ octokit, repository }: Api, head: string) {
  const request = { ...repository, head_sha: head, per_page: PAGE_SIZE };
  const runs = (await octokit.rest.actions.listWorkflowRunsForRepo(request)).data.workflow_runs
    .filter(({ event }) => !NOT_CI.includes(event))
    .sort((a, b) => a.id - b.id);
  const latest = new Map(runs.map((run) => [`${run.workflow_id} ${run.event}`, run]));
  return [...latest.values()]
    .filter(({ conclusion }) => RED.includes(conclusion ?? ""))
    .map(({ id, name }) => ({ id, name: name ?? "A workflow" }));
}

/** The failed checks of other services than Actions, which have a report in place of a log. */
export async function failedAppChecks({ octokit, repository }: Api, head: string): Promise<FailedCheck[]> {
  const { data } = await octokit.rest.checks.listForRef({ ...repository, ref: head, per_page: PAGE_SIZE });
  return data.check_runs
    .filter(({ app, conclusion }) => app?.slug !== "github-actions" && RED.includes(conclusion ?? ""))
    .map(({ name, output: { title, summary, text } }) => ({
      name,
      output: [title, summary, text].filter(Boolean).join("\n"),
    }));
}

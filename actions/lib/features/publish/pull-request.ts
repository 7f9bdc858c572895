import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import { verdictLine } from "../../report/evidence.js";
import { pullRequestBody } from "../../report/pull-request.js";
import { pullAt } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { CommitStatus, PullRequestDraft } from "../../trackers/github/pull-request.js";
import { templateAt } from "./find-template.js";
import { changeTypeOf, titleOf, type Convention } from "./subject.js";

/** The commit status that sums up the run's evidence. `commit` must have the tree that was checked. */
export function statusOfRun(run: Run, commit: string, url: string | null): CommitStatus {
  const { holds, facts } = verdictLine(run);
  return { commit, state: holds ? "success" : "failure", description: facts, url };
}

const TEMPLATE_TOO_LONG = "The pull request template is left out, since the evidence would not fit whole beside it.";

interface PullContext extends Pick<Host, "repo" | "github" | "secrets"> {
  config: Config;
  convention: Convention;
  /** Reports a convention that could not be followed. */
  note: (text: string) => void;
}

/** The pull request in the repository's own conventions. */
export async function pullDraft(context: PullContext, unredacted: Run): Promise<PullRequestDraft> {
  const { repo, secrets, config, note } = context;
  const paths = (await changesBetween(repo.git, unredacted.base_commit, headOf(unredacted))).map(({ path }) => path);
  const type = changeTypeOf(unredacted, paths);
  const template = await templateAt(context, unredacted.config_commit, type, config);
  if (template && "problem" in template) note(template.problem);

  const run = secrets.redactAll(unredacted);
  let body = pullRequestBody(run);
  if (template && "text" in template) {
    const filled = (await import("./fill-template.js")).withTemplate(template.text, run, type, body);
    if (filled === null) note(TEMPLATE_TOO_LONG);
    body = filled ?? body;
  }
  const title = titleOf(run, paths, context.convention);
  return { head: run.branch, base: run.base_branch, title, body, isDraft: config.pull_request.draft };
}

/** An error handler that passes GitHub's refusals to `note`. It rethrows the rest, so that an outage is retried. */
export function noteRefusal(note: PullContext["note"]): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    note(error.message);
  };
}

/** Labels the pull request, and requests its reviewers. */
export async function announce(github: GitHub, url: string, { config, note }: Pick<PullContext, "config" | "note">) {
  const { labels, reviewers } = config.pull_request;
  const number = pullAt(url)?.number;
  if (number === undefined) return;
  if (labels.length > 0) await github.addLabels(number, labels).catch(noteRefusal(note));
  // One request each, since GitHub refuses a whole list if one name in it is invalid.
  for (const reviewer of reviewers) await github.requestReview(number, reviewer).catch(noteRefusal(note));
}

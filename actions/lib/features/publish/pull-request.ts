import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { Branches } from "../../git/branches.js";
import { changesBetween } from "../../git/commits.js";
import { evidenceHeadline } from "../../report/evidence.js";
import { pullRequestBody } from "../../report/pull-request.js";
import { warningsAbout } from "../../report/warnings.js";
import { counted } from "../../report/wording.js";
import { pullFromUrl } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { CommitStatus, PullRequestDraft } from "../../trackers/github/pull-request.js";
import { titleOf } from "./commit-message.js";
import { templateAt } from "./find-template.js";
import { changeTypeOf, type Convention } from "./subject.js";

/** The commit status that sums up the run's evidence. `commit` must have the tree that was checked. */
export function statusOfRun(run: Run, commit: string, url: string | null): CommitStatus {
  const { holds, facts } = evidenceHeadline(run);
  const count = warningsAbout(run).length;
  const description = count > 0 ? `${counted(count, "warning")} · ${facts}` : facts;
  return { commit, state: holds ? "success" : "failure", description, url };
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
    const filled = (await import("./fill-template.js")).withTemplate(template.text, run, type);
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
export async function labelAndRequestReviews(
  github: GitHub,
  url: string,
  { config, note }: Pick<PullContext, "config" | "note">,
) {
  const { labels, reviewers } = config.pull_request;
  const number = pullFromUrl(url)?.number;
  if (number === undefined) return;
  if (labels.length > 0) await github.addLabels(number, labels).catch(noteRefusal(note));
  // One request each, since GitHub refuses a whole list if one name in it is invalid.
  for (const reviewer of reviewers) await github.requestReview(number, reviewer).catch(noteRefusal(note));
}

/** The branch's tip. Throws if replacing the tip with `next` could remove a person's commit from the branch. */
export async function requireOwnTip(branches: Branches, run: Run, next?: string): Promise<string | null> {
  const tip = await branches.peek(run.branch);
  const isStacked = (commit?: string) => run.follow.stacked_commits.some((stacked) => stacked === commit);
  if (tip === null || (run.published_commits.includes(tip) && (!isStacked(tip) || isStacked(next)))) return tip;
  const advice = "Rename or delete that branch, then start the run again.";
  throw new Failure(
    "branch_taken",
    `${run.branch} holds commits that are not in this run's record, and Harness never overwrites those. ${advice}`,
  );
}

/** Pushes the branch apart from the state. The lease cannot guard this push, so it is conditional on the old tip. */
export async function pushPullBranch(branches: Branches, run: Run, commit: string): Promise<void> {
  const result = await branches.move([
    { branch: run.branch, from: await requireOwnTip(branches, run, commit), to: commit },
  ]);
  if (result.outcome === "moved" || (await branches.peek(run.branch)) === commit) return;
  await requireOwnTip(branches, run, commit);
  throw new Failure("network", `Could not push ${run.branch}.\n\n${result.detail}`);
}

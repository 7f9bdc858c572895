import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import { verdictLine } from "../../report/evidence.js";
import { pullRequestBody } from "../../report/pull-request.js";
import { pullAt } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { headOf, setNotice } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { Job } from "../../runtime/run-writer.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { CommitStatus } from "../../trackers/github/pull-request.js";
import type { PullRequestDraft } from "../../trackers/tracker.js";
import { conventionOf } from "./convention.js";
import { templateAt } from "./find-template.js";
import { changeTypeOf, titleOf, type Convention } from "./subject.js";

/** Puts a notice in the log, in what the job shows next and in its next write; or takes back one that no longer holds. */
export function disclose(job: Job, notice: string, holds = true): void {
  if (job.run.notices.includes(notice) === holds) return;
  if (holds) job.host.log.warn(`${job.run.issue_id}: ${notice}`);
  setNotice(job.run, notice, holds);
  job.claim.defer((run) => setNotice(run, notice, holds));
}

const NO_STATUS =
  "The commit status `harness` could not be set. Give the workflow `statuses: write`, " +
  "or set pull_request.status to false.";

/** Sets the commit status `harness`. A token that may not is no reason to stop. */
export async function setStatus(job: Job, status: CommitStatus): Promise<void> {
  const { github, secrets } = job.host;
  if (!job.config.pull_request.status) return disclose(job, NO_STATUS, false);
  try {
    await github?.setStatus({ ...status, description: secrets.redact(status.description) });
    disclose(job, NO_STATUS, false);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    job.host.log.info(error.message);
    disclose(job, NO_STATUS);
  }
}

/** What the run's evidence says, for the commit whose tree it is about. */
export function verdictOn(run: Run, commit: string, url: string | null): CommitStatus {
  const { holds, facts } = verdictLine(run);
  return { commit, state: holds ? "success" : "failure", description: facts, url };
}

const NO_ROOM = "The pull request template is left out, since the evidence would not fit whole beside it.";

export interface Desk extends Pick<Host, "git" | "github" | "secrets"> {
  config: Config;
  convention: Convention;
  /** Tells of a house rule that could not be kept. */
  note: (text: string) => void;
}

/** The pull request as the house wants it. */
export async function pullDraft(desk: Desk, unredacted: Run): Promise<PullRequestDraft> {
  const { git, secrets, config, note } = desk;
  const paths = (await changesBetween(git, unredacted.base_commit, headOf(unredacted))).map(({ path }) => path);
  const type = changeTypeOf(unredacted, paths);
  const template = await templateAt(desk, unredacted.config_commit, type, config);
  if (template && "problem" in template) note(template.problem);

  const run = secrets.redactAll(unredacted);
  let body = pullRequestBody(run);
  if (template && "text" in template) {
    const filled = (await import("./fill-template.js")).withTemplate(template.text, run, type, body);
    if (filled === null) note(NO_ROOM);
    body = filled ?? body;
  }
  const title = titleOf(run, paths, desk.convention);
  return { head: run.branch, base: run.base_branch, title, body, isDraft: config.pull_request.draft };
}

/** What GitHub refuses is noted, and stops nothing else. An outage is thrown on, for another attempt. */
export function noteRefusal(note: Desk["note"]): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    note(error.message);
  };
}

/** Labels it, and asks for its reviews. */
export async function announce(github: GitHub, url: string, { config, note }: Pick<Desk, "config" | "note">) {
  const { labels, reviewers } = config.pull_request;
  const number = pullAt(url)?.number;
  if (number === undefined) return;
  if (labels.length > 0) await github.addLabels(number, labels).catch(noteRefusal(note));
  // GitHub refuses a whole list for one name in it.
  for (const reviewer of reviewers) await github.requestReview(number, reviewer).catch(noteRefusal(note));
}

/** Opens the pull request of the branch just pushed, and puts the verdict on `head`. A local issue has no URL. */
export async function openPull(job: Job, head: string): Promise<{ pull: PullRequestDraft; url: string | null }> {
  const { git, github, secrets } = job.host;
  const note = (text: string) => disclose(job, text);
  const desk = { git, github, secrets, config: job.config, convention: await conventionOf(job), note };
  const pull = await pullDraft(desk, job.run);
  if (github === null) return { pull, url: null };

  await job.claim.confirmIfLapsed();
  const url = await github.publish(pull);
  await setStatus(job, verdictOn(job.run, head, url));
  await announce(github, url, desk);
  return { pull, url };
}

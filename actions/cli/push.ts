import { Failure } from "../lib/base/failure.js";
import type { Config } from "../lib/config/schema.js";
import { conventionAt } from "../lib/features/publish/convention.js";
import {
  labelAndRequestReviews,
  noteRefusal,
  pullDraft,
  pushPullBranch,
  statusOfRun,
} from "../lib/features/publish/pull-request.js";
import { requireRun } from "../lib/features/queue/requests.js";
import { RemoteBranches } from "../lib/git/remote-branches.js";
import { isLocal } from "../lib/run/names.js";
import type { Run } from "../lib/run/schema.js";
import type { Host } from "../lib/runtime/host.js";
import { remoteUrlOf, type UserCheckout } from "../lib/runtime/terminal/checkout.js";
import type { GitHub } from "../lib/trackers/github/github.js";
import type { Sources } from "./sources.js";

/** The remote that `--push` pushes to. Throws when there is none. */
export async function pushTarget(checkout: UserCheckout, sources: Sources): Promise<RemoteBranches> {
  const { local, settings } = sources;
  const { remote } = settings.config.git;
  const remoteHost = await sources.github();
  const url = await remoteUrlOf(checkout, remote);
  const branches = remoteHost
    ? remoteHost.repo.branches.from(local.repo.git)
    : url && new RemoteBranches(local.repo.git, { url, token: null });
  if (!branches) throw new Failure("config", `--push needs the remote "${remote}". Add it, or set git.remote.`);
  return branches;
}

async function openPull(local: Host, github: GitHub, config: Config, run: Run, head: string): Promise<string> {
  const { repo, secrets, log } = local;
  const note = (text: string) => log.warn(`${run.issue_id}: ${text}`);
  const convention = await conventionAt(local, run.base_commit, config);
  const context = { repo, secrets, github, config, note, convention };
  const url = await github.publish(await pullDraft(context, run));
  if (config.pull_request.status) await github.setStatus(statusOfRun(run, head, url)).catch(noteRefusal(note));
  await labelAndRequestReviews(github, url, context);
  return url;
}

/** Returns the step that `--push` adds: it publishes a local run that has succeeded, now or earlier. */
export async function publisher(checkout: UserCheckout, sources: Sources): Promise<(run: Run) => Promise<Run>> {
  const { local } = sources;
  const branches = await pushTarget(checkout, sources);
  const remoteHost = await sources.github();

  return async (run) => {
    const commit = run.published_commits.at(-1);
    // With a repository on GitHub, only a local issue's run has not published there itself.
    if ((remoteHost !== null && !isLocal(run)) || run.status !== "succeeded" || commit === undefined) return run;
    await pushPullBranch(branches, run, commit);
    local.log.info(`${run.issue_id}: pushed ${run.branch}`);
    if (remoteHost === null || run.pr_url !== null) return run;
    const prUrl = await openPull(local, remoteHost.github, sources.settings.config, run, commit);
    return local.store.write(`${run.issue_id}: publish`, async (draft) => {
      const published = { ...(await requireRun(draft, run.issue_id)), pr_url: prUrl };
      draft.putRun(published);
      return published;
    });
  };
}

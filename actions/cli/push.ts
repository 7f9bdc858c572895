import { RemoteBranches } from "../lib/git/remote-branches.js";
import { Failure } from "../lib/run/failure.js";
import type { Run } from "../lib/run/schema.js";
import { stored } from "../lib/stages/lifecycle/admit.js";
import { pushPullBranch } from "../lib/stages/publish/pull-branch.js";
import { draftOf } from "../lib/stages/reconcile.js";
import { remoteUrlOf, type Checkout } from "./checkout.js";
import type { Sources } from "./sources.js";

/** Where `--push` pushes. Throws when there is nowhere. */
export async function pushTarget(checkout: Checkout, sources: Sources): Promise<RemoteBranches> {
  const { local, settings } = sources;
  const { remote } = settings.config.git;
  const hub = await sources.github();
  const url = await remoteUrlOf(checkout, remote);
  const branches = hub ? hub.branches.from(local.git) : url && new RemoteBranches(local.git, { url, token: null });
  if (!branches) throw new Failure("config", `--push needs the remote "${remote}". Add it, or set git.remote.`);
  return branches;
}

/** Makes what `--push` does to a local run that has succeeded, now or earlier. */
export async function publisher(checkout: Checkout, sources: Sources): Promise<(run: Run) => Promise<Run>> {
  const { local } = sources;
  const branches = await pushTarget(checkout, sources);
  const hub = await sources.github();

  return async (run) => {
    const commit = run.published_commits.at(-1);
    if (run.issue_number !== null || run.status !== "succeeded" || commit === undefined) return run;
    await pushPullBranch(branches, run, commit);
    local.log.info(`${run.issue_id}: pushed ${run.branch}`);
    if (hub === null || run.pr_url !== null) return run;
    const prUrl = await hub.github.publish(draftOf(local, run));
    return local.store.write(`${run.issue_id}: publish`, async (draft) => {
      const published = { ...(await stored(draft, run.issue_id)), pr_url: prUrl };
      draft.putRun(published);
      return published;
    });
  };
}

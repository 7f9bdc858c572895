import { noteEdit } from "../features/follow-up/edits.js";
import { fitsBase, requireGreen, requireReviewed, type FinalCheckParts } from "../features/publish/final-checks.js";
import { tieWorkTo } from "../features/publish/published-work.js";
import { Publisher, type PublishParts } from "../features/publish/publisher.js";
import {
  labelAndRequestReviews,
  pushPullBranch,
  requireOwnTip,
  statusOfRun,
} from "../features/publish/pull-request.js";
import type { CommitKind } from "../features/publish/commit-message.js";
import { deliverReport } from "../features/research/deliver.js";
import { applyChanges, changesBetween } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { typeOf } from "../run/analysis.js";
import { keptReportPath, workBranch } from "../run/names.js";
import { cancel, headOf, succeed } from "../run/transitions.js";
import type { Host } from "../runtime/host.js";
import { whyWithdrawn, type TrackerHost } from "../runtime/trackers.js";
import type { PullRequestDraft } from "../trackers/github/pull-request.js";
import { isDependency, isManifest } from "../workspace/path-kinds.js";

interface ReconcileParts extends PublishParts, FinalCheckParts, TrackerHost, Pick<Host, "log"> {}

/** The reconcile stage: it publishes exactly the tree that passed the checks and the last review. */
export async function reconcile(parts: ReconcileParts): Promise<void> {
  const { config, writer } = parts;
  requireReviewed(writer.run);
  const withdrawn = await whyWithdrawn(parts, config, writer.run);
  if (withdrawn !== null) return writer.release("cancel", (run) => cancel(run, withdrawn, new Date()));
  await noteEdit(parts);
  if (typeOf(writer.run) === "RESEARCH") return deliverReport(parts);

  await requireGreen(parts);
  if (!(await fitsBase(parts))) return;

  const publisher = new Publisher(parts);
  const commits = await makeCommits(parts, publisher);
  const [head] = commits;
  await pushBranch(parts, commits);
  const pull = await publisher.pullRequest();
  const url = await openPull(parts, publisher, pull, head);
  await writer.release(
    "succeed",
    (run) => succeed(run, url, new Date()),
    (run, draft) => {
      draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (url === null) draft.putText(keptReportPath(run.issue_id), `# ${pull.title}\n\n${pull.body}\n`);
    },
  );
}

/** Puts the reviewed tree on the base: source first, and generated files in a second commit. Returns the last first. */
async function makeCommits(
  { repo: { git }, config, writer: { run } }: ReconcileParts,
  publisher: Publisher,
): Promise<[string, ...string[]]> {
  const head = headOf(run);
  const commit = (tree: string, parent: string, kind: CommitKind) =>
    publisher.commit({ tree, parents: [parent], kind });
  const generated = pathMatcher(config.git.two_commit_pr ? config.git.two_commit_exclude : []);
  const changes = await changesBetween(git, run.base_commit, head);
  // A manifest goes with its lock file, or the first commit could not be installed.
  const locked = changes
    .filter(({ path }) => generated(path) && isDependency(path))
    .map(({ path }) => path.replace(/(^|(?<=\/))(vendor\/.*|[^/]*)$/, ""));
  const isLocked = (path: string) => isManifest(path) && locked.some((folder) => path.startsWith(folder));
  const source = changes.filter(({ path }) => !generated(path) && !isLocked(path));
  if (source.length === 0 || source.length === changes.length) return [await commit(head, run.base_commit, "first")];
  const first = await commit(await applyChanges(git, run.base_commit, source), run.base_commit, "first");
  return [await commit(head, first, "generated"), first];
}

/** The branch moves in the same push as the state, unless a publishing token has to push it. */
async function pushBranch({ repo, writer }: ReconcileParts, commits: [string, ...string[]]): Promise<void> {
  const [commit] = commits;
  const separate = await repo.publishing();
  await writer.save("publish", async (run, draft) => {
    run.published_commits = [...run.published_commits.filter((other) => other !== commit), commit];
    await tieWorkTo(commits, run, repo);
    // The tip is read again on each retry of this save, in case a person has just pushed to the branch.
    if (!separate) draft.moveBranch({ branch: run.branch, from: await requireOwnTip(repo.branches, run), to: commit });
  });
  if (!separate) return;
  await writer.claim.confirmIfLapsed();
  await pushPullBranch(separate, writer.run, commit);
}

/** Opens the pull request, puts the verdict on `head` and returns the URL. A local issue gets none. */
async function openPull(
  { github, config, writer }: ReconcileParts,
  publisher: Publisher,
  pull: PullRequestDraft,
  head: string,
): Promise<string | null> {
  if (github === null) return null;
  await writer.claim.confirmIfLapsed();
  const url = await github.publish(pull);
  await publisher.setStatus(statusOfRun(writer.run, head, url));
  await labelAndRequestReviews(github, url, { config, note: (text) => writer.notice(text) });
  return url;
}

// A run that starts over after a failure gets the failed run's work, and is told why it failed.
import { bulkKindOf } from "../agent/code/bulk.js";
import { patchesOf } from "../agent/code/patches.js";
import { quote } from "../agent/prompt-text.js";
import { joinSections } from "../agent/roles/sections.js";
import { unlessRefused } from "../base/failure.js";
import { clip } from "../base/text.js";
import { diffText, replay } from "../git/commits.js";
import { diagnosisOf } from "../run/diagnosis.js";
import type { Role } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import { readyTasks } from "../run/tasks.js";
import type { Repository } from "../runtime/host.js";
import { keptCommits, type RunWriter } from "../runtime/run-writer.js";

const LONGEST_WHY = 6000;
const LONGEST_PATCH = 12_000;

/** What a new run keeps of the failed run that it replaces. */
export function earlierOf(failed: Run): Run["earlier"] {
  // It failed before it had a plan, so the work branch still holds the work of the run before it.
  if (failed.plan === null) return failed.earlier;
  const why = clip([...diagnosisOf(failed), failed.error].join("\n"), LONGEST_WHY);
  return { why, base_commit: failed.base_commit, commits: keptCommits(failed), patch: "" };
}

/** Stores the earlier work as a patch for the agents to read. Returns it as a commit on the base, if it still fits. */
export async function recoverEarlierWork({ git, branches }: Repository, writer: RunWriter): Promise<string | null> {
  const { earlier, base_commit: base } = writer.run;
  const [first, ...drafts] = earlier?.commits ?? [];
  if (!earlier || first === undefined) return null;
  try {
    for (const commit of earlier.commits) await branches.need(commit, earlier.base_commit);
    let work = first;
    for (const draft of drafts) work = (await replay(git, `${draft}^`, draft, work)) ?? work;
    const patches = patchesOf(await diffText(git, earlier.base_commit, work));
    const patch = patches.map(({ path, text }) => (bulkKindOf(path) ? `(${path} changed too.)\n` : text)).join("");
    writer.set({ earlier: { ...earlier, patch: clip(patch, LONGEST_PATCH) } });
    return await replay(git, earlier.base_commit, work, base);
  } catch (error) {
    // The work branch may have been deleted since. The reason for the failure is still worth having.
    return unlessRefused(error);
  }
}

export function startFromEarlierWork(run: Run, work: string): void {
  const [first] = readyTasks(run);
  if (!first) return;
  first.draft_commit = work;
  first.rejection = "The tree holds the work of the earlier run, which failed. Keep what is right, and undo the rest.";
}

/** Those who judge the work are not told, so that they judge it afresh. */
export function earlierWorkSection({ earlier, published_commits }: Run, role: Role): string {
  if (!earlier || role === "reviewer" || role === "arbiter" || published_commits.length > 0) return "";
  return joinSections([
    quote("An earlier run on this issue failed. This is why", [earlier.why]),
    quote("That run's work", [{ exact: earlier.patch }]),
  ]);
}

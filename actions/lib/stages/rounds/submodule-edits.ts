import { someOf } from "../../base/text.js";
import type { Worktree } from "../../workspace/workspaces.js";
import type { Job } from "../job/job.js";

/**
 * Sends back a round that edited a submodule. A build may write there too, so a file is objected to only once a job,
 * and a new one only if the agent wrote it with a file tool. The log names them all.
 */
export async function withSubmoduleObjection<Work extends { objection: string | null }>(
  job: Job,
  worktree: Worktree,
  written: string[],
  work: Work,
): Promise<Work> {
  const { changed, added } = await worktree.submoduleEdits();
  if (changed.length + added.length === 0) return work;
  const leftOut = (paths: string[]) =>
    job.host.secrets.redact(`Harness left out ${someOf(paths)}. A submodule's files belong to another repository.`);
  job.host.log.warn(`${job.run.issue_id}: ${leftOut([...changed, ...added])}`);

  const objected = await job.once("submodule edits", () => Promise.resolve(new Set<string>()));
  const edits = [...changed, ...added.filter((path) => written.includes(path))].filter((path) => !objected.has(path));
  if (edits.length === 0) return work;
  for (const path of edits) objected.add(path);
  const objection = `${leftOut(edits)} Make the change outside it, or report that the task cannot be done here.`;
  return { ...work, objection: [work.objection, objection].filter(Boolean).join("\n") };
}

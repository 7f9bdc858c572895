import { changesBetween } from "../../git/commits.js";
import type { Run } from "../../run/schema.js";
import { recordPublishedWork } from "../../run/work.js";
import type { Repository } from "../../runtime/host.js";

/**
 * Ties the run's work to the commits that publish it. The tasks' own commits cannot stand in the report, since they go
 * with the work branch.
 */
export async function tieWorkTo(commits: string[], run: Run, repo: Repository) {
  const commitOf = new Map<string, string>();
  for (const commit of commits)
    for (const { path } of await changesBetween(repo.git, `${commit}^`, commit)) commitOf.set(path, commit);
  recordPublishedWork(run, commitOf);
  run.repo_url = repo.url;
}

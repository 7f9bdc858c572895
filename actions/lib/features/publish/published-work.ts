import { changesBetween } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import { recordPublishedWork, workToPublish, type PublishedFile } from "../../run/work.js";
import type { Repository } from "../../runtime/host.js";

/** Each costs a process. */
const MOST_BLAMED = 100;

/** Empty when git cannot tell, as for a submodule. The report then names the file alone. */
async function passagesIn(git: Git, run: Run, path: string): Promise<PublishedFile["passages"]> {
  const options = ["--incremental", "--no-textconv", "--no-ignore-revs-file"];
  const { code, stdout } = await git.attempt(["blame", ...options, `${run.base_commit}..${headOf(run)}`, "--", path]);
  const entries = code === 0 ? [...stdout.toString().matchAll(/^([\da-f]{40,64}) \d+ (\d+) (\d+)$/gm)] : [];
  return entries.map(([, commit = "", first, count]) => ({
    commit,
    first: Number(first),
    last: Number(first) + Number(count) - 1,
  }));
}

/**
 * Ties the run's work to the commits that publish it. The tasks' own commits cannot stand in the report, since they go
 * with the work branch. But that branch's head has the published files, so its history says who wrote each line.
 */
export async function tieWorkTo(commits: string[], run: Run, { git, url }: Pick<Repository, "git" | "url">) {
  const paths = new Set(workToPublish(run).flatMap(({ files }) => files.map(({ path }) => path)));
  const published = new Map<string, PublishedFile>();
  for (const commit of commits.toReversed()) {
    for (const { path, kind } of await changesBetween(git, `${commit}^`, commit)) {
      if (!paths.has(path)) continue;
      const isBlamed = kind !== "deleted" && published.size < MOST_BLAMED;
      published.set(path, { commit, passages: isBlamed ? await passagesIn(git, run, path) : [] });
    }
  }
  recordPublishedWork(run, published);
  run.repo_url = url;
}

import type { Host } from "../../runtime/host.js";
import { runPath } from "../../state/documents.js";

/**
 * `--local` leaves GitHub issues' runs in the checkout. Once the repository has those of `ids`, the copies would be
 * listed and counted twice, and nothing would ever move them. The daemon's rows stay.
 */
export async function dropCopies({ store }: Host, ids: string[]): Promise<void> {
  const moved = new Set(ids);
  const isCopy = (path: string) => moved.has(path.replace(/^.*\/|\.json$/gs, ""));
  await store.write("Drop the runs that are now on GitHub", async (draft) => {
    const { view, queue } = draft;
    const current = (await view.allRuns()).map(({ issue_id }) => runPath(issue_id));
    const copies = [...current, ...(await view.filesUnder("archive")).keys()].filter(isCopy);
    if (copies.length === 0) return;
    for (const path of copies) draft.remove(path);
    queue.runs = queue.runs.filter(({ issue_id }) => !moved.has(issue_id));
    draft.putQueue();
  });
}

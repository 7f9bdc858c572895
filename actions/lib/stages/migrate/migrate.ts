import { Failure } from "../../base/failure.js";
import { valueAt } from "../../config/tree.js";
import type { IssueText } from "../../features/queue/requests.js";
import type { Row } from "../../legacy/rows.js";
import type { Host } from "../../runtime/host.js";
import { usableSettings } from "../../runtime/settings.js";
import { StateDraft } from "../../state/draft.js";
import { importRows, type Imported } from "./import-rows.js";

/** A state branch, and the rows that belong on it. */
export interface Destination {
  host: Host;
  rows: Row[];
  issues: IssueText[];
}

/** A local issue is its author's own, so nothing of it is pushed. */
export const isLocal = ({ run, data }: Row) =>
  run ? run.number === null : /^local-/i.test(String(valueAt(data, ["issue_id"])));

/** GH-7 of another repository must not stand in for this one's. `names` are this repository's, the current one first. */
export function forRepository(rows: Row[], names: string[]): Row[] {
  const isForeign = ({ run }: Row) =>
    run?.repo && !names.some((name) => name.toLowerCase() === run.repo?.toLowerCase());
  const other = rows.find(isForeign)?.run?.repo;
  if (other && rows.every((row) => !row.run?.repo || isForeign(row))) {
    throw new Failure(
      "config",
      `These runs belong to ${other}, and this checkout's repository is ${names[0]}. Migrate in a checkout of ` +
        `${other} or, if the repository was renamed, pass --renamed-from ${other}.`,
    );
  }
  return rows.map((row) => (isForeign(row) ? { ...row, run: null, reason: `It belongs to ${row.run?.repo}.` } : row));
}

/** One commit, or none when the branch has it all. A dry run makes the same draft, and drops it. */
export async function migrateTo({ host, rows, issues }: Destination, { dryRun = false }): Promise<Imported> {
  const { commit } = (await usableSettings(host)).settings;
  const pins = { config_commit: commit, base_branch: await host.defaultBranch(), base_commit: commit };
  const batch = { rows, pins, issues: new Map(issues.map((issue) => [issue.id, issue])) };
  const change = (draft: StateDraft) => importRows(draft, batch, new Date());
  if (!dryRun) return host.store.write("Import the earlier daemon's state", change);
  const view = await host.store.read();
  return change(new StateDraft(view, await view.queue(), host.secrets));
}

import { join } from "node:path";
import type { Config } from "../../config/schema.js";
import { readText } from "../../memory/local-files.js";
import { memoryFile } from "../../memory/packed.js";
import { indexPath, snapshotPath } from "../../memory/paths.js";
import { restore } from "../../memory/restore.js";
import type { Run } from "../../run/schema.js";
import type { StateView } from "../../state/view.js";
import type { Host } from "../host/host.js";
import { readJournal } from "./journals.js";

export function localSnapshot({ home }: Host, id: string): string | null {
  return home ? join(home.own, snapshotPath(id)) : null;
}

/** Reads the three tiers, and restores the run's memory from them. It writes nothing. */
export async function recover(host: Host, config: Config, view: StateView, run: Run) {
  const id = run.issue_id;
  const file = localSnapshot(host, id);
  const [local, kept, index, { held, problems }] = await Promise.all([
    // A file that cannot be read counts as a damaged one.
    file && readText(file).catch(() => ""),
    view.file(snapshotPath(id)),
    memoryFile(view, id, indexPath(id)),
    readJournal(host, config, view, id),
  ]);
  const snapshots = [local, kept].filter((copy) => copy !== null).map(String);
  const journal = held.map(({ record }) => record);
  const restored = restore(run, { snapshots, index: index && index.toString(), journal }, new Date());
  restored.warnings.unshift(...problems);
  return { restored, held, snapshots };
}

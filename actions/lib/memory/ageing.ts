import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import type { StateDraft } from "../state/draft.js";
import { readTexts, writeText } from "./local-files.js";
import { OLD_SNAPSHOTS, SNAPSHOTS } from "./paths.js";
import { ageOf, FRESH_MS, KEPT_MS, parseSnapshot } from "./snapshot.js";

/** What to write, or with null to delete, by path. */
function agedOut(files: Iterable<[string, string]>, now: Date): Map<string, string | null> {
  const changes = new Map<string, string | null>();
  for (const [path, text] of files) {
    const snapshot = parseSnapshot(text);
    const age = snapshot ? ageOf(snapshot, now) : Infinity;
    if (age >= KEPT_MS) {
      changes.set(path, null);
    } else if (age >= FRESH_MS && path.startsWith(`${SNAPSHOTS}/`)) {
      changes.set(OLD_SNAPSHOTS + path.slice(SNAPSHOTS.length), text);
      changes.set(path, null);
    }
  }
  return changes;
}

/** The archive comes first, so that a snapshot which takes an expired one's place is not deleted with it. */
const FOLDERS = [OLD_SNAPSHOTS, SNAPSHOTS];

/** Archives the snapshots on the state branch at 30 days, and deletes them at 90. */
export async function ageSnapshots(draft: StateDraft, now: Date): Promise<void> {
  const files: [string, string][] = [];
  for (const folder of FOLDERS)
    for (const [path, bytes] of await draft.view.filesUnder(folder)) files.push([path, bytes.toString()]);
  for (const [path, text] of agedOut(files, now)) {
    if (text === null) draft.remove(path);
    else draft.putText(path, text);
  }
}

export async function ageLocalSnapshots(dir: string, now: Date): Promise<void> {
  const files: [string, string][] = [];
  for (const folder of FOLDERS)
    for (const [path, text] of await readTexts(join(dir, folder), ".md")) files.push([relative(dir, path), text]);
  for (const [path, text] of agedOut(files, now))
    await (text === null ? rm(join(dir, path), { force: true }) : writeText(join(dir, path), text));
}

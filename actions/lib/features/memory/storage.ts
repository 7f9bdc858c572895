import { readdir, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { z } from "zod";
import { readText, unlessMissing, writeText } from "../../base/text-files.js";
import type { StateDraft } from "../../state/draft.js";
import type { StateView } from "../../state/view.js";
import { folderOf, OLD_SNAPSHOTS, PACKED, packPath, parsed, RUNS, SNAPSHOTS } from "./record.js";
import { ageOf, FRESH_MS, KEPT_MS, parseSnapshot } from "./snapshot.js";

/** The texts of the files with that ending, at any depth, by path. */
async function readTexts(folder: string, ending: string): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const entry of (await unlessMissing(readdir(folder, { recursive: true, withFileTypes: true }))) ?? []) {
    const path = join(entry.parentPath, entry.name);
    const text = entry.isFile() && path.endsWith(ending) ? await readText(path) : null;
    if (text !== null) texts.set(path, text);
  }
  return texts;
}

/** The documents of an issue's memory folder, by their paths in it. */
const packSchema = z.record(z.string(), z.unknown());

async function packedFiles(view: StateView, id: string): Promise<[string, Buffer][]> {
  const pack = parsed(await view.file(packPath(id)), packSchema) ?? {};
  return Object.entries(pack).map(([name, value]) => [
    `${folderOf(id)}/${name}`,
    Buffer.from(`${JSON.stringify(value, null, 2)}\n`),
  ]);
}

/** A file of an issue's memory folder, packed or not. */
export async function memoryFile(view: StateView, id: string, path: string): Promise<Buffer | null> {
  return (await view.file(path)) ?? new Map(await packedFiles(view, id)).get(path) ?? null;
}

/** The files in an issue's memory folder, or in a `folder` inside it, packed or not. */
export async function memoryFiles(view: StateView, id: string, folder = folderOf(id)): Promise<Map<string, Buffer>> {
  const packed = (await packedFiles(view, id)).filter(([path]) => path.startsWith(`${folder}/`));
  return new Map([...packed, ...(await view.filesUnder(folder))]);
}

/**
 * Packs an issue's memory folder into one file, unless a file in it is damaged. A git server reads every folder of a
 * branch on each push, so three folders for each past run would slow every write.
 */
export async function packMemory(draft: StateDraft, id: string): Promise<void> {
  const earlier = await draft.view.file(packPath(id));
  if (earlier && !parsed(earlier, packSchema)) return;
  const files = [...(await memoryFiles(draft.view, id))];
  const entries = files.map(([path, bytes]) => [path.slice(folderOf(id).length + 1), parsed(bytes, packSchema)]);
  if (entries.length === 0 || entries.some(([, value]) => !value)) return;
  draft.putDocument(packPath(id), Object.fromEntries(entries));
  draft.remove(folderOf(id));
}

/** Call this before removing a file from an issue's memory folder, or the packed copy would still be read. */
export async function unpackMemory(draft: StateDraft, id: string): Promise<void> {
  const packed = await packedFiles(draft.view, id);
  for (const [path, bytes] of packed) if (!(await draft.view.file(path))) draft.putText(path, bytes.toString());
  if (packed.length > 0) draft.remove(packPath(id));
}

/** The issues whose memory is on the state branch, or whose run has receipts for it. */
export async function issuesRemembered(view: StateView): Promise<string[]> {
  const moved = (await view.allRuns()).filter(({ receipts }) => Object.keys(receipts).length > 0);
  const ids = new Set(moved.map(({ issue_id }) => issue_id));
  for (const folder of [RUNS, PACKED])
    for (const shard of await view.list(folder))
      for (const name of await view.list(`${folder}/${shard}`))
        ids.add(folder === PACKED ? name.replace(/\.json$/, "") : name);
  return [...ids];
}

/** The changes that ageing requires, by path: the text to write, or null to delete the file. */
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

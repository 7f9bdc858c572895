import { z } from "zod";
import type { StateDraft } from "../state/draft.js";
import type { StateView } from "../state/view.js";
import { folderOf, PACKED, packPath, RUNS } from "./paths.js";
import { parsed } from "./record.js";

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
 * Turns an issue's memory folder into one file, unless something there is damaged. A git server reads every folder of a
 * branch on each push to it, so three for each past run would slow every write.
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

/** Comes first in a write that removes a file from an issue's memory folder, since the pack's copy would show through. */
export async function unpackMemory(draft: StateDraft, id: string): Promise<void> {
  const packed = await packedFiles(draft.view, id);
  for (const [path, bytes] of packed) if (!(await draft.view.file(path))) draft.putText(path, bytes.toString());
  if (packed.length > 0) draft.remove(packPath(id));
}

/** The issues whose memory is on the state branch. */
export async function issuesRemembered(view: StateView): Promise<string[]> {
  const ids = new Set<string>();
  for (const folder of [RUNS, PACKED])
    for (const shard of await view.list(folder))
      for (const name of await view.list(`${folder}/${shard}`))
        ids.add(folder === PACKED ? name.replace(/\.json$/, "") : name);
  return [...ids];
}

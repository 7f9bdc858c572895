import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { Host, Machine } from "../../runtime/host.js";
import type { StateStore } from "../../state/store.js";
import type { StateView } from "../../state/view.js";
import {
  commentJournal,
  digestOf,
  folderJournal,
  matchesReceipt,
  receiptsOn,
  recordPath,
  recordsOn,
  stateJournal,
  type Journal,
} from "./journal-backends.js";
import { keyOf, receiptsPath, UNSENT, unsentPath, type JournalRecord } from "./record.js";
import { unpackMemory } from "./storage.js";

export type JournalBackend = Config["memory"]["journal"];

type JournalHost = Pick<Host, "machine" | "store" | "tracker">;

function journalFolderOn({ home, env }: Machine, { memory: { folder } }: Config): string | null {
  if (home && folder?.startsWith("~/")) return join(homedir(), folder.slice(1));
  if (home) return folder === undefined ? join(home.own, "journal") : resolve(home.checkout, folder);
  return folder !== undefined && isAbsolute(folder) && env.RUNNER_ENVIRONMENT !== "github-hosted" ? folder : null;
}

/** An issue's journal in one backend, or the reason why that backend cannot be used. */
export function journalIn(host: JournalHost, config: Config, backend: JournalBackend, id: string): Journal | string {
  if (backend === "state") return stateJournal(host.store, id);
  if (backend === "folder") {
    const folder = journalFolderOn(host.machine, config);
    if (folder !== null) return folderJournal(folder, id);
    return "On a runner, a folder lasts only if the runner is self-hosted and memory.folder is an absolute path.";
  }
  const discussion = host.tracker.discussion({ issue_id: id, issue_url: null });
  return discussion ? commentJournal(host.tracker, discussion, id) : "A local issue has no comments.";
}

interface StoredRecord {
  record: JournalRecord;
  backend: JournalBackend;
}

/** An issue's records, wherever they are now. The config says only where new ones go. */
export async function readJournal(host: JournalHost, config: Config, view: StateView, id: string) {
  const receipts = await receiptsOn(view, id);
  const held = new Map<string, StoredRecord>();
  const problems: string[] = [];
  for (const backend of new Set(Object.values(receipts).map((receipt) => receipt.in))) {
    const journal = journalIn(host, config, backend, id);
    const records = typeof journal === "string" ? journal : await journal.read().catch(messageOf);
    if (typeof records === "string") {
      problems.push(`The journal in the ${backend} cannot be read. ${records}`);
      continue;
    }
    for (const record of records) {
      const counts =
        receipts[keyOf(record)]?.in === backend && (backend === "folder" || matchesReceipt(receipts, record));
      if (counts) held.set(keyOf(record), { record, backend });
    }
  }
  for (const record of await recordsOn(view, id)) held.set(keyOf(record), { record, backend: "state" });
  const lost = Object.keys(receipts).filter((key) => !held.has(key));
  return { held: [...held.values()], lost, problems };
}

const OUT_OF_REACH =
  "Its run goes on in a workflow, which cannot read a folder on this machine. Move it once the run has succeeded.";

/** Writes the records, and returns those that read back unchanged. */
async function copy(records: JournalRecord[], journal: Journal): Promise<JournalRecord[]> {
  if (records.length === 0) return [];
  await journal.put(records);
  const arrived = new Set((await journal.read()).map(digestOf));
  return records.filter((record) => arrived.has(digestOf(record)));
}

/**
 * Records where the copies are, which makes them the valid ones. Until this write lands the originals are valid, so a
 * crash before or after it loses nothing.
 */
function writeReceipts(
  store: StateStore,
  id: string,
  copied: JournalRecord[],
  to: JournalBackend,
  seen: JournalRecord[],
): Promise<void> {
  return store.write(`${id}: move records to the ${to}`, async (draft) => {
    const receipts = await receiptsOn(draft.view, id);
    if (copied.length > 0) await unpackMemory(draft, id);
    for (const record of copied) {
      if (to === "state") delete receipts[keyOf(record)];
      else {
        receipts[keyOf(record)] = { in: to, sha256: digestOf(record) };
        draft.remove(recordPath(record));
      }
    }
    if (copied.length > 0) draft.putDocument(receiptsPath(id), receipts);
    const known = new Set(seen.map(keyOf));
    const isAllSent = (await recordsOn(draft.view, id)).every((record) => known.has(keyOf(record)));
    if (isAllSent && (await draft.view.file(unsentPath(id)))) draft.remove(unsentPath(id));
  });
}

/** Moves all of an issue's records to one backend. Returns how many moved, and why any others did not. */
export async function moveJournal(host: JournalHost, config: Config, id: string, to: JournalBackend) {
  const target = journalIn(host, config, to, id);
  if (typeof target === "string") return { moved: 0, problems: [target] };
  const view = await host.store.read();
  if (to === "folder" && !isAbsolute(config.memory.folder ?? "")) {
    const run = await view.run(id);
    if (run?.workflow && run.status !== "succeeded") return { moved: 0, problems: [OUT_OF_REACH] };
  }
  const { held, lost, problems } = await readJournal(host, config, view, id);
  const elsewhere = held.filter(({ backend }) => backend !== to);
  const records = elsewhere.map(({ record }) => record).sort((a, b) => a.at.localeCompare(b.at));
  const copied = await copy(records, target);
  await writeReceipts(host.store, id, copied, to, records);

  for (const from of new Set(elsewhere.map(({ backend }) => backend))) {
    const source = journalIn(host, config, from, id);
    if (from !== "state" && typeof source !== "string") await source.remove(copied);
  }
  if (lost.length > 0) problems.push(`These records were not found: ${lost.join(", ")}.`);
  if (copied.length < records.length) problems.push(`Records that are too large for the ${to} stay where they are.`);
  return { moved: copied.length, problems };
}

/**
 * Every record is first committed to the state branch with its run. This moves the records on to the configured
 * backend. If that fails, the next job or sweep tries again.
 */
export async function sendRecords(host: JournalHost & Pick<Host, "log">, config: Config, id: string): Promise<void> {
  const to = config.memory.journal;
  try {
    const target = journalIn(host, config, to, id);
    const records = await recordsOn(await host.store.lastSeen(), id);
    records.sort((a, b) => a.at.localeCompare(b.at));
    const copied = to === "state" || typeof target === "string" ? [] : await copy(records, target);
    await writeReceipts(host.store, id, copied, to, records);
  } catch (error) {
    host.log.warn(
      `${id}: its new records stay on the state branch until the ${to} can be written. ${messageOf(error)}`,
    );
  }
}

export async function sendUnsent(host: JournalHost & Pick<Host, "log">, config: Config): Promise<void> {
  for (const marker of (await (await host.store.lastSeen()).filesUnder(UNSENT)).keys())
    await sendRecords(host, config, marker.slice(marker.lastIndexOf("/") + 1));
}

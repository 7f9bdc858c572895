// Every entry is first committed to the state branch, and is the valid copy for as long as it is there. It leaves in
// the same write that stores its receipt, once the backend has given it back unchanged. So a crash loses nothing.
import { isAbsolute } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import { readText } from "../../base/text-files.js";
import type { Config } from "../../config/schema.js";
import { dropAlerts } from "../../run/metrics.js";
import { externalOf } from "../../run/names.js";
import { runSchema, type Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import { notePosted } from "../../runtime/item-updates.js";
import type { TrackerHost } from "../../runtime/trackers.js";
import { runPath } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";
import { BACKEND_TITLES, openBackend, whyUnfit, type BackendName } from "./backends/all.js";
import type { ItemRun } from "./backends/item.js";
import { digestOf, entryOf, fileText, nameOf, partOf, recordsAmong, traceOf, type Entry } from "./entry.js";
import { readMemory, sentRecords } from "./held.js";
import { entriesOn, pathOf, putReceipts, receiptsOn, type Receipts } from "./on-state.js";
import { UNSENT, unsentPath } from "./record.js";
import { localSnapshot } from "./restore.js";
import { indexOf } from "./run-index.js";
import { parseSnapshot } from "./snapshot.js";
import { unpackMemory } from "./storage.js";

type TransferHost = TrackerHost & Pick<Host, "store" | "log">;

/** The alerts that a backend which works again puts an end to. */
export const OUTAGE_ALERT = /^(its new records stay on the state branch|the journal in [\w ]+ cannot be read)/i;
const TOO_LARGE_ALERT = /^Too large for /;

const itemOf = (id: string, run: Run | null): ItemRun => run ?? { issue_id: id, issue_url: null, outbox: [] };

/** Records are kept for good. The index and the snapshot of an earlier run are not, nor a successful run's snapshot. */
function isObsolete(run: Run | null, key: string): boolean {
  if (run === null || partOf(key) === "record") return false;
  return traceOf(key) !== run.trace_id || (partOf(key) === "snapshot" && run.status === "succeeded");
}

/** On an item in TAPD, the two backends keep all but the index in the same comments. */
function isSamePlace(id: string, key: string, from: BackendName, to: BackendName): boolean {
  const areComments = [from, to].every((name) => name === "tapd" || name === "comments");
  return from === to || (areComments && externalOf(id) === "tapd" && partOf(key) !== "index");
}

/** Writes the entries, and returns those that read back unchanged. */
async function copy(host: TransferHost, config: Config, to: BackendName, item: ItemRun, entries: Entry[]) {
  if (to === "state" || entries.length === 0) return [];
  const backend = await openBackend(host, config, to, item);
  await backend.put(entries);
  const arrived = new Set((await backend.read(entries.map(({ key }) => key))).map(digestOf));
  const copied = entries.filter((entry) => arrived.has(digestOf(entry)));
  const keys = copied.map(({ key }) => key);
  if (to === "tapd" || to === "comments") notePosted(item, keys);
  return copied;
}

async function removeCopies(host: TransferHost, config: Config, item: ItemRun, receipts: Receipts): Promise<void> {
  for (const from of new Set(Object.values(receipts).map((receipt) => receipt.in))) {
    const keys = Object.keys(receipts).filter((key) => receipts[key]!.in === from);
    try {
      await (await openBackend(host, config, from, item)).remove(keys);
    } catch (error) {
      // A backend that is no longer set up would otherwise hold up every later record.
      if (!(error instanceof Failure) || error.code !== "config") throw error;
      host.log.warn(`${item.issue_id}: an old copy of its memory stays in ${BACKEND_TITLES[from]}. ${error.message}`);
    }
  }
}

/** Like a receipt, it needs no lease. */
async function takeBackAlerts(draft: StateDraft, id: string, about: RegExp): Promise<void> {
  if (!(await draft.view.readableRun(id))?.alerts.some((alert) => about.test(alert))) return;
  const run = await draft.document(runPath(id), runSchema);
  if (run && dropAlerts(run, about)) draft.putRun(run);
}

/** Moves what is on the state branch to a backend, and clears away older copies. Returns the keys that did not go. */
async function send(host: TransferHost, config: Config, id: string, to: BackendName): Promise<string[]> {
  const view = await host.store.lastSeen();
  const run = await view.runOrArchived(id);
  const seen = await entriesOn(view, id);
  const entries = seen.filter(({ key }) => !isObsolete(run, key));
  const copied = await copy(host, config, to, itemOf(id, run), entries);

  const isReplaced = (key: string, from: BackendName) =>
    entries.some((entry) => entry.key === key) && !isSamePlace(id, key, from, to);
  const old = Object.entries(await receiptsOn(view, id)).filter(
    ([key, receipt]) => isObsolete(run, key) || isReplaced(key, receipt.in),
  );
  await removeCopies(host, config, itemOf(id, run), Object.fromEntries(old));
  const kept = to === "state" ? [] : entries.filter((entry) => !copied.includes(entry)).map(({ key }) => key);

  await host.store.write(`${id}: move its memory to ${BACKEND_TITLES[to]}`, async (draft) => {
    const receipts = await receiptsOn(draft.view, id);
    const waiting = new Set((await entriesOn(draft.view, id)).map(digestOf));
    // An index or a snapshot that was replaced meanwhile stays for the next time.
    const sent = copied.filter((entry) => waiting.has(digestOf(entry)));
    if (sent.length + old.length > 0) {
      await unpackMemory(draft, id);
      for (const [key, receipt] of old) if (receipts[key]?.in === receipt.in) delete receipts[key];
      for (const entry of sent) {
        if (to !== "state") receipts[entry.key] = { in: to, sha256: digestOf(entry) };
        draft.remove(pathOf(id, entry.key));
      }
      await putReceipts(draft, id, receipts);
    }
    for (const entry of seen) waiting.delete(digestOf(entry));
    if (waiting.size === 0 && (await draft.view.file(unsentPath(id)))) draft.remove(unsentPath(id));
    await takeBackAlerts(draft, id, OUTAGE_ALERT);
    if (kept.length === 0) await takeBackAlerts(draft, id, TOO_LARGE_ALERT);
  });
  return kept;
}

const stayText = (keys: string[], to: BackendName) =>
  `Too large for ${BACKEND_TITLES[to]}, or changed by it, and so kept on the state branch: ${keys.map(nameOf).join(", ")}.`;

/** Sends to the configured backend. False after a fault, when what is left goes with a later save or sweep. */
export async function sendMemory(host: TransferHost, config: Config, id: string): Promise<boolean> {
  const to = whyUnfit(host, config, config.memory.journal, id) === null ? config.memory.journal : "state";
  try {
    const kept = await send(host, config, id, to);
    if (kept.length > 0) host.log.warn(`${id}: ${stayText(kept, to)}`);
    return true;
  } catch (error) {
    const until = `until ${BACKEND_TITLES[to]} can be written`;
    host.log.warn(`${id}: its new records stay on the state branch ${until}. ${messageOf(error)}`);
    return false;
  }
}

/** The sweep's part. A run that is at work sends its own. */
export async function sendUnsent(host: TransferHost, config: Config): Promise<void> {
  const view = await host.store.lastSeen();
  for (const marker of (await view.filesUnder(UNSENT)).keys()) {
    const id = marker.slice(marker.lastIndexOf("/") + 1);
    if (!(await view.readableRun(id))?.lease) await sendMemory(host, config, id);
  }
}

const OUT_OF_REACH =
  "Its run goes on in a workflow, which cannot read a folder on this machine. Move it once the run has succeeded.";

const LOST_FOR_GOOD =
  "The state branch's history has no copy either. Put the text back and move again, or leave it: the index stands in.";

const recoveredText = ({ key }: Entry) => `The ${nameOf(key)} was taken from the state branch's history.`;

/** A local issue's snapshot may be only on this machine, or be newer there. */
async function newerLocalSnapshot({ machine }: TransferHost, id: string, held: Entry[]): Promise<Entry | null> {
  const file = localSnapshot(machine, id);
  const local = entryOf("snapshot", file && (await readText(file)));
  const timeOf = (entry?: Entry) => parseSnapshot(entry?.text ?? "")?.at ?? "";
  return local && timeOf(local) > timeOf(held.find(({ key }) => key === local.key)) ? local : null;
}

function rebuiltIndex(run: Run, held: Entry[]): Entry | null {
  const own = recordsAmong(held).filter(({ trace_id }) => trace_id === run.trace_id);
  return entryOf("index", JSON.stringify(indexOf(run, new Map(own.map((record) => [record.name, record])))));
}

/**
 * Moves all of an issue's memory to one backend, by way of the state branch. Returns how many records moved, and why
 * anything did not.
 */
export async function moveMemoryTo(host: TransferHost, config: Config, id: string, to: BackendName) {
  const unfit = whyUnfit(host, config, to, id);
  if (unfit !== null) return { moved: 0, problems: [unfit] };
  const view = await host.store.read();
  const run = await view.runOrArchived(id);
  if (to === "folder" && !isAbsolute(config.memory.folder ?? "") && run?.workflow && run.status !== "succeeded")
    return { moved: 0, problems: [OUT_OF_REACH] };
  // Find out that a backend is not set up before anything has moved.
  if (to !== "state") await openBackend(host, config, to, itemOf(id, run));

  const receipts = await receiptsOn(view, id);
  const isWanted = (key: string) => !isObsolete(run, key);
  const { held, deleted, ...read } = await readMemory(host, config, view, itemOf(id, run), isWanted);
  const recovered = await sentRecords(view, id, deleted);
  const lost = read.lost.filter((key) => !recovered.some((entry) => entry.key === key));
  const isDeleted = lost.some((key) => partOf(key) === "record" && deleted.includes(key));
  const found = [...read.problems, ...recovered.map(recoveredText), ...(isDeleted ? [LOST_FOR_GOOD] : [])];
  // With the journal whole, a lost index is made again, and a lost snapshot is done without.
  const isWhole = lost.every((key) => partOf(key) !== "record");
  const problems = isWhole ? [] : found;
  if (isWhole) for (const text of found) host.log.warn(`${id}: ${text}`);
  const forgotten = isWhole ? lost.filter((key) => partOf(key) === "snapshot") : [];
  const fetched = [
    ...recovered,
    ...held.filter(({ backend }) => backend !== to && backend !== "state"),
    run && isWhole && lost.includes(`${run.trace_id}/index`) ? rebuiltIndex(run, [...held, ...recovered]) : null,
    to === "state" ? null : await newerLocalSnapshot(host, id, held),
  ].filter((entry) => entry !== null);

  await host.store.write(`${id}: take its memory back`, async (draft) => {
    const current = await receiptsOn(draft.view, id);
    const onState = new Set((await entriesOn(draft.view, id)).map(({ key }) => key));
    const isUnchanged = (key: string) => !onState.has(key) && current[key]?.sha256 === receipts[key]?.sha256;
    for (const entry of fetched)
      if (isWanted(entry.key) && isUnchanged(entry.key)) draft.putText(pathOf(id, entry.key), fileText(entry));
    for (const key of forgotten.filter(isUnchanged)) delete current[key];
    if (forgotten.length > 0) await putReceipts(draft, id, current);
  });

  const kept = await send(host, config, id, to);
  if (kept.length > 0) problems.push(stayText(kept, to));
  const moved = [...recovered, ...held.filter(({ backend }) => backend !== to)].filter(
    ({ key }) => !kept.includes(key),
  );
  return { moved: recordsAmong(moved).length, problems };
}

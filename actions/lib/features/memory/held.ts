import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { TrackerHost } from "../../runtime/trackers.js";
import type { StateView } from "../../state/view.js";
import { BACKEND_TITLES, openBackend, type BackendName } from "./backends/all.js";
import type { ItemRun } from "./backends/item.js";
import { digestOf, nameOf, partOf, recordEntry, type Entry } from "./entry.js";
import { entriesOn, pathOf, receiptsOn } from "./on-state.js";
import { recordSchema } from "./record.js";

export interface Held extends Entry {
  backend: BackendName;
}

/** Those of these records that the state branch's history has as they were sent. */
export async function sentRecords(view: StateView, id: string, keys: string[]): Promise<Entry[]> {
  const receipts = await receiptsOn(view, id);
  const found = [];
  for (const key of keys.filter((one) => partOf(one) === "record")) {
    const record = await view.lastVersion(pathOf(id, key), recordSchema);
    if (record && digestOf(recordEntry(record)) === receipts[key]?.sha256) found.push(recordEntry(record));
  }
  return found;
}

/** An issue's entries, wherever they are now. The config says only where new ones go. */
export async function readMemory(
  host: TrackerHost,
  config: Config,
  view: StateView,
  run: ItemRun,
  isWanted: (key: string) => boolean,
) {
  const onState = (await entriesOn(view, run.issue_id)).filter(({ key }) => isWanted(key));
  const held = onState.map((entry): Held => ({ ...entry, backend: "state" }));
  const isHeld = (key: string) => held.some((entry) => entry.key === key);
  const receipts = await receiptsOn(view, run.issue_id);
  const away = Object.entries(receipts).filter(([key]) => isWanted(key) && !isHeld(key));
  /** What is wrong with the memory, and what was only found beside it. */
  const [problems, ignored]: [string[], string[]] = [[], []];
  /** The entries that their backend could be asked for, and no longer has. */
  const deleted: string[] = [];

  for (const backend of new Set(away.map(([, receipt]) => receipt.in))) {
    const where = BACKEND_TITLES[backend];
    const keys = away.filter(([, receipt]) => receipt.in === backend).map(([key]) => key);
    const reading = openBackend(host, config, backend, run).then((opened) => opened.read(keys));
    const copies = await reading.catch(messageOf);
    if (typeof copies === "string") {
      problems.push(`The journal in ${where} cannot be read. ${copies}`);
      continue;
    }
    for (const key of keys) {
      // A record in a folder is the user's own file, which they may edit as they may the state branch.
      const isOwnFile = backend === "folder" && partOf(key) === "record";
      const isProved = (copy: Entry) => isOwnFile || digestOf(copy) === receipts[key]!.sha256;
      const claims = copies.filter((copy) => copy.key === key);
      const copy = claims.find(isProved);
      const what = `${nameOf(key)} in ${where}`;
      if (copy) held.push({ key, text: copy.text, backend });
      else deleted.push(key);
      if (!copy) problems.push(`The ${what} was deleted or changed, and is not believed.`);
      else if (copy.isReworded) problems.push(`The words of the ${what} were edited. The edit is not believed.`);
      else if (!claims.every(isProved)) ignored.push(`Ignored a forged copy of the ${what}.`);
    }
  }
  return { held, lost: away.map(([key]) => key).filter((key) => !isHeld(key)), deleted, problems, ignored };
}

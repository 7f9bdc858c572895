import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { TrackerHost } from "../../runtime/trackers.js";
import type { StateView } from "../../state/view.js";
import { BACKEND_TITLES, openBackend, type BackendName } from "./backends/all.js";
import type { ItemRun } from "./backends/item.js";
import { digestOf, nameOf, partOf, type Entry } from "./entry.js";
import { entriesOn, receiptsOn } from "./on-state.js";

export interface Held extends Entry {
  backend: BackendName;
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
      if (!copy) problems.push(`The ${what} was deleted or changed, and is not believed.`);
      else if (copy.isReworded) problems.push(`The words of the ${what} were edited. The edit is not believed.`);
      else if (!claims.every(isProved)) ignored.push(`Ignored a forged copy of the ${what}.`);
    }
  }
  return { held, lost: away.map(([key]) => key).filter((key) => !isHeld(key)), problems, ignored };
}

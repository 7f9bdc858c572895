import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { commentJournal } from "../../memory/journal/comments.js";
import { folderJournal } from "../../memory/journal/folder.js";
import type { Journal } from "../../memory/journal/journal.js";
import { isVouched, receiptsOn } from "../../memory/journal/receipts.js";
import { recordsOn, stateJournal } from "../../memory/journal/state.js";
import { keyOf, type JournalRecord } from "../../memory/record.js";
import { githubRunId } from "../../run/names.js";
import type { StateView } from "../../state/view.js";
import type { Host } from "../host/host.js";

export type Backend = Config["memory"]["journal"];

function folderOn({ home, env }: Host, { memory: { folder } }: Config): string | null {
  if (home && folder?.startsWith("~/")) return join(homedir(), folder.slice(1));
  if (home) return folder === undefined ? join(home.own, "journal") : resolve(home.checkout, folder);
  return folder !== undefined && isAbsolute(folder) && env.RUNNER_ENVIRONMENT !== "github-hosted" ? folder : null;
}

/** An issue's journal in one backend, or why it can have none there. */
export function journalIn(host: Host, config: Config, backend: Backend, id: string): Journal | string {
  if (backend === "state") return stateJournal(host.store, id);
  if (backend === "folder") {
    const folder = folderOn(host, config);
    if (folder !== null) return folderJournal(folder, id);
    return "On a runner, a folder lasts only if the runner is self-hosted and memory.folder is an absolute path.";
  }
  const number = Number(/\d+$/.exec(id)?.[0]);
  if (host.github && id === githubRunId(number)) return commentJournal(host.github, number, id);
  return "A local issue has no comments.";
}

export interface Held {
  record: JournalRecord;
  backend: Backend;
}

/** An issue's records, wherever they are now. The config says only where new ones go. */
export async function readJournal(host: Host, config: Config, view: StateView, id: string) {
  const receipts = await receiptsOn(view, id);
  const held = new Map<string, Held>();
  const problems: string[] = [];
  for (const backend of new Set(Object.values(receipts).map((receipt) => receipt.in))) {
    const journal = journalIn(host, config, backend, id);
    const records = typeof journal === "string" ? journal : await journal.read().catch(messageOf);
    if (typeof records === "string") {
      problems.push(`The journal in the ${backend} cannot be read. ${records}`);
      continue;
    }
    for (const record of records) {
      const counts = receipts[keyOf(record)]?.in === backend && (backend === "folder" || isVouched(receipts, record));
      if (counts) held.set(keyOf(record), { record, backend });
    }
  }
  for (const record of await recordsOn(view, id)) held.set(keyOf(record), { record, backend: "state" });
  const lost = Object.keys(receipts).filter((key) => !held.has(key));
  return { held: [...held.values()], lost, problems };
}

import { createHash } from "node:crypto";
import { keyOf, parsed, recordSchema, type JournalRecord } from "./record.js";
import { indexSchema } from "./run-index.js";
import { parseSnapshot } from "./snapshot.js";

/** A record, an index or a snapshot, in the one form that is stored and hashed. */
export interface Entry {
  /** The run's trace id, a slash, and then the record's name, `index` or `snapshot`. */
  key: string;
  text: string;
}

export type Part = "record" | "index" | "snapshot";

export const ENTRY_KEY = /^[\w-]+\/[\w-]+$/;

export const traceOf = (key: string) => key.slice(0, key.indexOf("/"));
export const nameOf = (key: string) => key.slice(key.indexOf("/") + 1);

export function partOf(key: string): Part {
  const name = nameOf(key);
  return name === "index" || name === "snapshot" ? name : "record";
}

export const digestOf = ({ text }: Entry) => createHash("sha256").update(text).digest("hex");

export function recordEntry(record: JournalRecord): Entry {
  return { key: keyOf(record), text: JSON.stringify(recordSchema.parse(record)) };
}

/** Null when the text is not a valid one of its kind. JSON may be laid out in any way. */
export function entryOf(part: Part, text: string | null): Entry | null {
  if (text === null) return null;
  if (part === "record") {
    const record = parsed(text, recordSchema);
    return record && recordEntry(record);
  }
  const content = part === "index" ? parsed(text, indexSchema) : parseSnapshot(text);
  const key = `${content?.trace_id}/${part}`;
  return content && ENTRY_KEY.test(key) ? { key, text: part === "index" ? JSON.stringify(content) : text } : null;
}

/** The entry as a file holds it. */
export function fileText({ key, text }: Entry): string {
  return partOf(key) === "snapshot" ? text : `${JSON.stringify(JSON.parse(text), null, 2)}\n`;
}

export function recordsAmong(entries: Entry[]): JournalRecord[] {
  return entries.flatMap(({ key, text }) => (partOf(key) === "record" && parsed(text, recordSchema)) || []);
}

import { createHash } from "node:crypto";
import { z } from "zod";
import type { StateView } from "../../state/view.js";
import { memoryFile } from "../packed.js";
import { receiptsPath } from "../paths.js";
import { keyOf, parsed, recordSchema, type JournalRecord } from "../record.js";

const receiptsSchema = z.record(z.string(), z.object({ in: z.enum(["comments", "folder"]), sha256: z.string() }));

/** Where each record that has left the state branch went, by its key. */
export type Receipts = z.infer<typeof receiptsSchema>;

export function digestOf(record: JournalRecord): string {
  return createHash("sha256")
    .update(JSON.stringify(recordSchema.parse(record)))
    .digest("hex");
}

export async function receiptsOn(view: StateView, id: string): Promise<Receipts> {
  return parsed(await memoryFile(view, id, receiptsPath(id)), receiptsSchema) ?? {};
}

/** Any app can post a comment and any writer can edit one, so only the receipt shows that Harness wrote this. */
export function isVouched(receipts: Receipts, record: JournalRecord): boolean {
  return receipts[keyOf(record)]?.sha256 === digestOf(record);
}

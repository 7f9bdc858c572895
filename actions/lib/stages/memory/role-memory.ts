import { randomUUID } from "node:crypto";
import type { JournalRecord } from "../../memory/record.js";
import type { RunIndex } from "../../memory/run-index.js";
import { mayRead, requireScope } from "../../memory/scopes.js";
import type { Role } from "../../run/protocol.js";
import type { Note } from "../../run/schema.js";
import type { Job } from "../job/job.js";

/** Memory as every agent has it. Its submission becomes its record, and its decisions the repository's knowledge. */
export interface RoleMemory {
  /** Null for a role that may not know it. */
  read(): { index: RunIndex; names: string[]; context: string[] } | null;
  record(name: string): JournalRecord | null;
  /** It travels with the next write, and enters the journal at the phase's end. */
  note(note: Pick<Note, "text" | "open" | "files">): void;
  /** Flushes the snapshot, with what the conversation may be about to lose. */
  jot(lines: string[]): Promise<void>;
}

export function memoryOf(job: Job, role: Role): RoleMemory {
  const { memory } = job;
  return {
    read: () => (mayRead(role) ? { index: memory.index(), names: job.run.journal, context: memory.context } : null),
    record: (name) => (mayRead(role) ? memory.record(name) : null),
    note(note) {
      requireScope(role, "flow", "notes");
      const stored = { id: randomUUID().slice(0, 8), ...job.host.secrets.redactAll(note) };
      job.claim.defer((run) => void run.notes.push(stored));
    },
    jot(lines) {
      requireScope(role, "hot", "context");
      return job.beat("snapshot", { reason: "context", jotted: job.host.secrets.redactAll(lines) });
    },
  };
}

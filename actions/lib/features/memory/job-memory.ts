import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/failure.js";
import type { Run } from "../../run/schema.js";
import type { Job } from "../../runtime/run-writer.js";
import type { StateDraft } from "../../state/draft.js";
import { recordsDue } from "./derive.js";
import { journalIn, sendRecords } from "./journal.js";
import { indexPath, snapshotPath, unsentPath, type JournalRecord } from "./record.js";
import { localSnapshot, recover, recoverySummary } from "./restore.js";
import { indexOf, type Change } from "./run-index.js";
import { flushReason, snapshotText, type FlushReason } from "./snapshot.js";
import { writeText } from "./storage.js";
import { writeKnowledge, writeRecord } from "./write.js";

export interface Flush {
  reason: FlushReason;
  /** What a conversation knew, and no other tier holds. */
  jotted?: string[];
}

/** What is left to do once a write has landed. A null snapshot is one to delete. */
export interface Aftermath {
  snapshot?: string | null;
  sends: boolean;
}

/** A job's copy of its run's memory. It is written inside the run's own writes. */
export class JobMemory {
  /** Both may hold records of a write that never landed. The run's `journal` names those that count. */
  private readonly records = new Map<string, JournalRecord>();
  private changes = new Map<string, Change>();
  private stopped = { context: [] as string[], rounds: 0, records: 0 };
  private sendsOn = false;
  private mend = { index: false, snapshot: false };

  constructor(private readonly job: Job) {}

  index(run: Run = this.job.run) {
    return indexOf(run, this.changes);
  }

  record(name: string): JournalRecord | null {
    return (this.job.run.journal.includes(name) && this.records.get(name)) || null;
  }

  /** Where the work stopped, until it has gone on from there. */
  get context(): string[] {
    const { usage, journal } = this.job.run;
    const { context, rounds, records } = this.stopped;
    return usage.rounds === rounds && journal.length === records ? context : [];
  }

  restore(): Promise<void> {
    return this.job.once("memory", async () => {
      const { host, config, run } = this.job;
      const backend = journalIn(host, config, config.memory.journal, run.issue_id);
      if (typeof backend === "string")
        host.log.warn(`${run.issue_id}: its journal stays on the state branch. ${backend}`);
      else this.sendsOn = config.memory.journal !== "state";
      if (run.journal.length === 0) return;
      const { restored, held } = await recover(host, config, await host.store.lastSeen(), run);
      for (const { record } of held) if (record.trace_id === run.trace_id) this.records.set(record.name, record);
      this.changes = restored.changes;
      this.stopped = { context: restored.context, rounds: run.usage.rounds, records: run.journal.length };
      this.mend = restored.mend;
      for (const warning of restored.warnings) host.log.warn(`${run.issue_id}: ${warning}`);
      this.job.say(recoverySummary(restored));
    });
  }

  /** Adds to a write what memory makes of it. */
  async write(run: Run, draft: StateDraft, asked?: Flush): Promise<Aftermath> {
    const { host, run: before } = this.job;
    const id = run.issue_id;
    const now = new Date();
    const due = recordsDue(run);
    for (const one of due) {
      const record = writeRecord(draft, run, one, now);
      this.records.set(record.name, record);
      this.changes.set(record.name, record);
    }
    if (run.status === "succeeded") {
      const records = run.journal.flatMap((name) => this.records.get(name) ?? []);
      const lost = run.journal.filter((name) => !this.records.has(name));
      await writeKnowledge(
        draft,
        run,
        records,
        lost.flatMap((name) => this.changes.get(name) ?? []),
      );
    }
    const index = this.index(run);
    if (this.mend.index || !isDeepStrictEqual(index, this.index(before))) draft.putDocument(indexPath(id), index);
    const sends = due.length > 0 && this.sendsOn;
    if (sends) draft.putText(unsentPath(id), "");

    if (run.status === "succeeded") {
      draft.remove(snapshotPath(id));
      return { sends, snapshot: null };
    }
    const reason = flushReason(before, run) ?? asked?.reason ?? (this.mend.snapshot ? "mended" : null);
    if (reason === null) return { sends };
    const snapshot = snapshotText(host.secrets.redactAll(run), index, reason, asked?.jotted ?? [], now);
    // Any machine may go on with a GitHub issue.
    if (!host.home || run.issue_number !== null) draft.putText(snapshotPath(id), snapshot);
    else draft.remove(snapshotPath(id));
    return { sends, snapshot };
  }

  /** What no commit can carry. The write has landed, so nothing here may fail it. */
  async settle({ snapshot, sends }: Aftermath): Promise<void> {
    const { host, config, run } = this.job;
    this.mend = { index: false, snapshot: false };
    const file = localSnapshot(host, run.issue_id);
    if (file !== null && snapshot !== undefined) {
      await (snapshot === null ? rm(file, { force: true }) : writeText(file, snapshot)).catch((error: unknown) =>
        host.log.warn(`${run.issue_id}: its snapshot was not written. ${messageOf(error)}`),
      );
    }
    if (sends && !host.signal.aborted) await sendRecords(host, config, run.issue_id);
  }
}

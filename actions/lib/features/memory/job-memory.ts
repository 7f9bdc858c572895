import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { Flush, SavedMemory } from "../../runtime/run-writer.js";
import type { Claim } from "../../state/claim.js";
import type { StateDraft } from "../../state/draft.js";
import { recordsDue } from "./derive.js";
import { journalIn, sendRecords } from "./journal.js";
import { indexPath, snapshotPath, unsentPath, type JournalRecord } from "./record.js";
import { localSnapshot, recover, recoverySummary } from "./restore.js";
import { indexOf, type IndexChange } from "./run-index.js";
import { flushReason, snapshotText } from "./snapshot.js";
import { writeText } from "./storage.js";
import { writeKnowledge, writeRecord } from "./write.js";

/** A job's copy of its run's memory. It is written inside the run's own writes. */
export class JobMemory implements SavedMemory {
  /** Both may hold records of a write that never landed. The run's `journal` names those that count. */
  private readonly records = new Map<string, JournalRecord>();
  private changes = new Map<string, IndexChange>();
  private stopped = { context: [] as string[], rounds: 0, records: 0 };
  private sendsOn = false;
  private mend = { index: false, snapshot: false };

  private restoring: Promise<void> | undefined;

  constructor(
    private readonly host: Pick<Host, "store" | "tracker" | "machine" | "log" | "secrets" | "signal">,
    private readonly config: Config,
    private readonly claim: Pick<Claim, "run">,
  ) {}

  index(run: Run = this.claim.run) {
    return indexOf(run, this.changes);
  }

  record(name: string): JournalRecord | null {
    return (this.claim.run.journal.includes(name) && this.records.get(name)) || null;
  }

  /** Where the work stopped, until it has gone on from there. */
  get context(): string[] {
    const { usage, journal } = this.claim.run;
    const { context, rounds, records } = this.stopped;
    return usage.rounds === rounds && journal.length === records ? context : [];
  }

  restore(): Promise<void> {
    return (this.restoring ??= this.load());
  }

  private async load(): Promise<void> {
    const {
      host,
      config,
      claim: { run },
    } = this;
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
    host.log.info(`${run.issue_id}: ${recoverySummary(restored)}`);
    host.log.progress(run);
  }

  async write(run: Run, draft: StateDraft, asked?: Flush): Promise<() => Promise<void>> {
    const {
      host,
      claim: { run: before },
    } = this;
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
      return () => this.finish(sends, null);
    }
    const reason = flushReason(before, run) ?? asked?.reason ?? (this.mend.snapshot ? "mended" : null);
    if (reason === null) return () => this.finish(sends);
    const snapshot = snapshotText(host.secrets.redactAll(run), index, reason, asked?.jotted ?? [], now);
    // Any machine may go on with a GitHub issue.
    if (!host.machine.home || run.issue_number !== null) draft.putText(snapshotPath(id), snapshot);
    else draft.remove(snapshotPath(id));
    return () => this.finish(sends, snapshot);
  }

  /** Does what no commit can carry; a null snapshot is deleted. The save has landed, so nothing here may throw. */
  private async finish(sends: boolean, snapshot?: string | null): Promise<void> {
    const {
      host,
      config,
      claim: { run },
    } = this;
    this.mend = { index: false, snapshot: false };
    const file = localSnapshot(host.machine, run.issue_id);
    if (file !== null && snapshot !== undefined) {
      await (snapshot === null ? rm(file, { force: true }) : writeText(file, snapshot)).catch((error: unknown) =>
        host.log.warn(`${run.issue_id}: its snapshot was not written. ${messageOf(error)}`),
      );
    }
    if (sends && !host.signal.aborted) await sendRecords(host, config, run.issue_id);
  }
}

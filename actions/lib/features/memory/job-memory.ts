import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { isLocal } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { SavedMemory, SnapshotRequest } from "../../runtime/run-writer.js";
import type { Claim } from "../../state/claim.js";
import type { StateDraft } from "../../state/draft.js";
import { recordsDue } from "./derive.js";
import { journalIn, sendRecords } from "./journal.js";
import { indexPath, snapshotPath, unsentPath, type JournalRecord } from "./record.js";
import { localSnapshot, recoverMemory, recoverySummary } from "./restore.js";
import { indexOf, type IndexChange } from "./run-index.js";
import { flushReason, hasDelivered, snapshotText } from "./snapshot.js";
import { writeText } from "./storage.js";
import { writeKnowledge, writeRecord } from "./write.js";

/** A job's copy of its run's memory. It is written inside the run's own writes. */
export class JobMemory implements SavedMemory {
  /** Both maps may hold records of a write that never landed. Only names in the run's `journal` count. */
  private readonly records = new Map<string, JournalRecord>();
  private changes = new Map<string, IndexChange>();
  private savedContext = { context: [] as string[], rounds: 0, records: 0 };
  private hasOtherBackend = false;
  private needsRewrite = { index: false, snapshot: false };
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

  /** Where the work stopped. Empty once another round or record has made that out of date. */
  get context(): string[] {
    const { usage, journal } = this.claim.run;
    const { context, rounds, records } = this.savedContext;
    return usage.rounds === rounds && journal.length === records ? context : [];
  }

  restore(): Promise<void> {
    return (this.restoring ??= this.load());
  }

  private async load(): Promise<void> {
    const { host, config } = this;
    const { run } = this.claim;
    const backend = journalIn(host, config, config.memory.journal, run.issue_id);
    if (typeof backend === "string")
      host.log.warn(`${run.issue_id}: its journal stays on the state branch. ${backend}`);
    else this.hasOtherBackend = config.memory.journal !== "state";
    if (run.journal.length === 0) return;
    const { restored, held } = await recoverMemory(host, config, await host.store.lastSeen(), run);
    for (const { record } of held) if (record.trace_id === run.trace_id) this.records.set(record.name, record);
    this.changes = restored.changes;
    this.savedContext = { context: restored.context, rounds: run.usage.rounds, records: run.journal.length };
    this.needsRewrite = restored.needsRewrite;
    for (const warning of restored.warnings) host.log.warn(`${run.issue_id}: ${warning}`);
    host.log.info(`${run.issue_id}: ${recoverySummary(restored)}`);
    host.log.progress(run);
  }

  async write(run: Run, draft: StateDraft, request?: SnapshotRequest): Promise<() => Promise<void>> {
    const { host } = this;
    const before = this.claim.run;
    const id = run.issue_id;
    const now = new Date();
    const due = recordsDue(run);
    for (const each of due) {
      const record = writeRecord(draft, run, each, now);
      this.records.set(record.name, record);
      this.changes.set(record.name, record);
    }
    if (run.status === "succeeded") {
      const records = run.journal.flatMap((name) => this.records.get(name) ?? []);
      const lost = run.journal.filter((name) => !this.records.has(name));
      const standIns = lost.flatMap((name) => this.changes.get(name) ?? []);
      await writeKnowledge(draft, run, records, standIns);
    }
    const index = this.index(run);
    if (this.needsRewrite.index || !isDeepStrictEqual(index, this.index(before)))
      draft.putDocument(indexPath(id), index);
    const mustSend = due.length > 0 && this.hasOtherBackend;
    if (mustSend) draft.putText(unsentPath(id), "");

    if (hasDelivered(before, run)) {
      draft.remove(snapshotPath(id));
      return () => this.finish(mustSend, null);
    }
    const reason = flushReason(before, run) ?? request?.reason ?? (this.needsRewrite.snapshot ? "mended" : null);
    if (reason === null) return () => this.finish(mustSend);
    const snapshot = snapshotText(host.secrets.redactAll(run), index, reason, request?.notes ?? [], now);
    // Any but a local issue's run may resume on any machine, so its snapshot always goes on the state branch.
    if (!host.machine.home || !isLocal(run)) draft.putText(snapshotPath(id), snapshot);
    else draft.remove(snapshotPath(id));
    return () => this.finish(mustSend, snapshot);
  }

  /**
   * Writes the local snapshot (null deletes it), and sends records to their backend. The save has already landed, so
   * nothing here may throw.
   */
  private async finish(mustSend: boolean, snapshot?: string | null): Promise<void> {
    const { host, config } = this;
    const { run } = this.claim;
    this.needsRewrite = { index: false, snapshot: false };
    const file = localSnapshot(host.machine, run.issue_id);
    if (file !== null && snapshot !== undefined) {
      await (snapshot === null ? rm(file, { force: true }) : writeText(file, snapshot)).catch((error: unknown) =>
        host.log.warn(`${run.issue_id}: its snapshot was not written. ${messageOf(error)}`),
      );
    }
    if (mustSend && !host.signal.aborted) await sendRecords(host, config, run.issue_id);
  }
}

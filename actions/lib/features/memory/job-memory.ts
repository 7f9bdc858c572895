import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/failure.js";
import { writeText } from "../../base/text-files.js";
import type { Config } from "../../config/schema.js";
import { dropAlerts } from "../../run/metrics.js";
import { isLocal } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { SavedMemory, SnapshotRequest } from "../../runtime/run-writer.js";
import type { Claim } from "../../state/claim.js";
import type { StateDraft } from "../../state/draft.js";
import { whyUnfit } from "./backends/all.js";
import { partOf } from "./entry.js";
import { indexPath, snapshotPath, unsentPath, type JournalRecord } from "./record.js";
import { localSnapshot, recoverMemory, recoverySummary } from "./restore.js";
import { indexOf, type IndexChange } from "./run-index.js";
import { flushReason, hasDelivered, snapshotText } from "./snapshot.js";
import { OUTAGE_ALERT, sendMemory } from "./transfer.js";
import { writeDueRecords, writeKnowledge } from "./write.js";

/** Each job raises these again if they still hold. */
const LOADING_ALERT = /^(its journal stays on|the journal lacks|the journal in [\w ]+ cannot be read)/i;

/** A job's copy of its run's memory. It is written inside the run's own writes. */
export class JobMemory implements SavedMemory {
  /** Both maps may hold records of a write that never landed. Only names in the run's `journal` count. */
  private readonly records = new Map<string, JournalRecord>();
  private changes = new Map<string, IndexChange>();
  private savedContext = { context: [] as string[], rounds: 0, records: 0 };
  private hasOtherBackend = false;
  private needsRewrite = { index: false, snapshot: false };
  /** A backend is owed something that is on the state branch. */
  private isUnsent = false;
  private sending = Promise.resolve();
  private restoring: Promise<void> | undefined;

  constructor(
    private readonly host: Pick<Host, "store" | "tracker" | "machine" | "log" | "secrets" | "signal">,
    private readonly config: Config,
    private readonly claim: Pick<Claim, "run" | "changeNow">,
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

  private takeBackAlerts(about: RegExp): void {
    if (this.claim.run.alerts.some((alert) => about.test(alert))) this.claim.changeNow((run) => dropAlerts(run, about));
  }

  private async load(): Promise<void> {
    const { host, config } = this;
    const { run } = this.claim;
    this.takeBackAlerts(LOADING_ALERT);
    const unfit = whyUnfit(host, config, config.memory.journal, run.issue_id);
    if (unfit !== null) host.log.warn(`${run.issue_id}: its journal stays on the state branch. ${unfit}`);
    else this.hasOtherBackend = config.memory.journal !== "state";
    if (run.journal.length === 0) return;
    const view = await host.store.lastSeen();
    const { restored, journal } = await recoverMemory(host, config, view, run);
    for (const { record } of journal) this.records.set(record.name, record);
    this.isUnsent = this.hasOtherBackend && (await view.file(unsentPath(run.issue_id))) !== null;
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
    const due = writeDueRecords(draft, run, now);
    for (const record of due) {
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
    const isIndexNew = this.needsRewrite.index || !isDeepStrictEqual(index, this.index(before));
    if (isIndexNew) draft.putDocument(indexPath(id), index);

    const reason = flushReason(before, run) ?? request?.reason ?? (this.needsRewrite.snapshot ? "mended" : null);
    let snapshot: string | null | undefined;
    if (hasDelivered(before, run)) snapshot = null;
    else if (reason) snapshot = snapshotText(host.secrets.redactAll(run), index, reason, request?.notes ?? [], now);
    // Only a local issue's run is sure to resume on this machine.
    const isShared = this.hasOtherBackend || !host.machine.home || !isLocal(run);
    if (snapshot && isShared) draft.putText(snapshotPath(id), snapshot);
    else if (snapshot !== undefined) draft.remove(snapshotPath(id));

    // An index or a snapshot in a backend that is no longer used would go stale there, so it is cleared away.
    const usesBackend = this.hasOtherBackend || Object.keys(run.receipts).some((key) => partOf(key) !== "record");
    const isWorthSending = due.length > 0 || snapshot !== undefined || this.needsRewrite.index;
    const isOwed = usesBackend && (isWorthSending || isIndexNew);
    if (isOwed) draft.putText(unsentPath(id), "");
    // An index changes with each note and task. Alone, it waits for the next record or for the run to stop.
    return () => this.finish(isOwed, isWorthSending || run.lease === null, snapshot);
  }

  /**
   * Writes the local snapshot (null deletes it), and sends the backend what it is owed. The save has already landed, so
   * nothing here may throw.
   */
  private async finish(isOwed: boolean, maySend: boolean, snapshot?: string | null): Promise<void> {
    const { host, config } = this;
    const { run } = this.claim;
    this.isUnsent ||= isOwed;
    if (this.isUnsent && maySend && !host.signal.aborted) {
      this.isUnsent = false;
      this.sending = this.sending.then(async () => {
        if (await sendMemory(host, config, run.issue_id)) this.takeBackAlerts(OUTAGE_ALERT);
        else this.isUnsent = true;
      });
    }
    this.needsRewrite = { index: false, snapshot: false };
    const file = localSnapshot(host.machine, run.issue_id);
    if (file !== null && snapshot !== undefined) {
      await (snapshot === null ? rm(file, { force: true }) : writeText(file, snapshot)).catch((error: unknown) =>
        host.log.warn(`${run.issue_id}: its snapshot was not written. ${messageOf(error)}`),
      );
    }
    // Every save waits, or its milestones could be posted while the same comments are on their way with the records.
    await this.sending;
  }
}

import pLimit from "p-limit";
import { Failure, isRefusal, messageOf } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import { inline } from "../report/escape.js";
import { stopComment } from "../report/item-comments.js";
import { externalOf } from "../run/names.js";
import { isStopUntold, markSent, owesUpdates, stopName, type Update } from "../run/outbox.js";
import type { Run } from "../run/schema.js";
import { markerOf } from "../trackers/tracker.js";
import type { Host } from "./host.js";
import { settingsAt } from "./settings.js";
import { openExternal } from "./trackers.js";

/** A job saves often, and must not wait for a tracker that is down each time. */
const REST_AFTER_FAULT_MS = 60_000;

type UpdateHost = Pick<Host, "repo" | "machine" | "store" | "log" | "secrets" | "signal">;

/** In `harness run --watch`, a sweep and a run share the process, and would otherwise both post the same comment. */
const oneAtATime = pLimit(1);
const sentByRun = new Map<string, { names: Set<string>; failedAt: number }>();

function sentFor(id: string) {
  const sent = sentByRun.get(id) ?? { names: new Set<string>(), failedAt: 0 };
  sentByRun.set(id, sent);
  return sent;
}

/** These comments went to the item with the run's memory. A delivery is still owed its status. */
export function notePosted({ issue_id, outbox }: Pick<Run, "issue_id" | "outbox">, names: string[]): void {
  for (const { name, delivers } of outbox) if (!delivers && names.includes(name)) sentFor(issue_id).names.add(name);
}

/** Posts in order, and stops at the first fault. Adds the name of each update that the item now has to `sent`. */
async function post(host: UpdateHost, config: Config, run: Run, updates: Update[], sent: Set<string>) {
  const name = externalOf(run.issue_id)!;
  const tracker = await openExternal(host, config, name);
  const url = run.issue_url ?? "";
  const discussion = tracker.discussion(run)!;
  try {
    const bodies = (await discussion.comments()).map(({ body }) => body);
    for (const update of updates) {
      if (!bodies.some((body) => body.startsWith(markerOf(update.name))))
        await discussion.put({ name: update.name, markdown: host.secrets.redact(update.markdown) });
      const status = update.delivers && config.tracker[name]?.delivered_status;
      // A late update must not reopen an item that someone has closed since.
      if (status && (await tracker.service.item(url))?.state === "open")
        await tracker.service.setStatus(url, status).catch((error) => sayStatusRefused(error, update.name));
      sent.add(update.name);
    }
  } catch (error) {
    const isGone = error instanceof Failure && error.code === "config" && (await tracker.service.item(url)) === null;
    if (!isGone) throw error;
    for (const update of updates) sent.add(update.name);
  }

  /** A workflow that forbids the move would forbid it at every sweep. */
  async function sayStatusRefused(error: unknown, update: string): Promise<void> {
    if (!isRefusal(error)) throw error;
    host.log.warn(`${run.issue_id}: its item keeps its status. ${error.message}`);
    const markdown = `Harness could not set this item's status. ${inline(host.secrets.redact(error.message), 1000)}`;
    await discussion.put({ name: `${update}-status`, markdown });
  }
}

/**
 * Sends an external tracker what the saved run owes it. It never throws: whatever is left goes with a later save or
 * sweep. Only a run at rest is marked, which spares a push for each comment. Until then their names prevent repeats.
 */
export async function sendUpdates(host: UpdateHost, run: Run, config?: Config): Promise<void> {
  if (!owesUpdates(run) || host.signal.aborted) return;
  const id = run.issue_id;
  await oneAtATime(async () => {
    const sent = sentFor(id);
    const stop = isStopUntold(run)
      ? [{ name: stopName(run)!, markdown: stopComment(host.secrets.redactAll(run)) }]
      : [];
    const due = [...run.outbox, ...stop].filter(({ name }) => !sent.names.has(name));
    const warn = (error: unknown) => {
      sent.failedAt = Date.now();
      host.log.warn(`${id}: the updates for its item wait for a later try. ${messageOf(error)}`);
    };
    if (due.length > 0 && (run.lease === null || Date.now() - sent.failedAt > REST_AFTER_FAULT_MS)) {
      const posting = async () =>
        post(host, config ?? (await settingsAt(host.repo, run.config_commit)).config, run, due, sent.names);
      await posting().catch(warn);
    }
    if (run.lease !== null) return;
    sentByRun.delete(id);
    if (sent.names.size === 0) return;
    const marking = host.store.write(`${id}: its item is updated`, async (draft) => {
      const stored = await draft.view.run(id);
      if (stored === null || stored.lease !== null) return;
      markSent(stored, sent.names);
      draft.putRun(stored);
    });
    await marking.catch(warn);
  });
}

/** The sweep's part. It uses the current config, in which a person may have mended the tracker's settings. */
export async function sendOwedUpdates(host: UpdateHost, config: Config): Promise<void> {
  const view = await host.store.lastSeen();
  for (const id of (await view.queue()).owed_updates ?? []) {
    const run = await view.readableRun(id);
    if (run?.lease === null) await sendUpdates(host, run, config);
  }
}

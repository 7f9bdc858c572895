import { dueRuns, holdsSlot, type Queue } from "./queue.js";

const LONGEST_OUTAGE_MS = 24 * 3_600_000;

export function beginOutage(queue: Queue, role: string, message: string, now: Date): void {
  const since = queue.outage?.role === role ? queue.outage.since : now.toISOString();
  queue.outage = { ...queue.outage, role, since, message, probe: null };
}

/** Any reply from the role's model, in any run, ends its outage. */
export function endOutage(queue: Queue, role: string, heardAt: Date): void {
  if (queue.outage?.role === role && heardAt.getTime() > Date.parse(queue.outage.since)) queue.outage = null;
}

/** A provider that is down for a day is more likely a wrong address, which only a person can mend. */
export function hasOutlasted(queue: Queue, role: string, now: Date): boolean {
  return queue.outage?.role === role && now.getTime() - Date.parse(queue.outage.since) > LONGEST_OUTAGE_MS;
}

/** A sweep's one probe: the oldest due run, unless the last probe is still at work. Returns whether anything changed. */
export function chooseProbe(queue: Queue, now: Date, unstartable: string[] = []): boolean {
  const { outage } = queue;
  if (outage === null) return false;
  if (queue.runs.some((entry) => entry.issue_id === outage.probe && holdsSlot(entry, now))) return false;
  const oldest = dueRuns(queue, now).find((entry) => !unstartable.includes(entry.issue_id));
  if (oldest?.issue_id === outage.probe) return false;
  queue.outage = oldest ? { ...outage, probe: oldest.issue_id } : null;
  return true;
}

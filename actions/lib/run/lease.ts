import type { Lease, Owner } from "./schema.js";

const LONGEST_HEARTBEAT_MS = 300_000;

export function newLease(owner: Owner, claim: string, now: Date, lifeMs: number): Lease {
  return { owner, claim, renewed_at: now.toISOString(), expires_at: new Date(now.getTime() + lifeMs).toISOString() };
}

export function hasExpired(expiresAt: string, now: Date): boolean {
  return Date.parse(expiresAt) <= now.getTime();
}

export function heartbeatInterval(stallTimeoutMs: number): number {
  return Math.min(LONGEST_HEARTBEAT_MS, stallTimeoutMs / 4);
}

export function describeOwner(owner: Owner): string {
  switch (owner.kind) {
    case "workflow":
      return `workflow run ${owner.run_id}, attempt ${owner.attempt}`;
    case "process":
      return `process ${owner.pid} on ${owner.host}, started ${owner.started}`;
    case "reservation":
      return `dispatch ${owner.token}`;
  }
}

export function isHeldBy(lease: Lease | null, owner: Owner): boolean {
  return lease !== null && describeOwner(lease.owner) === describeOwner(owner);
}

/**
 * Whether a job may start on the lease that an earlier job of its workflow run left, and claim it with its first write.
 * The lease must be younger than one heartbeat interval, so that at least half of its life is left at the job's first
 * heartbeat.
 */
export function canInherit(lease: Lease | null, owner: Owner, now: Date, stallTimeoutMs: number): boolean {
  if (lease === null || !isHeldBy(lease, owner)) return false;
  return Date.parse(lease.expires_at) - now.getTime() > stallTimeoutMs - heartbeatInterval(stallTimeoutMs);
}

/**
 * Whether `owner` may take the lease, judging by the lease alone. A re-run of a workflow supersedes its earlier
 * attempts.
 */
export function canTake(lease: Lease | null, owner: Owner, now: Date): boolean {
  if (lease === null || lease.owner.kind === "reservation" || isHeldBy(lease, owner)) return true;
  if (lease.owner.kind === "workflow" && owner.kind === "workflow" && lease.owner.run_id === owner.run_id) {
    return lease.owner.attempt < owner.attempt;
  }
  return hasExpired(lease.expires_at, now);
}

import { hasExpired } from "./lease.js";
import type { Lease } from "./schema.js";

/** What could be found out about a lease's owner. */
export type OwnerState = "queued" | "alive" | "unknown" | "ended" | "cancelled";

export type StallVerdict = "healthy" | "abandoned" | "silent" | "cancelled";

/** Progress renews a lease, so one that has run out has seen none for `stall_timeout_ms`. */
export function stallVerdict(lease: Lease | null, owner: OwnerState, now: Date): StallVerdict {
  if (owner === "cancelled") return "cancelled";
  if (lease === null || owner === "ended") return "abandoned";
  if (owner === "queued") return "healthy";
  return hasExpired(lease.expires_at, now) ? "silent" : "healthy";
}

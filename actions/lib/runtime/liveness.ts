import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { exec } from "../base/exec.js";
import { Failure } from "../base/failure.js";
import { canTake } from "../run/lease.js";
import type { Lease, Owner } from "../run/schema.js";
import type { StopReason } from "../trackers/github/stop-reason.js";
import type { Host } from "./host.js";

/** What could be found out about a lease's owner. `cancelled` is GitHub's conclusion: see `whyStopped` for its cause. */
export type OwnerState = "queued" | "alive" | "unknown" | "ended" | "cancelled";

/** When a process started, which tells it from a later one with the same id. Null when none is running. */
export async function startTimeOf(pid: number): Promise<string | null> {
  if (process.platform === "linux") {
    const stat = await readFile(`/proc/${pid}/stat`, "utf8").catch(() => "");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z" ? null : (fields[18] ?? null);
  }
  const listing = await exec("ps", ["-o", "lstart=", "-p", String(pid)]).catch(() => null);
  return listing?.trim() || null;
}

export async function processOwner(): Promise<Owner> {
  return { kind: "process", host: hostname(), pid: process.pid, started: (await startTimeOf(process.pid)) ?? "" };
}

/** An owner that cannot be asked about is `unknown`, and left to its lease's expiry. */
export async function ownerState(host: Pick<Host, "github">, owner: Owner): Promise<OwnerState> {
  if (owner.kind === "reservation") return "unknown";
  if (owner.kind === "process") {
    if (owner.host !== hostname()) return "unknown";
    return (await startTimeOf(owner.pid)) === owner.started ? "alive" : "ended";
  }
  const workflowRun = await host.github?.workflowRun(owner.run_id).catch(() => null);
  if (!workflowRun) return "unknown";
  if (workflowRun.status !== "completed") return workflowRun.status === "queued" ? "queued" : "alive";
  return workflowRun.conclusion === "cancelled" ? "cancelled" : "ended";
}

/** Null when GitHub does not say, or not yet. A token that may not ask never finds out, and assumes the usual cause. */
export async function whyStopped(host: Pick<Host, "github" | "log">, owner: Owner): Promise<StopReason | null> {
  if (owner.kind !== "workflow" || host.github === null) return null;
  try {
    return await host.github.stopReason(owner.run_id, owner.attempt);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    host.log.warn(`A time limit cannot be told from a cancel, so this counts as a cancel. ${error.message}`);
    return "cancelled";
  }
}

export async function isFree(host: Pick<Host, "worker" | "github">, lease: Lease | null): Promise<boolean> {
  if (lease === null || canTake(lease, host.worker.owner, new Date())) return true;
  return ["ended", "cancelled"].includes(await ownerState(host, lease.owner));
}

import { isHeldBy } from "../lib/run/lease.js";
import type { Owner, Run } from "../lib/run/schema.js";

export function runOutputs(run: Run | null, owner: Owner): [name: string, value: string][] {
  const held = run !== null && isHeldBy(run.lease, owner);
  return Object.entries({
    issue: String(run?.issue_number ?? ""),
    "run-id": run?.issue_id ?? "",
    status: run?.status ?? "",
    phase: run?.phase ?? "",
    "pr-url": run?.pr_url ?? "",
    active: String(held),
    // An empty output is not sent, so one leg's "true" stands for its whole matrix.
    settled: held && run.phase !== "reconciling" ? "" : "true",
  });
}

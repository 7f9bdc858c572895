import { canTake } from "../run/lease.js";
import type { Owner, Run } from "../run/schema.js";
import { awaitsCommand, hasEnded, isAtWork } from "../run/transitions.js";
import { STAGE_OF, type Stage } from "./stage.js";

/** "Re-run failed jobs" starts at the job that failed, with no plan job before it to resume the run. */
function isRerunOf(owner: Owner, earlier: Owner | null): boolean {
  if (owner.kind !== "workflow" || earlier?.kind !== "workflow") return false;
  return earlier.run_id === owner.run_id && earlier.attempt < owner.attempt;
}

export function isDue(run: Run, stage: Stage, owner: Owner): boolean {
  if (STAGE_OF[run.phase] !== stage || hasEnded(run.status) || !canTake(run.lease, owner, new Date())) return false;
  return isAtWork(run.status) || (isRerunOf(owner, run.last_owner) && !awaitsCommand(run));
}

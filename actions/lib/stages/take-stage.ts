import { awaitsCommand } from "../run/commands.js";
import { canInherit, canTake } from "../run/lease.js";
import type { Owner, Run } from "../run/schema.js";
import { hasEnded, isAtWork } from "../run/transitions.js";
import { Claim } from "../state/claim.js";
import type { Host } from "./host/host.js";
import { settingsAt } from "./host/settings.js";
import { stored, takeSlot } from "./lifecycle/admit.js";
import { STAGE_OF, type Stage } from "./stage.js";

/** "Re-run failed jobs" starts at the job that failed, with no plan job before it to resume the run. */
function isRerunOf(owner: Owner, earlier: Owner | null): boolean {
  if (owner.kind !== "workflow" || earlier?.kind !== "workflow") return false;
  return earlier.run_id === owner.run_id && earlier.attempt < owner.attempt;
}

function isDue(run: Run, stage: Stage, owner: Owner): boolean {
  if (STAGE_OF[run.phase] !== stage || hasEnded(run.status) || !canTake(run.lease, owner, new Date())) return false;
  return isAtWork(run.status) || (isRerunOf(owner, run.last_owner) && !awaitsCommand(run));
}

async function claimStage(host: Host, seen: Run, stage: Stage): Promise<Claim | null> {
  const id = seen.issue_id;
  const settings = await settingsAt(host, seen.config_commit);
  if (isAtWork(seen.status) && canInherit(seen.lease, host.owner, new Date(), settings.config.server.stall_timeout_ms))
    return Claim.inherit(host.store, seen, await (await host.store.lastSeen()).queue());

  const { run, queue, taken } = await host.store.writeOnLatest(`${id}: claim ${stage}`, async (draft) => {
    const run = await stored(draft, id);
    const taken = isDue(run, stage, host.owner) && takeSlot(host, settings, draft, run, new Date());
    return { run, queue: draft.queue, taken };
  });
  return taken && run.lease !== null ? new Claim(host.store, run, queue) : null;
}

/** Does a stage of a run that a workflow has under way. With nothing due it answers null, and fetches no code. */
export async function takeStage(host: Host, seen: Run, stage: Stage): Promise<Run | null> {
  if (!isDue(seen, stage, host.owner)) return null;
  const claim = await claimStage(host, seen, stage);
  if (claim === null) return null;
  const { work } = await import("./work.js");
  return work(host, claim, stage);
}

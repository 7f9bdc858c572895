import { canInherit } from "../run/lease.js";
import type { Run } from "../run/schema.js";
import { isAtWork } from "../run/transitions.js";
import { Claim } from "../state/claim.js";
import { isDue } from "./due.js";
import type { Host } from "./host/host.js";
import { settingsAt } from "./host/settings.js";
import { stored, takeSlot } from "./lifecycle/admit.js";
import type { Stage } from "./stage.js";
import { work } from "./work.js";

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

  return work(host, claim, stage);
}

import type { Config } from "../config/schema.js";
import { messageOf } from "../run/failure.js";
import type { Owner, Run } from "../run/schema.js";
import { cancel, hasEnded } from "../run/transitions.js";
import { hasLabel } from "../tracker/labels.js";
import type { Issue } from "../tracker/tracker.js";
import type { Host } from "./host.js";
import { showRun } from "./progress.js";

/** Why an issue no longer asks for its run, or null while it does. */
export function withdrawalOf(issue: Issue | null, needsLabel: boolean, config: Config): string | null {
  const { labels, active_states } = config.tracker.github;
  if (issue === null) return "The issue was deleted or transferred.";
  if (!active_states.includes(issue.state)) return `The issue is ${issue.state}.`;
  return needsLabel && !labels.some((label) => hasLabel(issue.labels, label)) ? "The label was removed." : null;
}

/** The cause is in state before this is called, so the owner's closing job cannot take it for a person's cancel. */
export async function stopOwner(host: Host, owner: Owner | undefined, force = false): Promise<void> {
  if (owner?.kind !== "workflow") return;
  try {
    await host.github?.cancelWorkflowRun(owner.run_id, force);
  } catch (error) {
    host.log.warn(`Could not cancel workflow run ${owner.run_id}; it can write nothing more. ${messageOf(error)}`);
  }
}

/** Cancels a run from outside. Returns null when there is none to cancel. */
export async function withdraw(host: Host, id: string, cause: string): Promise<Run | null> {
  const cancelled = await host.store.write(`${id}: cancel`, async (draft) => {
    const run = await draft.view.run(id);
    if (run === null || hasEnded(run.status)) return null;
    const owner = run.lease?.owner;
    cancel(run, cause, new Date());
    run.last_owner = null;
    draft.putRun(run);
    return { run, owner };
  });
  if (cancelled === null) return null;
  await stopOwner(host, cancelled.owner);
  await showRun(host, cancelled.run);
  return cancelled.run;
}

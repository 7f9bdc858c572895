import { Failure, messageOf, PushRefused, Unpushable } from "../base/failure.js";
import { retryLimits } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import { beginOutage, outageHold, outageLastedTooLong } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { continueLater, enqueue, recordFailure } from "../run/transitions.js";
import { Interruption, ProviderDown, RunHeld } from "../runtime/errors.js";
import type { Host } from "../runtime/host.js";
import type { JobWorkspaces } from "../runtime/job-workspaces.js";
import type { RunWriter } from "../runtime/run-writer.js";
import { LeaseLost } from "../state/claim.js";

interface StopParts extends Pick<Host, "repo" | "worker" | "log"> {
  config: Config;
  writer: RunWriter;
  workspaces: JobWorkspaces;
}

function transitionFor({ config, log }: StopParts, error: unknown): (run: Run) => void {
  const limits = retryLimits(config);
  if (error instanceof RunHeld) return (run) => enqueue(run, error.hold.cause, error.hold.message, new Date());
  if (error instanceof Interruption) return (run) => continueLater(run, limits, new Date());
  if (!(error instanceof Failure)) log.detail("Stack", String(error instanceof Error ? error.stack : error));
  const why =
    error instanceof Failure ? error : new Failure("crash", `Harness met an unexpected error: ${messageOf(error)}`);
  return (run) => recordFailure(run, why, limits, new Date());
}

function pauseQueue(parts: StopParts, { role, message }: ProviderDown): Promise<void> {
  const { writer } = parts;
  const cause = outageLastedTooLong(writer.claim.queue, role, new Date())
    ? new Failure("provider_down", `The provider has been down for over a day. ${message}`)
    : new RunHeld(outageHold(message));
  return writer.release("provider down", transitionFor(parts, cause), (_, draft) =>
    beginOutage(draft.queue, role, message, new Date()),
  );
}

async function keepAsPatch(parts: StopParts, error: Unpushable): Promise<void> {
  const { repo, writer } = parts;
  const { issue_id: id, base_commit: base, head_commit: head, tasks } = writer.run;
  const patch = await repo.git.text(["diff-tree", "-p", "--binary", base, error.work]);
  const path = `patches/${id}.patch`;
  const wait = transitionFor(parts, error);
  const transition = (run: Run) => {
    wait(run);
    run.patch = path;
    if (!(error instanceof PushRefused)) return;
    run.head_commit = head;
    for (const task of run.tasks)
      task.draft_commit = tasks.find((saved) => saved.task_id === task.task_id)?.draft_commit ?? null;
  };
  await writer.release("keep a patch", transition, (_, draft) => draft.putText(path, `${patch}\n`));
}

/** Only seconds remain, so state comes before the comment. */
async function saveAtSignal({ worker, writer }: StopParts): Promise<void> {
  // A job cannot tell a cancel from a time limit or a runner's shutdown. The closing job can, so the lease is left to it.
  if (worker.owner.kind === "workflow") return writer.save("interrupted", undefined, { reason: "stop" });
  await writer.save("interrupted", (run) =>
    enqueue(run, "interrupted", "The work was interrupted, and is saved.", new Date()),
  );
  await writer.show();
}

/** Records why a job's work stopped, with what it had done so far, and lets the run go. */
export async function recordStop(parts: StopParts, thrown: unknown): Promise<void> {
  const { writer } = parts;
  const error = await parts.workspaces.blameFullDisk(writer.signal.aborted ? writer.signal.reason : thrown);
  if (error instanceof LeaseLost) throw error;
  if (error instanceof Interruption && error.reason === "signal") return saveAtSignal(parts);
  try {
    if (error instanceof ProviderDown) await pauseQueue(parts, error);
    else if (error instanceof Unpushable) await keepAsPatch(parts, error);
    else await writer.release("stop", transitionFor(parts, error));
  } catch (refusal) {
    // That save also pushed the unfinished work, which the repository may refuse (a workflow file, for example).
    if (!(refusal instanceof PushRefused)) throw refusal;
    await keepAsPatch(parts, refusal);
  }
}

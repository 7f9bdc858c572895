import { Failure, messageOf, PushRefused, Unpushable } from "../base/failure.js";
import { someOf } from "../base/text.js";
import { retryLimits } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import { moveToNewBase } from "../features/publish/new-base.js";
import { SecretRefusal } from "../git/refusals.js";
import { beginOutage, outageHold, outageLastedTooLong } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { continueLater, enqueue, recordFailure, returnTo } from "../run/transitions.js";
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

/** Takes the refused commits out of the run, and tells whoever does that work next what to avoid. */
function dropRefusedWork(run: Run, saved: Run, { refusal }: PushRefused): void {
  const places = refusal instanceof SecretRefusal ? refusal.places.map(({ path }) => path) : null;
  const advice =
    places &&
    `The last round was undone: GitHub refused a string that looks like a secret in ${someOf([...new Set(places)]) || "it"}. ` +
      "Do the work again without one. Where an example is needed, use a placeholder that is plainly no real key.";
  run.head_commit = saved.head_commit;
  for (const task of run.tasks) {
    const draft = saved.tasks.find(({ task_id }) => task_id === task.task_id)?.draft_commit ?? null;
    if (task.draft_commit !== draft) task.rejection = advice ?? task.rejection;
    task.draft_commit = draft;
  }
  if (run.fix && advice) run.fix.objection = advice;
}

const SECRET_NOTICE =
  "GitHub's push protection refused a string in the work that looks like a secret, so that round was done again.";

/** The executor gets one chance in a run to do without the string. After that a person is asked. */
async function redoWithoutSecret({ writer }: StopParts, error: unknown): Promise<boolean> {
  const saved = writer.run;
  if (!(error instanceof PushRefused && error.refusal instanceof SecretRefusal)) return false;
  if (saved.notices.includes(SECRET_NOTICE) || (saved.phase !== "executing" && saved.phase !== "fixing")) return false;
  const { phase } = saved;
  writer.notice(SECRET_NOTICE);
  await writer.save("undo a refused round", (run) => {
    dropRefusedWork(run, saved, error);
    returnTo(run, phase, new Date());
  });
  return true;
}

async function keepAsPatch(parts: StopParts, error: Unpushable): Promise<void> {
  const { repo, writer } = parts;
  const saved = writer.run;
  const { issue_id: id, base_commit: base } = saved;
  const patch = await repo.git.text(["diff-tree", "-p", "--binary", base, error.work]);
  const path = `patches/${id}.patch`;
  const wait = transitionFor(parts, error);
  const transition = (run: Run) => {
    wait(run);
    run.patch = path;
    if (error instanceof PushRefused) dropRefusedWork(run, saved, error);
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

/**
 * Records why a job's work stopped, with what it had done so far, and lets the run go. If the cause could be removed
 * instead, the run is still held, and this returns true.
 */
export async function recordStop(parts: StopParts, thrown: unknown): Promise<boolean> {
  const { writer } = parts;
  const error = await parts.workspaces.blameFullDisk(writer.signal.aborted ? writer.signal.reason : thrown);
  if (error instanceof LeaseLost) throw error;
  if ((await moveToNewBase(parts, error)) || (await redoWithoutSecret(parts, error))) return writer.claim.held;
  try {
    if (error instanceof Interruption && error.reason === "signal") await saveAtSignal(parts);
    else if (error instanceof ProviderDown) await pauseQueue(parts, error);
    else if (error instanceof Unpushable) await keepAsPatch(parts, error);
    else await writer.release("stop", transitionFor(parts, error));
  } catch (refusal) {
    // That save also pushed the unfinished work, which the repository may refuse (a workflow file, for example).
    if (!(refusal instanceof PushRefused)) throw refusal;
    if (!(await moveToNewBase(parts, refusal))) await keepAsPatch(parts, refusal);
  }
  return false;
}

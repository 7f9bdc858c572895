import type { Run } from "../../run/schema.js";
import { addNotice, enqueue, isAtWork, waitsFor } from "../../run/transitions.js";
import type { Host, Repository } from "../../runtime/host.js";
import { isFree } from "../../runtime/liveness.js";
import { showWritten } from "../../runtime/progress.js";
import { pinsFor } from "../../runtime/settings.js";
import type { StateDraft } from "../../state/draft.js";
import { flushIfStopped } from "../memory/write.js";
import { revoke } from "../queue/amend.js";
import { contentHash, repin, requestToResume, startOver } from "../queue/requests.js";
import { repliesToKeep, type CommandContext } from "./replies.js";
import { noteCommand, rulingOn, startsAfresh, VERBS, type Command } from "./verbs.js";

/** Returns null if the command does not apply. */
function revokeOnCommand(host: Host, id: string, command: Command): Promise<Run | null> {
  return revoke(host, id, command.verb, (run) => {
    if (rulingOn(run, command) !== "apply") return false;
    noteCommand(run, command, true);
    VERBS.get(command.verb)?.apply(run, command, { replies: [], edited: null, isUnattended: true, now: new Date() });
    return true;
  });
}

/**
 * Prepares a run to go on. If its issue was edited, the run starts over, as it would without a command. It then keeps
 * people's answers and the command's own words, but no approval.
 */
async function prepareToResume(
  repo: Repository,
  draft: StateDraft,
  run: Run,
  command: Command,
  { settings, edited }: CommandContext,
  now: Date,
) {
  const pins = await pinsFor(repo, settings);
  // A follow-up is about the pull request, which was made from the pinned text.
  if (edited === null || run.follow.current) {
    repin(run, pins);
    return run;
  }
  const request = { issue: edited, authority: "adopt_edits", trigger: run.trigger } as const;
  const fresh = startOver(draft, request, pins, run, now);
  fresh.clarifications = run.clarifications.filter(({ replies }) => replies.length > 0);
  fresh.directions = run.directions.filter(({ at }) => at === command.at.toISOString());
  fresh.workflow = run.workflow;
  enqueue(fresh, "slot", "It starts over shortly.", now);
  return fresh;
}

const STARTED_OVER =
  "The issue was edited after this run read it, so the run starts over on the new text, with a new plan. " +
  "No approval and no work is carried over.";

/** What to tell someone whose request has to wait. */
function waitingRequestText(run: Run, { verb }: Command): string | null {
  if (!VERBS.get(verb)?.isRequest || run.follow.requests.length === 0) return null;
  if (verb !== "adopt" || !waitsFor(run, "approval"))
    return "Noted. This run is busy or waits for something, and takes this up as soon as it is free.";
  return (
    "Noted. The run still waits for approval. It then keeps its plan, and the agents are given the edit. " +
    "What still does not fit the edit is changed once the pull request is open."
  );
}

/**
 * Decides whether a trusted person's command applies, and applies it in the same write that records it as seen.
 * `remark` is for that person, when the command did something that they may not expect.
 */
export async function applyCommand(host: Host, id: string, command: Command, context: CommandContext | null) {
  const revoked = VERBS.get(command.verb)?.revokes ? await revokeOnCommand(host, id, command) : null;
  if (revoked) return { ruling: "apply" as const, run: revoked, problem: null, remark: null };
  const { statusChanged, ...result } = await host.store.write(`${id}: command`, async (draft) => {
    const current = await draft.view.run(id);
    let run = current ?? (await draft.view.archivedRun(id));
    const verb = VERBS.get(command.verb);
    const edited = context?.edited ?? null;
    let ruling = rulingOn(run, command);
    // An archived run that did not deliver has lost its work, so there is nothing to amend.
    const isLost = current === null && run?.status !== "succeeded" && verb?.operands !== undefined;
    const problem = (run && ruling === "apply" && verb?.problem?.(run, command, edited)) || null;
    if (ruling === "apply" && (isLost || problem)) ruling = "does_not_apply";
    const shouldRecord =
      ruling === "apply" || (ruling !== "repeated" && command.commentId !== null && current !== null);
    if (run === null || verb === undefined || !shouldRecord)
      return { ruling, run, problem, remark: null, statusChanged: false };

    const [now, before, traceId] = [new Date(), run.status, run.trace_id];
    let remark: string | null = null;
    noteCommand(run, command, ruling === "apply");
    if (ruling === "apply") {
      const isUnattended = !isAtWork(run.status) || (await isFree(host, run.lease));
      const pinned = startsAfresh(command.verb, run, current === null) ? requestToResume(run).issue : null;
      const written = context?.replies ?? [];
      const replies = repliesToKeep(written, command);
      const dropped = written.length + Number(command.text !== "") - replies.length;
      if (dropped > 0) addNotice(run, `The answers were too many or too long, so no agent read the oldest ${dropped}.`);
      verb.apply(run, command, { replies, edited, isUnattended, now });
      // Whoever amends a criterion wants the kept work, so an edit of the issue is left for them to adopt.
      const unadopted = edited && !verb.operands && contentHash(edited) !== run.content_hash ? edited : null;
      if (context && (pinned || run.status === "queued"))
        run = await prepareToResume(host.repo, draft, run, command, { ...context, edited: unadopted ?? pinned }, now);
      remark = run.trace_id !== traceId && !pinned ? STARTED_OVER : waitingRequestText(run, command);
      await flushIfStopped(draft, run);
    }
    draft.putRun(run);
    return { ruling, run, problem, remark, statusChanged: run.status !== before };
  });
  if (statusChanged && result.run) await showWritten(host, result.run);
  return result;
}

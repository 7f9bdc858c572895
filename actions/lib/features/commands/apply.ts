import type { Run } from "../../run/schema.js";
import { addNotice, enqueue, isAtWork } from "../../run/transitions.js";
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
 * people's answers, but not their approval.
 */
async function prepareToResume(
  repo: Repository,
  draft: StateDraft,
  run: Run,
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
  fresh.workflow = run.workflow;
  enqueue(fresh, "slot", "It starts over shortly.", now);
  return fresh;
}

/** Decides whether a trusted person's command applies, and applies it in the same write that records it as seen. */
export async function applyCommand(host: Host, id: string, command: Command, context: CommandContext | null) {
  const revoked = VERBS.get(command.verb)?.revokes ? await revokeOnCommand(host, id, command) : null;
  if (revoked) return { ruling: "apply" as const, run: revoked, problem: null };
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
    if (run === null || verb === undefined || !shouldRecord) return { ruling, run, problem, statusChanged: false };

    const [now, before] = [new Date(), run.status];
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
        run = await prepareToResume(host.repo, draft, run, { ...context, edited: unadopted ?? pinned }, now);
      await flushIfStopped(draft, run);
    }
    draft.putRun(run);
    return { ruling, run, problem, statusChanged: run.status !== before };
  });
  if (statusChanged && result.run) await showWritten(host, result.run);
  return result;
}

import type { Run } from "../../run/schema.js";
import { enqueue, isAtWork } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { isFree } from "../../runtime/liveness.js";
import { showWritten } from "../../runtime/progress.js";
import { pinsFor } from "../../runtime/settings.js";
import type { StateDraft } from "../../state/draft.js";
import { flushIfStopped } from "../memory/write.js";
import { revoke } from "../queue/amend.js";
import { repin, requestToResume, startOver } from "../queue/requests.js";
import { adopted, type Background } from "./replies.js";
import { noteCommand, rulingOn, startsAfresh, VERBS, type Command, type Ruling } from "./verbs.js";

/** Unlike a pause, a cancel does not wait for the job: it revokes the lease and stops the workflow run. Null if refused. */
function cancelOnCommand(host: Host, id: string, command: Command): Promise<Run | null> {
  return revoke(host, id, "cancel", (run) => {
    if (rulingOn(run, command) !== "apply") return false;
    noteCommand(run, command, true);
    VERBS.get(command.verb)?.apply(run, command, { replies: [], isUnattended: true, now: new Date() });
    return true;
  });
}

interface Steered {
  ruling: Ruling;
  run: Run | null;
}

/** An edit starts the run over, as it does without a command. The answers are kept, and an approval is not. */
async function readied(
  host: Pick<Host, "repo">,
  draft: StateDraft,
  run: Run,
  { settings, edited }: Background,
  now: Date,
) {
  const pins = await pinsFor(host.repo, settings);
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

/** Rules on a trusted person's command and applies it, in the one write that also notes it as seen. */
export async function steer(host: Host, id: string, command: Command, background: Background | null): Promise<Steered> {
  const cancelled = command.verb === "cancel" ? await cancelOnCommand(host, id, command) : null;
  if (cancelled) return { ruling: "apply", run: cancelled };
  const { moved, ...steered } = await host.store.write(`${id}: command`, async (draft) => {
    const current = await draft.view.run(id);
    let run = current ?? (await draft.view.archivedRun(id));
    const ruling = rulingOn(run, command);
    const verb = VERBS.get(command.verb);
    const isNoted = ruling === "apply" || (ruling !== "repeated" && command.commentId !== null && current !== null);
    if (run === null || verb === undefined || !isNoted) return { ruling, run, moved: false };

    const [now, before] = [new Date(), run.status];
    noteCommand(run, command, ruling === "apply");
    if (ruling === "apply") {
      const isUnattended = !isAtWork(run.status) || (await isFree(host, run.lease));
      const pinned = startsAfresh(command.verb, run, current === null) ? requestToResume(run).issue : null;
      verb.apply(run, command, { replies: adopted(background?.replies ?? [], command), isUnattended, now });
      if (background && (pinned || run.status === "queued"))
        run = await readied(host, draft, run, { ...background, edited: background.edited ?? pinned }, now);
      await flushIfStopped(draft, run);
    }
    draft.putRun(run);
    return { ruling, run, moved: run.status !== before };
  });
  if (moved && steered.run) await showWritten(host, steered.run);
  return steered;
}

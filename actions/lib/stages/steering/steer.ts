import type { IssueText } from "../../run/admission.js";
import { adopted } from "../../run/commands-replies.js";
import { noteCommand, rulingOn, VERBS, type Command, type Ruling } from "../../run/commands.js";
import { startsAfresh } from "../../run/ending-verbs.js";
import type { Clarification, Run } from "../../run/schema.js";
import { enqueue, isAtWork } from "../../run/transitions.js";
import type { StateDraft } from "../../state/draft.js";
import type { Host } from "../host/host.js";
import { isFree } from "../host/liveness.js";
import { pinsFor, type Settings } from "../host/settings.js";
import { repin, requestToResume, startOver } from "../lifecycle/admit.js";
import { showWritten } from "../lifecycle/progress.js";
import { cancelOnCommand } from "./cancel.js";
import { flushIfStopped } from "./flush-stopped.js";

/** What the issue adds to a command that starts work. */
export interface Background {
  /** Today's, since a person who resumes a run has often just changed the config for it. */
  settings: Settings;
  replies: Clarification["replies"];
  /** The issue, if a trusted person has edited it since the run pinned its text. */
  edited: IssueText | null;
}

export interface Steered {
  ruling: Ruling;
  run: Run | null;
}

/** An edit starts the run over, as it does without a command. The answers are kept, and an approval is not. */
async function readied(host: Host, draft: StateDraft, run: Run, { settings, edited }: Background, now: Date) {
  const pins = await pinsFor(host, settings);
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

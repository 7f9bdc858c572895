import type { Verb } from "./commands.js";
import type { Run } from "./schema.js";
import { cancel, enqueue, hasEnded } from "./transitions.js";

/** What a run waits for when nothing went wrong. Each has its own verb. */
const NO_FAULT = ["question", "approval", "paused"];

function hasStopped({ status, error_code }: Run): boolean {
  if (status === "waiting") return !NO_FAULT.includes(error_code ?? "");
  return status === "failed" || status === "cancelled" || status === "retrying";
}

/** A failed run has no way on, and an archived one has lost its work. */
export function startsAfresh(verb: string, run: Run, isArchived: boolean): boolean {
  return verb === "retry" && (run.status === "failed" || isArchived);
}

export const ENDING_VERBS: Record<string, Verb> = {
  retry: {
    does: "start a failed run over, or go on with one that was cancelled or met a fault",
    startsWork: true,
    appliesTo: hasStopped,
    // A comment's time is in whole seconds.
    answers: (run) => run.status_changed_at?.replace(/\.\d+Z$/, "Z"),
    apply(run, { by, commentId }, { now }) {
      // The run no longer rests on the label, whose removal may be what stopped it.
      if (hasEnded(run.status) && run.trigger === "label") run.trigger = commentId === null ? "cli" : "dispatch";
      if (commentId !== null) run.requested_by = by;
      if (run.status === "failed") return;
      run.metrics.interventions += 1;
      enqueue(run, "slot", "It starts shortly.", now);
    },
  },

  cancel: {
    does: "end the run, and keep the work that was accepted",
    startsWork: false,
    appliesTo: ({ status }) => !hasEnded(status),
    apply: (run, { by }, { now }) => cancel(run, `Cancelled by ${by}.`, now),
  },
};

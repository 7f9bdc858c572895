import { clip } from "../base/text.js";
import type { Verb } from "./commands.js";
import { LONGEST_MESSAGE } from "./follow-asks.js";
import { takesRequests } from "./follow-up.js";
import { requestFollowUp } from "./transitions.js";

function requesting(kind: "fix" | "recheck"): Omit<Verb, "does"> {
  return {
    startsWork: true,
    isRequest: true,
    appliesTo: takesRequests,
    apply(run, { by, text }, { now }) {
      requestFollowUp(run, [{ kind, by, text: kind === "fix" ? clip(text, LONGEST_MESSAGE) : "" }], now);
    },
  };
}

export const FOLLOW_VERBS: Record<string, Verb> = {
  fix: {
    does: "change the pull request, as an instruction and its unresolved threads ask",
    takes: "what to change",
    ...requesting("fix"),
  },
  recheck: { does: "run the checks and the review again on the pull request", ...requesting("recheck") },
};

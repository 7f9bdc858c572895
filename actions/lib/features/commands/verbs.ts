import { clip } from "../../base/text.js";
import { typeOf } from "../../run/analysis.js";
import { acceptsFollowUps } from "../../run/follow-up.js";
import type { Clarification, Run } from "../../run/schema.js";
import { approvalDueSince, sprintToApprove } from "../../run/sprints.js";
import {
  cancel,
  enqueue,
  hasEnded,
  isAtWork,
  pause,
  plannedAt,
  requestFollowUp,
  waitsFor,
} from "../../run/transitions.js";
import type { CommentId } from "../../trackers/tracker.js";
import { LONGEST_MESSAGE } from "../follow-up/asks.js";
import { adoptEdit } from "../follow-up/edits.js";
import type { IssueText } from "../queue/requests.js";
import { amendByHand, amendmentProblem, mayAmend } from "./amend.js";
import { acceptSplit, splitProblem } from "./split.js";

const COMMANDS_REMEMBERED = 100;

/** What a person with write access has told Harness to do, in a comment or a terminal. */
export interface Command {
  /** As it was typed, so it may not be in `VERBS`. */
  verb: string;
  /** Whatever follows the verb. */
  text: string;
  by: string;
  at: Date;
  commentId: CommentId | null;
}

/** The facts that a verb needs and cannot read from the run. */
interface VerbContext {
  replies: Clarification["replies"];
  /** The issue, if a trusted person has edited it. */
  edited: IssueText | null;
  /** No live job holds the run. */
  isUnattended: boolean;
  now: Date;
}

interface Verb {
  /** Completes "It will …". */
  does: string;
  /** Describes the text after the verb, if the verb takes any. */
  takes?: string;
  /** In a terminal, the arguments that make up the start of that text. */
  operands?: [name: string, description: string][];
  /** The verb leaves the run queued, and the caller then starts the work. */
  startsWork: boolean;
  /** The verb requests a follow-up. Requests add up, so a later one does not make an earlier command stale. */
  isRequest?: boolean;
  /** Unlike a pause, the verb stops a job at once. */
  revokes?: boolean;
  appliesTo(run: Run): boolean;
  /** Why the verb does not apply, where the run's status does not explain it. */
  whyNot?(run: Run): string | null;
  /** When the plan, question or stop that the verb responds to arose. An older command was about something else. */
  notBefore?(run: Run): string | undefined;
  /** Why this very command cannot be applied, although the verb applies to the run. */
  problem?(run: Run, command: Command, edited: IssueText | null): string | null;
  apply(run: Run, command: Command, facts: VerbContext): void;
}

/** The reasons to wait that are not faults. `approve` and `continue` end these waits, and `retry` does not. */
const ROUTINE_WAITS = ["question", "approval", "paused"];

function hasStopped({ status, error_code }: Run): boolean {
  if (status === "waiting") return !ROUTINE_WAITS.includes(error_code ?? "");
  return status === "failed" || status === "cancelled" || status === "retrying";
}

function requeue(run: Run, now: Date): void {
  run.metrics.interventions += 1;
  enqueue(run, "slot", "It starts shortly.", now);
}

function direct(run: Run, { by, at }: Command, text: string): void {
  if (text !== "") run.directions.push({ by, at: at.toISOString(), text: clip(text, LONGEST_MESSAGE) });
}

function followUpVerb(kind: "fix" | "recheck"): Omit<Verb, "does"> {
  return {
    startsWork: true,
    isRequest: true,
    appliesTo: acceptsFollowUps,
    apply(run, { by, text }, { now }) {
      requestFollowUp(run, [{ kind, by, text: kind === "fix" ? clip(text, LONGEST_MESSAGE) : "" }], now);
    },
  };
}

function amendingVerb(action: "replace" | "retire"): Omit<Verb, "does"> {
  return {
    startsWork: true,
    appliesTo: mayAmend,
    notBefore: plannedAt,
    problem: (run, { text }) => amendmentProblem(action, run, text),
    apply: (run, command, { now }) => amendByHand(action, run, command, now),
  };
}

const CRITERION: [string, string] = ["<criterion>", "its id, such as T1.1, as `harness status ID` lists it"];

export const VERBS: ReadonlyMap<string, Verb> = new Map(
  Object.entries<Verb>({
    approve: {
      does: "approve the plan or its next sprint, and start the work",
      takes: "what the executor and the reviewers must also keep to",
      startsWork: true,
      appliesTo: (run) => waitsFor(run, "approval"),
      notBefore: approvalDueSince,
      apply(run, command, { now }) {
        (sprintToApprove(run) ?? run).approval = { by: command.by, at: command.at.toISOString() };
        direct(run, command, command.text);
        requeue(run, now);
      },
    },

    continue: {
      does: "go on with a run that waits or is paused",
      takes: "an answer to the analyst's questions, or else what the agents must also keep to",
      startsWork: true,
      appliesTo: (run) => run.pause !== null || (run.status === "waiting" && !waitsFor(run, "approval")),
      notBefore: (run) => (waitsFor(run, "question") ? run.analysis?.at : undefined),
      apply(run, command, { replies, now }) {
        const { by, at, text } = command;
        if (waitsFor(run, "question")) {
          run.clarifications.push({ questions: run.analysis?.questions ?? [], replies, by, at: at.toISOString() });
          run.analysis = null;
        } else direct(run, command, text);
        run.pause = null;
        if (run.status === "waiting") requeue(run, now);
      },
    },

    pause: {
      does: "stop the work and keep it",
      startsWork: false,
      appliesTo: ({ status }) => isAtWork(status) || status === "queued" || status === "retrying",
      apply(run, { by, at }, { isUnattended, now }) {
        // A live job stops by itself, so that it can save the round that it is in.
        if (isAtWork(run.status) && !isUnattended) run.pause = { by, at: at.toISOString() };
        else pause(run, by, now);
      },
    },

    retry: {
      does: "start a failed run over, or go on with one that was cancelled or met a fault",
      startsWork: true,
      appliesTo: hasStopped,
      // A comment's time is in whole seconds.
      notBefore: (run) => run.status_changed_at?.replace(/\.\d+Z$/, "Z"),
      apply(run, { by, commentId }, { now }) {
        // The run no longer depends on the label, whose removal may be what stopped it.
        if (hasEnded(run.status) && run.trigger === "label") run.trigger = commentId === null ? "cli" : "dispatch";
        if (commentId !== null) run.requested_by = by;
        if (run.status !== "failed") requeue(run, now);
      },
    },

    cancel: {
      does: "end the run, and keep the work that was accepted",
      startsWork: false,
      revokes: true,
      appliesTo: ({ status }) => !hasEnded(status),
      apply: (run, { by }, { now }) => cancel(run, `Cancelled by ${by}.`, now),
    },

    split: {
      does: "open the sub-issues that the analyst proposed, and leave the work to them",
      startsWork: false,
      revokes: true,
      appliesTo: (run) => splitProblem(run) === null,
      whyNot: splitProblem,
      notBefore: (run) => run.analysis?.at,
      apply: (run, { by }, { now }) => acceptSplit(run, by, now),
    },

    fix: {
      does: "change the pull request, as an instruction and its unresolved threads ask",
      takes: "what to change",
      ...followUpVerb("fix"),
    },

    recheck: { does: "run the checks and the review again on the pull request", ...followUpVerb("recheck") },

    amend: {
      does: "give a criterion another command, and go on with the work that is kept",
      operands: [CRITERION, ["<command>", "its new command, in quotes"]],
      ...amendingVerb("replace"),
    },

    drop: {
      does: "drop a criterion or a test that is switched off, and go on with the work that is kept",
      operands: [CRITERION],
      takes: "why, for the pull request",
      ...amendingVerb("retire"),
    },

    adopt: {
      does: "change the work to fit an edit of the issue",
      startsWork: true,
      isRequest: true,
      appliesTo: (run) =>
        acceptsFollowUps(run) || (run.plan !== null && !hasEnded(run.status) && typeOf(run) !== "RESEARCH"),
      problem: (_run, _command, edited) =>
        edited
          ? null
          : "There is nothing to adopt: nobody with write access has edited the issue since its text was pinned.",
      apply(run, command, { edited, now }) {
        if (edited === null) return;
        const request = adoptEdit(run, edited, command.by, now);
        // The request waits for the pull request, and the tasks that are left must not be done on the old text.
        if (waitsFor(run, "approval")) direct(run, command, request);
      },
    },
  }),
);

/** Whether the command starts the run over. A failed run cannot be resumed, and an archived run has lost its work. */
export function startsAfresh(verb: string, run: Run, isArchived: boolean): boolean {
  return verb === "retry" && (run.status === "failed" || isArchived);
}

/** Null for a comment that is not addressed to Harness. */
export function parseCommand(body: string): Pick<Command, "verb" | "text"> | null {
  const [head, word = ""] = /^\s*\/harness(?!\S)\s*([^\s，。：；！]*)[，。：；！]?/i.exec(body) ?? [];
  if (head === undefined) return null;
  return { verb: word.toLowerCase().replace(/[.,:;!]$/, ""), text: body.slice(head.length).trim() };
}

export type Refusal = "unknown_verb" | "no_run" | "does_not_apply" | "too_early";
type Ruling = "apply" | "repeated" | Refusal;

export function rulingOn(run: Run | null, command: Command): Ruling {
  const { commentId } = command;
  if (commentId !== null && run?.commands.some((seen) => seen.comment_id === commentId)) return "repeated";
  const verb = VERBS.get(command.verb);
  if (verb === undefined) return "unknown_verb";
  if (run === null) return "no_run";
  if (!verb.appliesTo(run)) return "does_not_apply";
  if (commentId === null) return "apply";

  // A comment's job may start long after it was written, and after a later comment's.
  const isLater = (other: CommentId | null) =>
    typeof other === "number" && typeof commentId === "number" && other > commentId;
  const isSuperseded = run.commands.some(
    (seen) => seen.applied && isLater(seen.comment_id) && !VERBS.get(seen.verb)?.isRequest,
  );
  const since = Date.parse(verb.notBefore?.(run) ?? run.started_at);
  return isSuperseded || command.at.getTime() < since ? "too_early" : "apply";
}

/** Records a command as seen. A refused one is recorded too, or re-running its event could apply it later. */
export function noteCommand(run: Run, { verb, by, at, commentId }: Command, applied: boolean): void {
  const seen = { verb, by, at: at.toISOString(), comment_id: commentId, applied };
  run.commands = [...run.commands, seen].slice(-COMMANDS_REMEMBERED);
}

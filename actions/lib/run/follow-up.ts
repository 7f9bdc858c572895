import { clip } from "../base/text.js";
import { diagnosisOf } from "./diagnosis.js";
import type { Ask, FollowRequest, FollowResult, FollowUp, SettledAsk } from "./follow-up-schema.js";
import { isLocal, workBranch } from "./names.js";
import { isBlocking } from "./review.js";
import type { Run } from "./schema.js";

const RESULTS_KEPT = 20;
const LONGEST_DETAIL = 4000;

export type FollowUpEnding = Pick<FollowResult, "outcome" | "detail">;

export function pullFromUrl(url: string | null): Run["pull"] {
  const number = /\/pulls?\/(\d+)$/.exec(url ?? "")?.[1];
  return number === undefined ? null : { number: Number(number), state: "open", closed_at: null };
}

/** A run that an earlier release finished has `pr_url` but no `pull`. */
export function pullOfRun(run: Run): Run["pull"] {
  return isLocal(run) ? null : (run.pull ?? pullFromUrl(run.pr_url));
}

/** Whether the run can be followed up: it has published a change, and has a plan whose checks can judge a fix. */
export function acceptsFollowUps(run: Run): boolean {
  if (run.status === "failed" || run.status === "cancelled" || run.pull?.state === "merged") return false;
  return run.published_commits.length > 0 && (run.status !== "succeeded" || run.plan !== null);
}

export const isRecheck = (followUp: FollowUp | null) => followUp?.requests[0]?.kind === "recheck";

/** The work of a fix that failed stays on the work branch, for as long as its pull request could use it. */
export function keepsFailedFix({ follow, pull }: Run): boolean {
  return follow.history.at(-1)?.outcome === "failed" && (pull?.state ?? "open") === "open";
}

export function lastFollowUpSucceeded({ follow }: Run): boolean {
  return !["failed", "rejected", "cancelled"].includes(follow.history.at(-1)?.outcome ?? "");
}

/** What the last recheck of this head found wrong, with the findings that block. Null unless it was rejected. */
export function rejectionOf({ follow, review_feedback }: Run, head: string): string | null {
  const last = follow.history.findLast(({ commit }) => commit === head);
  if (last?.outcome !== "rejected") return null;
  const findings = review_feedback
    .filter(isBlocking)
    .map(({ file, line, issue }) => [[file, line].filter(Boolean).join(":"), issue].filter(Boolean).join(": "));
  return [last.detail, ...findings].filter(Boolean).join("\n");
}

/** Only a person's words change what the work is held to. A failed check's log does not. */
export const isRequest = (ask: Ask) => ask.kind !== "check";

export const textOf = ({ messages }: Ask) => messages.map(({ text }) => text).join("\n");

/** The first release kept only each request's first line and its answer, in the follow-up's `detail`. */
function askedBeforeRecords({ follow }: Run): SettledAsk[] {
  return follow.history
    .filter(
      ({ kinds, outcome, detail }) =>
        outcome === "pushed" && detail && (kinds.includes("fix") || kinds.includes("review")),
    )
    .map(({ detail }, index) => ({
      id: `R${index + 1}`,
      kind: "instruction",
      messages: [{ by: null, text: detail ?? "" }],
      thread: null,
      answer: null,
      outcome: "landed",
      failure: null,
    }));
}

/** The review cycle from which the limits on reviews are counted. A follow-up starts a new count. */
export const firstCycle = (run: Run) => run.follow.current?.cycle ?? 1;

/** What is put back when a follow-up leaves the pull request as it was. */
const RESTORED = [
  ...(["base_branch", "base_commit", "head_commit", "tasks", "recent_rounds", "accounts", "notices"] as const),
  ...(["ci", "check_edits", "flags", "proof", "test_disputes", "review_passed", "review_feedback", "work"] as const),
];

/**
 * Starts a follow-up for the waiting requests. All fixes are taken together, and before any recheck, because a fix that
 * is pushed makes the recheck unnecessary.
 */
export function openFollowUp(run: Run): void {
  const isFix = ({ kind }: FollowRequest) => kind !== "recheck";
  const waiting = run.follow.requests;
  const requests = waiting.some(isFix) ? waiting.filter(isFix) : waiting;
  run.follow.asked ??= askedBeforeRecords(run);
  run.follow.ask_count = Math.max(run.follow.ask_count, run.follow.asked.length);
  const before = structuredClone(Object.fromEntries(RESTORED.map((key) => [key, run[key]])));
  const unstarted = { asks: [], left_out: 0, head: null, base: null, origin: null, commit: null };
  run.follow.requests = waiting.filter((request) => !requests.includes(request));
  run.follow.current = { cycle: ++run.review_cycle, requests, before, ...unstarted, pushed: false, failure: null };
  run.pull = pullOfRun(run);

  // The work branch was deleted when the run succeeded, so nothing keeps these commits alive.
  run.head_commit = null;
  for (const task of run.tasks) task.draft_commit = null;
  Object.assign(run, { phase: "planning", attempt: 1, continuations: 0, review_passed: false });
}

export function closeFollowUp(run: Run, followUp: FollowUp, ending: FollowUpEnding, now: Date): void {
  const outcome = followUp.pushed ? "pushed" : ending.outcome;
  const commit = followUp.pushed ? followUp.commit : ["passed", "rejected"].includes(outcome) ? followUp.head : null;
  const hasWork = run.head_commit !== null && run.head_commit !== followUp.origin;
  const failure = outcome === "failed" && {
    asks: followUp.asks.filter(isRequest).map(({ id }) => id),
    diagnosis: diagnosisOf(run),
    ...(hasWork && { work_branch: workBranch(run.issue_id) }),
  };
  if (commit === null) Object.assign(run, followUp.before);
  Object.assign(run, { phase: "done", fix: null, patch: null, unclaimed_paths: [] });

  const kinds = [...new Set(followUp.requests.map(({ kind }) => kind))];
  const detail = ending.detail && clip(ending.detail, LONGEST_DETAIL);
  const { follow } = run;
  const settled = followUp.asks.filter(isRequest).map((ask): SettledAsk => ({
    ...ask,
    outcome: outcome === "pushed" ? "landed" : outcome === "failed" || outcome === "cancelled" ? outcome : "declined",
    failure: failure ? [detail?.split("\n\n")[0], ...failure.diagnosis].join("\n") : null,
  }));
  const earlier = follow.asked ?? askedBeforeRecords(run);
  follow.asked = [...earlier.filter(({ id }) => !settled.some((ask) => ask.id === id)), ...settled];
  const result = { kinds, outcome, commit, detail, ...failure, at: now.toISOString() };
  follow.history = [...follow.history, result].slice(-RESULTS_KEPT);
  follow.current = null;
  if (ending.outcome === "cancelled") follow.requests = [];
  else if (followUp.pushed) follow.requests = follow.requests.filter(({ kind }) => kind !== "recheck");
}

/**
 * The follow-up state that carries over when a run starts again on the same branch, including people's unmet requests.
 */
export function inheritedFollow({ follow }: Run): Partial<Run["follow"]> {
  const unmet = [...(follow.current?.requests ?? []), ...follow.requests].filter(({ by }) => by !== null);
  return {
    requests: unmet,
    ask_count: follow.ask_count,
    reviews: follow.reviews,
    stacked_commits: follow.stacked_commits,
  };
}

export function followUpOf(run: Run): FollowUp {
  if (run.follow.current === null) throw new Error(`${run.issue_id} has no follow-up under way`);
  return run.follow.current;
}

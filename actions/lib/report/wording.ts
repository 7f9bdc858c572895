import { shellWord } from "../base/text.js";
import { externalOf } from "../run/names.js";
import type { Phase, Run, Spend, Status, Task } from "../run/schema.js";
import { isSplit, proposedSplit } from "../run/split.js";
import { sprintToApprove } from "../run/sprints.js";
import { switchedOff } from "../run/switched-off.js";
import { criteriaOf, dueTasks, liveTasks } from "../run/tasks.js";
import { isAtWork, waitsFor } from "../run/transitions.js";
import { code } from "./escape.js";

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function dotted(facts: (string | null | false)[]): string {
  return facts.filter(Boolean).join(" · ");
}

export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Tokens with no known price are named, so that they never read as free. */
export function cost({ cost_usd, unpriced_tokens }: Pick<Spend, "cost_usd" | "unpriced_tokens">): string {
  const dollars = cost_usd > 0 && cost_usd < 0.01 ? "under $0.01" : `$${cost_usd.toFixed(2)}`;
  if (unpriced_tokens === 0) return dollars;
  const unpriced = `${withCommas(unpriced_tokens)} tokens of unknown price`;
  return cost_usd === 0 ? unpriced : `${dollars} + ${unpriced}`;
}

const PHASE_WORDS: Record<Phase, string> = {
  planning: "planning",
  executing: "writing the change",
  reviewing: "in review",
  fixing: "fixing",
  reconciling: "publishing",
  done: "finishing",
};

const FOLLOW_UP_WORDS = { ...PHASE_WORDS, planning: "reading the pull request", reconciling: "answering" };

const IDLE_WORDS: Partial<Record<Status, string>> = {
  queued: "queued",
  retrying: "will retry",
  waiting: "waiting for you",
  succeeded: "succeeded",
  failed: "failed",
  cancelled: "cancelled",
};

const isDone = (task: Task) => task.status === "completed";

/** Whether a run that has stopped has saved work that was not published. */
export function hasKeptWork(run: Run): boolean {
  const hasWork = run.head_commit !== null || run.tasks.some((task) => task.draft_commit !== null);
  return hasWork && !isAtWork(run.status) && run.status !== "succeeded";
}

/** Set when the last thing asked of a delivered run went wrong. Its status is still `succeeded`, but that is not the news. */
export function followUpFault({ status, follow }: Run): string | null {
  const last = status === "succeeded" ? follow.history.at(-1) : undefined;
  if (last?.outcome === "rejected") return "delivered, but it fails its recheck";
  if (last?.outcome !== "failed") return null;
  return `delivered, but the ${last.kinds.includes("recheck") ? "recheck" : "fix"} failed`;
}

/** Status and phase in a few words, such as "in review" or "failed while planning". */
export function statusText(run: Run): string {
  const isChecking = run.phase === "executing" && run.tasks.length > 0 && dueTasks(run).every(isDone);
  const words = run.follow.current ? FOLLOW_UP_WORDS : PHASE_WORDS;
  const phase = isChecking ? "running the checks" : words[run.phase];
  const status = IDLE_WORDS[run.status];
  if (status === undefined) return phase;
  if (waitsFor(run, "paused")) return `paused while ${phase}`;
  if (waitsFor(run, "question")) return "waiting for an answer";
  if (waitsFor(run, "approval")) return "waiting for approval";
  if (run.error_code === "blocked") return "blocked by another issue";
  if (isSplit(run) && run.status !== "succeeded") return "split into sub-issues";
  if (run.error_code === "disputed") return "waiting for your decision";
  if (run.status === "succeeded")
    return followUpFault(run) ?? (run.proof?.kind === "unproven" ? `${status}, but not proven` : status);
  if (run.phase === "done") return status;
  if (run.status === "failed" || run.status === "cancelled") return `${status} while ${phase}`;
  return run.status === "queued" && (run.plan === null || run.phase === "planning")
    ? status
    : `${status} (stopped while ${phase})`;
}

/** How far the run has come: tasks, review rounds and cost, each once there is any. */
export function progressFigures(run: Run): string {
  const tasks = liveTasks(run);
  const done = tasks.filter(isDone);
  return dotted([
    tasks.length > 0 && `${done.length} of ${counted(tasks.length, "task")} done`,
    run.review_history.length > 0 && counted(run.review_history.length, "review round"),
    run.usage.calls > 0 && cost(run.usage),
  ]);
}

/** Without an issue or a pull request on GitHub, the one place where every command works is a terminal. */
export const needsTerminal = (run: Run) => run.issue_number === null && run.pull === null;

/** A command as its reader would type it. */
export function typed(run: Run, verb: string, rest = ""): string {
  const line = needsTerminal(run) ? `harness ${verb} ${shellWord(run.issue_id)}` : `/harness ${verb}`;
  return code(`${line} ${rest}`.trim());
}

/** The way out for a run that has stopped at a criterion's check. */
export function howToAmend(run: Run): string | null {
  const failing = criteriaOf(run).filter(({ after }) => after?.passed === false);
  const [first] = failing;
  if (!["disputed", "task_blocked", "ci_failed"].includes(run.error_code ?? "")) return null;
  const isLocal = needsTerminal(run);
  if (!first) {
    const [test] = switchedOff(run);
    const drop = test && typed(run, "drop", isLocal ? shellWord(test) : test);
    return drop
      ? `If a test may go, ${isLocal ? "run" : "comment"} ${drop}, with its name or its file's. The kept work is then checked again.`
      : null;
  }
  const id = isLocal ? shellWord(first.id) : first.id;
  const others = failing.slice(1, 6).map((criterion) => code(criterion.id));
  return (
    `If the check ${code(first.command ?? "")} is wrong, ${isLocal ? "run" : "comment"} ` +
    `${typed(run, "amend", `${id} ${isLocal ? '"COMMAND"' : "COMMAND"}`)} with the right command, or ${typed(run, "drop", id)} to give up what it asks for. ` +
    `The kept work is then checked again.${others.length > 0 ? ` These fail too: ${others.join(", ")}.` : ""}`
  );
}

/** How to take up the analyst's split, where there is one that Harness can open. */
export function howToSplit(run: Run): string | null {
  const { length } = proposedSplit(run);
  if (length === 0 || run.split || externalOf(run.issue_id)) return null;
  const give =
    run.workflow === null
      ? `run ${code(`harness split ${shellWord(run.issue_id)}`)}`
      : "someone with write access comments `/harness split`";
  return `To have the work done as ${length} sub-issues instead, ${give}.`;
}

/** The ways to say no to what waits for approval. */
export function howToCorrect(run: Run): string {
  const example = typed(run, "approve", needsTerminal(run) ? '-m "but change X"' : "but change X");
  const lost = sprintToApprove(run) ? ", without the work so far" : "";
  return (
    `To correct it as it goes on, add your words, as in ${example}: the executor and the reviewers are held to them. ` +
    `For another plan, edit the issue: the run then starts over, at the next command if not sooner${lost}.`
  );
}

function howToCommand(run: Run): string | null {
  const inTerminal = (verb: string, rest = "") => `\`harness ${verb} ${shellWord(run.issue_id)}${rest}\``;
  const give = (verb: string) =>
    run.issue_number === null
      ? `run ${inTerminal(verb)}`
      : `someone with write access comments \`/harness ${verb}\`, or runs ${inTerminal(verb)}`;
  if (waitsFor(run, "paused")) return `To go on from here, ${give("continue")}.`;
  const sprint = waitsFor(run, "approval") && sprintToApprove(run);
  if (sprint) return `To start sprint ${sprint.number}, ${give("approve")}. ${howToCorrect(run)}`;
  if (waitsFor(run, "approval")) return `To approve the plan, ${give("approve")}. ${howToCorrect(run)}`;
  if (run.error_code === "cycle") return "A sweep then notices, and the runs start by themselves.";
  if (isSplit(run) && run.status !== "succeeded")
    return `Close this issue when its sub-issues are done. ${typed(run, "retry")} would do it as one issue after all.`;
  if (!waitsFor(run, "question")) return null;
  const answer =
    run.issue_number === null
      ? `To answer, run ${inTerminal("continue", ' -m "your answer"')}.`
      : `Answer in a comment. Then ${give("continue")}.`;
  return `${answer} The command alone leaves it to Harness's judgement. ${howToSplit(run) ?? ""}`.trim();
}

/**
 * Whether the run must be restarted from its issue. A retry refuses an imported run whose issue has no label, and the
 * state does not say whether it has one.
 */
export const needsItsIssue = (run: Run) => run.imported !== null && run.issue_number !== null;

/** How a person gets a stopped run going again. */
export function howToResume(run: Run): string | null {
  const { status, issue_number: number, error_code } = run;
  const command = howToCommand(run);
  if (command !== null) return command;
  const goOn = run.imported
    ? "start over"
    : error_code === "disputed"
      ? "keep the check and try again"
      : "go on from here";
  const verb =
    status === "failed" ? (hasKeptWork(run) ? "plan again, starting from the kept work" : "start over") : goOn;
  const isStopped = ["waiting", "failed", "cancelled"].includes(status);
  if (number === null) {
    if (error_code === "interrupted") return `To ${verb}, name the issue to \`harness run\` again.`;
    const orWorkflow = run.workflow === null ? "" : `, or run the workflow with the issue ${code(run.issue_id)}`;
    return isStopped ? `To ${verb}, run \`harness retry ${shellWord(run.issue_id)}\`${orWorkflow}.` : null;
  }
  if (!isStopped) return null;
  if (needsItsIssue(run)) return `To start over, apply the label again, or run the workflow with issue ${number}.`;
  return `To ${verb}, comment \`/harness retry\`, apply the label again, or run the workflow with issue ${number}.`;
}

export function retryTime(run: Run): string | null {
  if (run.next_retry_at === null || (run.status !== "retrying" && run.status !== "queued")) return null;
  return `Next try after ${run.next_retry_at.slice(0, 19).replace("T", " ")} UTC.`;
}

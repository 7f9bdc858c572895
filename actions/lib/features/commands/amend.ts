// A person's own amendment of a criterion. It needs no arbiter, since the request is theirs to change.
import { clip } from "../../base/text.js";
import { code, inline } from "../../report/escape.js";
import { amend, LONGEST_REASON, reopenTasks } from "../../run/amendments.js";
import type { TestDispute } from "../../run/evidence-schema.js";
import { acceptsFollowUps } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { switchedOff, testsNamed } from "../../run/switched-off.js";
import { criteriaOf, liveTasks } from "../../run/tasks.js";
import { awaitsCommand, enqueue, requestFollowUp } from "../../run/transitions.js";

type Action = "replace" | "retire";

const MOST_LISTED = 30;

/** A job at work holds the old criteria, so the run has to be at rest. */
export function mayAmend(run: Run): boolean {
  if (run.status === "succeeded") return acceptsFollowUps(run);
  return run.plan !== null && ["waiting", "failed", "cancelled"].includes(run.status);
}

/** The text is a criterion's id, and then the rest. A command may be written as code, in backticks or a fence. */
function parse(run: Run, text: string) {
  const [first = ""] = text.split(/\s/);
  const startsWith = (id: string) =>
    first.replace(/[`:]/g, "").toLowerCase() === id.toLowerCase() || text.startsWith(`${id} `) || text === id;
  const criterion = criteriaOf(run).find(({ id }) => startsWith(id));
  const rest = text
    .slice(Math.max(first.length, criterion?.id.length ?? 0))
    .replaceAll("\r\n", "\n")
    .trim();
  const [, , fenced] = /^(```+)\w*\n(.*)\n\1$/s.exec(rest) ?? /^(`+)([^`].*?)\1$/s.exec(rest) ?? [];
  return { criterion, rest: (fenced ?? rest).trim() };
}

/** A test's name may hold spaces, so the name is the longest start of the text that means a test, and the rest is why. */
function droppedTests(action: Action, run: Run, text: string): Pick<TestDispute, "name" | "reason" | "retired">[] {
  const words = action === "retire" ? text.slice(0, LONGEST_REASON).split(/\s+/) : [];
  const readings = words.map((_, index) => {
    const name = words.slice(0, index + 1).join(" ");
    return { name, reason: words.slice(index + 1).join(" "), retired: testsNamed(switchedOff(run), name) };
  });
  return readings.filter(({ retired }) => retired.length > 0).slice(-1);
}

export function amendmentProblem(action: Action, run: Run, text: string): string | null {
  const { criterion, rest } = parse(run, text);
  if (criterion ? action === "retire" || rest !== "" : droppedTests(action, run, text).length > 0) return null;
  const rows = criteriaOf(run).map(
    ({ id, description, command }) =>
      `- ${code(id)} ${inline(description)}${command ? `: ${code(clip(command, 300))}` : ""}`,
  );
  const form = action === "retire" ? "a criterion's id" : "a criterion's id, and then its new command";
  return `Nothing was changed. Give ${form}. These are the criteria:\n\n${rows.slice(0, MOST_LISTED).join("\n")}`;
}

/** Amends the criterion, and has the work that the run has kept checked against it. */
export function amendByHand(action: Action, run: Run, { by, text }: { by: string; text: string }, now: Date): void {
  const { criterion, rest } = parse(run, text);
  const affected = liveTasks(run).filter(
    (task) => task.status === "blocked" || task.acceptance_criteria.some((each) => each === criterion),
  );
  const change = action === "retire" ? { reason: rest } : { command: rest, reason: "" };
  if (criterion) amend(run, [{ criterion: criterion.id, action, ...change }], { by, requests: [] });
  else
    run.test_disputes.push(
      ...droppedTests(action, run, text).map((each) => ({ ...each, cycle: run.review_cycle, by, answer: "" })),
    );
  run.metrics.interventions += 1;
  if (run.status === "succeeded") return requestFollowUp(run, [{ kind: "recheck", by, text: "" }], now);

  reopenTasks(
    run,
    affected.map(({ task_id }) => task_id),
  );
  // The checks come before any review, so work that is past them goes through them again.
  const isPastChecks =
    run.phase === "reviewing" ||
    run.phase === "reconciling" ||
    run.fix?.cause === "checks" ||
    run.fix?.cause === "proof";
  if (isPastChecks) run.phase = "executing";
  if (!awaitsCommand(run)) enqueue(run, "slot", "It goes on shortly.", now);
}

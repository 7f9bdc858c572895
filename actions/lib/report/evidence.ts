import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { criteriaOf, liveTasks } from "../run/tasks.js";
import { ciDoubts, ciWords } from "./ci.js";
import type { CommandBlocks } from "./commands.js";
import { bullets, table, type Block } from "./document.js";
import { cell, fenced, inline } from "./escape.js";
import { finalReviews } from "./reviews.js";
import { specWork } from "./spec-work.js";
import { concernsAbout, proofKind, proofLines, proofWords, warningsAbout } from "./warnings.js";
import { cost, counted, dotted } from "./wording.js";

const hasCommand = (criterion: Criterion) => Boolean(criterion.command);
const isGuard = (criterion: Criterion) => criterion.before?.passed === true;
const isReused = (criterion: Criterion) => criterion.before?.reused_from !== undefined;

function rulingsOn(run: Run, { id }: Criterion) {
  return finalReviews(run).flatMap(({ rulings }) => rulings.filter((ruling) => ruling.criterion === id));
}

function isMet(run: Run, criterion: Criterion): boolean {
  if (hasCommand(criterion)) return criterion.after?.passed === true;
  const rulings = rulingsOn(run, criterion);
  return rulings.length > 0 && rulings.every(({ met }) => met);
}

/** Whether the evidence holds, and what it is, in plain text. */
export function evidenceHeadline(run: Run): { holds: boolean; facts: string } {
  const criteria = criteriaOf(run);
  const met = (group: Criterion[]) => group.filter((criterion) => isMet(run, criterion)).length;
  const checks = criteria.filter(hasCommand);
  const judged = criteria.filter((criterion) => !hasCommand(criterion));
  const last = run.review_history.at(-1);
  const holds = met(criteria) === criteria.length && run.ci?.passed !== false && last?.verdict === "PASS";
  const isUnproven = proofKind(run) === "unproven";
  const facts = dotted([
    isUnproven && proofWords(run),
    checks.length > 0 && `${met(checks)} of ${counted(checks.length, "check")} passed`,
    judged.length > 0 && `${met(judged)} of ${judged.length} judged met`,
    ciWords(run),
    last
      ? `review ${last.verdict === "PASS" ? "passed" : "failed"} after ${counted(run.review_history.length, "round")}`
      : "not reviewed",
    !isUnproven && proofWords(run),
  ]);
  return { holds, facts };
}

/** The evidence in a line. `withCount` is for a page that does not list the warnings itself. */
export function evidenceSummary(run: Run, withCount = false): string {
  const { holds, facts } = evidenceHeadline(run);
  const count = warningsAbout(run).length;
  const mark = !holds ? "✗" : proofKind(run) === "unproven" ? "⚠" : "✓";
  const pointer = withCount && count > 0 ? `\n\n> ⚠ The description has ${counted(count, "warning")}.` : "";
  return `**${mark} ${facts}** · ${cost(run.usage)}${pointer}`;
}

const LONGEST_SENTENCE = 1500;

export function proofList(run: Run): Block {
  return bullets(
    "Proof",
    proofLines(run).map((line) => inline(line, LONGEST_SENTENCE)),
  );
}

/** Everything that needs a person's eye, what Harness measured first. */
export function warningList(run: Run, more: string[] = []): Block {
  const warnings = warningsAbout(run).map(({ text, diff }) => {
    const block = diff ? `\n\n${fenced(diff, "diff").replace(/^/gm, "  ")}\n` : "";
    return `⚠ ${inline(text, LONGEST_SENTENCE)}${block}`;
  });
  const others = [...ciDoubts(run), ...concernsAbout(run), ...run.notices].map((text) =>
    inline(text, LONGEST_SENTENCE),
  );
  return { ...bullets("Needs a look", [...warnings, ...others, ...more]), weight: 3 };
}

function outcome(result: CheckResult | null): string {
  if (result === null) return "not run";
  if (result.passed) return result.flaky ? "passes on a rerun" : "passes";
  return result.timed_out ? "times out" : "fails";
}

function beforeCell(criterion: Criterion): string {
  const remarks = [isGuard(criterion) && "guard", isReused(criterion) && "reused"].filter(Boolean);
  return outcome(criterion.before) + (remarks.length > 0 ? ` (${remarks.join(", ")})` : "");
}

function afterCell(run: Run, criterion: Criterion): string {
  const mark = isMet(run, criterion) ? "✓" : "✗";
  if (hasCommand(criterion)) return `**${mark}\u00a0${outcome(criterion.after)}**`;
  const rulings = rulingsOn(run, criterion);
  if (rulings.length === 0) return "no ruling";
  return `${mark}\u00a0met in ${rulings.filter(({ met }) => met).length} of ${counted(rulings.length, "ruling")}`;
}

/** The ruling that says most: one against the criterion, or else the first. */
function reasonCell(run: Run, criterion: Criterion): string {
  const rulings = rulingsOn(run, criterion);
  const { reason = "" } = rulings.find(({ met }) => !met) ?? rulings[0] ?? {};
  return ["_judged by the reviewers, not run_", cell(reason)].filter(Boolean).join("<br>");
}

/** Traces each spec to the work that met it, and through its checks to their results. */
export function traceTable(run: Run, commands: CommandBlocks): Block[] {
  // Rows are cut from the end, so unmet criteria go first.
  const traced = liveTasks(run)
    .flatMap(({ task_id, acceptance_criteria }) => acceptance_criteria.map((criterion) => ({ task_id, criterion })))
    .sort((a, b) => Number(isMet(run, a.criterion)) - Number(isMet(run, b.criterion)));
  const criteria = traced.map(({ criterion }) => criterion);
  const hasControl = criteria.some(({ without_change }) => without_change !== null);
  const rows = traced.map(({ task_id, criterion }) => {
    const { id, spec, by, description, command, without_change: control } = criterion;
    return [
      by ? "A finding. Its check failed on the reviewed work." : cell(spec ?? "–"),
      cell(task_id),
      `**${cell(id)}** ${cell(description)}`,
      command ? commands.cell(command) : reasonCell(run, criterion),
      command ? beforeCell(criterion) : "–",
      ...(hasControl ? [control ? outcome(control) : "–"] : []),
      afterCell(run, criterion),
    ];
  });
  const columns = [
    "Spec",
    "Task",
    "Check",
    "Command",
    "Before",
    ...(hasControl ? ["Without the change"] : []),
    "After",
  ];
  const legend = [
    `Harness ran each command itself, on a clean checkout.`,
    hasControl && "“Without the change” is the base's source with the new tests and docs.",
    criteria.some(isGuard) && "A guard already passed on the base.",
    criteria.some(isReused) && "A reused result was measured on the same base up to a day earlier.",
  ];
  const foot = criteria.some(hasCommand) ? `<sub>${legend.filter(Boolean).join(" ")}</sub>` : undefined;
  return [...specWork(run), { ...table(columns, rows), foot, weight: 5 }, commands.blocks()];
}

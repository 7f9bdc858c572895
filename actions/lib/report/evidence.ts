import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { criteriaOf } from "../run/tasks.js";
import { ciDoubts, ciEvidence, ciWords } from "./ci.js";
import { bullets, table, type Block } from "./document.js";
import { cell, cellCode, inline } from "./escape.js";
import { finalReviews, roundName } from "./reviews.js";
import { cost, counted, dotted } from "./wording.js";

const hasCommand = (criterion: Criterion) => Boolean(criterion.command);
const isGuard = (criterion: Criterion) => criterion.before?.passed === true;
const isReused = (criterion: Criterion) => criterion.before?.reused_from !== undefined;
const passesWithoutChange = (criterion: Criterion) => !isGuard(criterion) && criterion.without_change?.passed === true;

function rulingsOn(run: Run, { id }: Criterion) {
  return finalReviews(run).flatMap((review) =>
    review.rulings.filter((ruling) => ruling.criterion === id).map((ruling) => ({ review, ruling })),
  );
}

function isMet(run: Run, criterion: Criterion): boolean {
  if (hasCommand(criterion)) return criterion.after?.passed === true;
  const rulings = rulingsOn(run, criterion);
  return rulings.length > 0 && rulings.every(({ ruling }) => ruling.met);
}

function doubts(run: Run, noticesAt: string): string {
  const checks = criteriaOf(run).filter(hasCommand);
  const unproven = checks.filter(passesWithoutChange).length;
  const flaky = checks.filter(({ after }) => after?.flaky).length;
  const edits = run.check_edits.length;
  const amended = run.amendments.filter(({ by, requests, old }) => by === null && requests.length === 0 && old).length;
  return dotted([
    checks.length === 0 && "no criterion was checked by a command",
    checks.length > 0 && checks.every(isGuard) && "every check already passed on the base, so none proves the change",
    unproven > 0 && `${counted(unproven, "check also passes", "checks also pass")} without the change`,
    flaky > 0 && `${counted(flaky, "check")} passed only on a rerun`,
    ...ciDoubts(run),
    amended > 0 && `${counted(amended, "check was", "checks were")} amended on a dispute`,
    edits > 0 && `${counted(edits, "edit")} could weaken the checks`,
    run.notices.length > 0 && `${counted(run.notices.length, "notice")} ${noticesAt}`,
  ]);
}

/** Whether the evidence holds, and what it is, in plain text. */
export function evidenceHeadline(run: Run): { holds: boolean; facts: string } {
  const criteria = criteriaOf(run);
  const met = (group: Criterion[]) => group.filter((criterion) => isMet(run, criterion)).length;
  const checks = criteria.filter(hasCommand);
  const judged = criteria.filter((criterion) => !hasCommand(criterion));
  const last = run.review_history.at(-1);
  const holds = met(criteria) === criteria.length && run.ci?.passed !== false && last?.verdict === "PASS";
  const facts = dotted([
    checks.length > 0 && `${met(checks)} of ${counted(checks.length, "check")} passed`,
    judged.length > 0 && `${met(judged)} of ${judged.length} judged met`,
    ciWords(run),
    last
      ? `review ${last.verdict === "PASS" ? "passed" : "failed"} after ${counted(run.review_history.length, "round")}`
      : "not reviewed",
  ]);
  return { holds, facts };
}

/** The evidence in two lines: what passed, and what deserves a closer look. */
export function evidenceSummary(run: Run, noticesAt = "below"): string {
  const { holds, facts } = evidenceHeadline(run);
  const doubt = doubts(run, noticesAt);
  return `**${holds ? "✓" : "✗"} ${facts}** · ${cost(run.usage)}` + (doubt && `\n\n> ⚠ **Look closer:** ${doubt}`);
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

export function afterCell(run: Run, criterion: Criterion): string {
  const mark = isMet(run, criterion) ? "✓" : "✗";
  if (hasCommand(criterion)) return `**${mark}\u00a0${outcome(criterion.after)}**`;
  const rulings = rulingsOn(run, criterion);
  if (rulings.length === 0) return "no ruling";
  return `${mark}\u00a0met in ${rulings.filter(({ ruling }) => ruling.met).length} of ${counted(rulings.length, "ruling")}`;
}

function criteriaTable(run: Run): Block {
  // Rows are cut from the end, so unmet criteria go first.
  const criteria = criteriaOf(run).toSorted((a, b) => Number(isMet(run, a)) - Number(isMet(run, b)));
  const hasControl = criteria.some(({ without_change }) => without_change !== null);
  const rows = criteria.map((criterion) => {
    const { description, command, without_change } = criterion;
    const control = passesWithoutChange(criterion) ? "⚠\u00a0passes" : without_change ? outcome(without_change) : "–";
    return [
      cell(description),
      command ? cellCode(command) : "_judged by the reviewers, not run_",
      command ? beforeCell(criterion) : "–",
      ...(hasControl ? [control] : []),
      afterCell(run, criterion),
    ];
  });
  const columns = ["Criterion", "Command", "Before", ...(hasControl ? ["Without the change"] : []), "After"];
  const legend = [
    "Harness ran each command itself, on a clean checkout.",
    hasControl && "“Without the change” is the base's source with the new tests.",
    criteria.some(isGuard) && "A guard already passed on the base, and proves nothing new.",
    criteria.some(isReused) && "A reused result was measured on the same base up to a day earlier.",
  ];
  const foot = criteria.some(hasCommand) ? `<sub>${legend.filter(Boolean).join(" ")}</sub>` : undefined;
  return { ...table(columns, rows), foot, weight: 5 };
}

function rulingList(run: Run): Block {
  const judged = criteriaOf(run).filter((criterion) => !hasCommand(criterion));
  const items = judged.flatMap((criterion) =>
    rulingsOn(run, criterion).map(({ review, ruling }) => {
      const finding = `**${ruling.met ? "met" : "not met"}** in round ${roundName(review)}`;
      return `${inline(criterion.description, 120)}: ${finding}. ${inline(ruling.reason)}`;
    }),
  );
  return bullets("Rulings", items);
}

export function evidence(run: Run): Block[] {
  return [criteriaTable(run), ...ciEvidence(run), rulingList(run)];
}

// The rules for disputing and amending criteria. Who may do so is decided by the callers.
import { createHash } from "node:crypto";
import { clip } from "../base/text.js";
import { specsCoveredBy } from "./analysis.js";
import type { Amendment, Report } from "./protocol.js";
import { findingId } from "./review.js";
import type { AmendmentRecord, CheckResult, Criterion, Dispute, Run } from "./schema.js";
import { statementsOf } from "./statements.js";
import { commandsOf, criteriaOf, liveTasks } from "./tasks.js";

const MOST_DISPUTES = 3;
export const LONGEST_REASON = 2000;

/** The criteria that `name` means. It is an id, a command as it stands, or a test that a command names. */
export function criteriaNamed<T extends { id?: string; command?: string | null }>(criteria: T[], name: string): T[] {
  const wanted = name.trim().replace(/^\$ |^\[(.*)\]$/s, "$1");
  const tests: ((criterion: T) => boolean | undefined)[] = [
    ({ id }) => id?.toLowerCase() === wanted.toLowerCase(),
    ({ command }) => command === wanted,
    ({ command }) => wanted.length > 3 && command?.includes(wanted),
  ];
  return tests.map((test) => criteria.filter(test)).find((found) => found.length > 0) ?? [];
}

/**
 * Puts a criterion's command to the arbiter. This does nothing if the arbiter has ruled on the same question, or has
 * had its fill of this criterion in this cycle.
 */
export function fileDispute(
  run: Run,
  { id, command }: Criterion,
  { by, reason, proposal }: Pick<Dispute, "by" | "reason" | "proposal">,
): void {
  const earlier = run.disputes.filter(({ criterion, cycle }) => criterion === id && cycle === run.review_cycle);
  const isSame = (other: Dispute) =>
    other.disputed === command && (by === "harness" || (other.by !== "harness" && other.proposal === proposal));
  if (command === null || earlier.length >= MOST_DISPUTES || earlier.some(isSame)) return;
  const dispute = { criterion: id, disputed: command, by, reason: clip(reason, LONGEST_REASON), proposal };
  run.disputes.push({ ...dispute, cycle: run.review_cycle, outcome: null, answer: "" });
}

/** Asks the arbiter about checks that the work cannot get past, in case nobody has noticed that one is wrong. */
export function doubtCriteria(run: Run, failing: Criterion[]): void {
  const reason = "The work keeps failing this check, and nobody has said why.";
  for (const criterion of failing) fileDispute(run, criterion, { by: "harness", reason, proposal: null });
}

/** Files the executor's disputes about any of these criteria. */
export function fileReported(run: Run, criteria: Criterion[], report: Report | null): void {
  for (const { criterion: name, reason, command } of report?.disputes ?? []) {
    const finding = run.review_feedback.find((_, index) => findingId(index) === name.trim());
    for (const criterion of criteriaNamed(criteria, finding?.command ?? name))
      fileDispute(run, criterion, { by: "executor", reason, proposal: command?.trim() || null });
  }
}

export function failingIn(results: CheckResult[], criteria: Criterion[]): Criterion[] {
  return criteria.filter(({ command }) => results.some((result) => result.command === command && !result.passed));
}

/** The same value means that the same tree has failed the same checks. */
export function failureKey(tree: string, failing: Criterion[]): string {
  return createHash("sha256")
    .update(JSON.stringify([tree, commandsOf(failing)]))
    .digest("hex")
    .slice(0, 16);
}

/** The disputes about these criteria, as their commands now stand. */
export function disputesOn(run: Run, criteria: Criterion[], outcome: Dispute["outcome"]): Dispute[] {
  return run.disputes.filter(
    (dispute) =>
      dispute.outcome === outcome &&
      criteria.some(({ id, command }) => id === dispute.criterion && command === dispute.disputed),
  );
}

/** One change of a ruling, with its criterion or spec named by its exact id. */
export type Change = Amendment["changes"][number];

type Origin = Pick<AmendmentRecord, "by" | "requests">;

const wordingOf = ({ description, command }: Criterion) => ({ description, command });
const UNMEASURED = { before: null, without_change: null, after: null };

function changeSpec(run: Run, { criterion: id, action, description }: Change) {
  const specs = run.analysis?.specs ?? [];
  const spec = specs.find((each) => each.id === id);
  if (!spec || action === "add") return null;
  const old = { description: spec.text, command: null };
  if (action === "retire") specs.splice(specs.indexOf(spec), 1);
  else spec.text = description || spec.text;
  return { criterion: id, old, new: action === "retire" ? null : { description: spec.text, command: null } };
}

/** The plan stays as it is: the record of the amendment is what changes a statement. */
function changeStatement(run: Run, { criterion: id, action, description }: Change) {
  const text = statementsOf(run).find((each) => each.id === id)?.text;
  if (text === undefined || action === "add") return null;
  const next = action === "retire" ? null : { description: description || text, command: null };
  return { criterion: id, old: { description: text, command: null }, new: next };
}

function changeCriterion(run: Run, { criterion: id, action, description, command }: Change) {
  const owner = liveTasks(run).find((task) => task.acceptance_criteria.some((each) => each.id === id));
  const criteria = (owner ?? liveTasks(run).at(-1))?.acceptance_criteria ?? [];
  const old = criteria.find((each) => each.id === id);
  if (action === "add") {
    const added: Criterion = {
      id: `A${run.amendments.filter((record) => record.old === null).length + 1}`,
      description: description || old?.description || "",
      spec: old?.spec ?? specFor(run, id, description ?? ""),
      command: command || null,
      ...UNMEASURED,
    };
    criteria.push(added);
    return { criterion: added.id, old: null, new: wordingOf(added) };
  }
  if (!old) return null;
  const next = { ...old, description: description || old.description, command: command || old.command, ...UNMEASURED };
  criteria.splice(criteria.indexOf(old), 1, ...(action === "retire" ? [] : [next]));
  return { criterion: id, old: wordingOf(old), new: action === "retire" ? null : wordingOf(next) };
}

/** The spec that an added criterion covers. If it names none, it gets a new one, whose id was never used. */
function specFor({ analysis, amendments }: Run, named: string, text: string): string | null {
  if (analysis === null) return null;
  if (analysis.specs.some(({ id }) => id === named)) return named;
  const used = [...analysis.specs.map(({ id }) => id), ...amendments.map(({ criterion }) => criterion)];
  const id = `SPEC-${Math.max(0, ...used.map((each) => Number(/^SPEC-(\d+)$/.exec(each)?.[1] ?? 0))) + 1}`;
  analysis.specs.push({ id, text });
  return id;
}

/** Applies the changes, and records each with its reason. */
export function amend(run: Run, changes: Change[], origin: Origin): void {
  const followUp = run.follow.current;
  // A follow-up that does not land takes its amendments back.
  if (followUp)
    followUp.before = {
      ...structuredClone({ analysis: run.analysis, amendments: run.amendments }),
      ...followUp.before,
    };
  const specs = [...(run.analysis?.specs ?? [])];
  const covering = (id: string) => criteriaOf(run).filter((criterion) => specsCoveredBy(criterion, specs).includes(id));
  const statement = (id: string) => [...new Set(covering(id).map(({ description }) => description))];
  const stated = new Map(specs.map(({ id }) => [id, statement(id)]));
  const apply = (change: Change) => {
    const made = changeSpec(run, change) ?? changeStatement(run, change) ?? changeCriterion(run, change);
    if (made) run.amendments.push({ ...made, reason: clip(change.reason, LONGEST_REASON), ...origin });
  };
  // Additions go first, so that one can name the criterion that it takes over from.
  changes.toSorted((a, b) => Number(b.action === "add") - Number(a.action === "add")).forEach(apply);
  if (origin.by === null && origin.requests.length === 0) return;

  // A spec must not go on saying what a person has taken back, so it follows its criteria.
  for (const [id, before] of stated) {
    const now = statement(id);
    const isRestated = changes.some(({ criterion, action }) => criterion === id && action !== "add");
    if (isRestated || before.every((description) => now.includes(description))) continue;
    const action = now.length === 0 ? "retire" : "replace";
    apply({ criterion: id, action, description: now.join("; "), reason: "Its criteria have changed." });
  }
}

/** After an amendment, a task's draft is checked again, and a task that was blocked gets more rounds. */
export function reopenTasks(run: Run, ids: string[]): void {
  for (const task of liveTasks(run).filter(({ task_id, status }) => ids.includes(task_id) && status !== "completed"))
    Object.assign(task, { status: "pending", failures_in_a_row: 0, recheck: task.draft_commit !== null });
}

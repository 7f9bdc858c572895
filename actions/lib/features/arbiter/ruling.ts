// Code's check of the arbiter's ruling. A model may be talked into anything, so these rules do not depend on one.
import { clip } from "../../base/text.js";
import type { Checks } from "../../evidence/checks.js";
import { cannotFail, LONGEST_COMMAND } from "../../evidence/faulty-commands.js";
import { withoutChange } from "../../evidence/proof.js";
import type { Git } from "../../git/git.js";
import { criteriaNamed, type Change } from "../../run/amendments.js";
import type { Amendment } from "../../run/protocol.js";
import type { Criterion, Run } from "../../run/schema.js";
import { statementsOf } from "../../run/statements.js";
import { criteriaOf, liveTasks } from "../../run/tasks.js";

const MOST_CHANGES = 50;

/** The ruling's changes, each with the exact id of its criterion or spec. Those that change nothing are left out. */
export function changesOf(run: Run, { changes }: Amendment): Change[] {
  return changes.flatMap((written) => {
    const change = { ...written, description: written.description?.trim(), command: written.command?.trim() };
    const spec = [...(run.analysis?.specs ?? []), ...statementsOf(run)].find(
      ({ id }) => id === change.criterion.trim().toUpperCase(),
    );
    const named = criteriaNamed(criteriaOf(run), change.criterion);
    if (spec || named.length === 0) return [{ ...change, criterion: spec?.id ?? change.criterion }];
    const differs = ({ description, command }: Criterion) =>
      (change.description || description) !== description || (change.command || command) !== command;
    return named
      .filter((criterion, index) =>
        change.action === "add" ? index === 0 : change.action === "retire" || differs(criterion),
      )
      .map(({ id }) => ({ ...change, criterion: id }));
  });
}

/** What is wrong with changes that may touch only the criteria and specs in `ids`. */
export function formProblem(changes: Change[], ids: string[]): string | null {
  if (changes.length > MOST_CHANGES) return `A ruling may hold ${MOST_CHANGES} changes.`;
  for (const { criterion, action, description, command } of changes) {
    if (action !== "add" && !ids.includes(criterion))
      return `"${criterion}" is not yours to change here. Choose from: ${ids.join(", ")}.`;
    if (action === "add" && !description) return "A criterion that you add needs a description.";
    if (command && command.length > LONGEST_COMMAND) return `A command may have ${LONGEST_COMMAND} characters.`;
    if (command && action !== "retire" && cannotFail(command))
      return `This cannot fail, so it checks nothing: ${command}`;
  }
  return null;
}

interface Evidence {
  git: Git;
  checks: Checks;
  run: Run;
  /** The commit that holds the disputed work. */
  work: string;
}

/** Why the command is no proof of the change, or null if it is one. */
async function whyNoProof({ git, checks, run, work }: Evidence, id: string, command: string): Promise<string | null> {
  const before = await checks.runCommands(run.base_commit, [command], { baseline: true });
  if (before.every(({ passed }) => passed)) return "passes on the base";
  // Where tests are the task's whole work, there is no change to take away from them.
  const task = liveTasks(run).find(({ acceptance_criteria }) => acceptance_criteria.some((each) => each.id === id));
  if (task?.task_type === "test") return null;
  const alone = await withoutChange(git, checks, run.base_commit, work, [command]);
  return alone.some(({ passed }) => passed) ? "passes on the base with the work's tests, without its change" : null;
}

/** On a dispute, a planned criterion is never dropped, and one that failed on the base gives way only to one that does too. */
export async function proofProblem(evidence: Evidence, changes: Change[]): Promise<string | null> {
  const { checks, run } = evidence;
  const added = changes.flatMap(({ action, command }) => (action === "add" && command ? [command] : []));
  for (const { criterion: id, action, command } of changes) {
    const { command: old, by } = criteriaOf(run).find((each) => each.id === id) ?? {};
    if (!old || action === "add" || by === "reviewer") continue;
    const heir = action === "retire" ? added.shift() : command;
    if (action === "retire" && !heir) return `Only a person may retire ${id} with nothing in its place.`;
    if (!heir || heir === old) continue;
    const [before] = await checks.runCommands(run.base_commit, [old], { baseline: true });
    const fault = before?.exit_code === 0 ? null : await whyNoProof(evidence, id, heir);
    if (fault) return `${id} fails on the base, and what takes its place must too. This ${fault}: ${clip(heir, 500)}`;
  }
  return null;
}

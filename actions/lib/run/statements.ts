// The plan's constraints and decisions. A later request can overturn one, and must then not be held against it.
import type { Run } from "./schema.js";
import { liveTasks } from "./tasks.js";

function plannedConstraints(run: Run): string[] {
  return [...new Set([...(run.plan?.constraints ?? []), ...liveTasks(run).flatMap((task) => task.constraints)])];
}

/** A constraint or a decision as the amendments have left it. Null if one retired it. */
export function asAmended({ amendments }: Run, text: string, normalise = (each: string) => each): string | null {
  let current: string | null = text;
  for (const amendment of amendments.filter(({ criterion }) => /^[CD]\d+$/.test(criterion))) {
    if (current !== null && normalise(amendment.old?.description ?? "") === normalise(current))
      current = amendment.new?.description ?? null;
  }
  return current;
}

export function constraintsOf(run: Run, planned = plannedConstraints(run)): string[] {
  return planned.flatMap((text) => asAmended(run, text) ?? []);
}

/** Those that still hold, each under an id by which the arbiter can amend it. */
export function statementsOf(run: Run): { id: string; text: string }[] {
  const decisions = [...(run.analysis?.decisions ?? []), ...(run.plan?.decisions ?? [])].map(({ text }) => text);
  const numbered = (prefix: string, texts: string[]) =>
    texts.flatMap((planned, index) => {
      const text = asAmended(run, planned);
      return text === null ? [] : [{ id: `${prefix}${index + 1}`, text }];
    });
  return [...numbered("C", plannedConstraints(run)), ...numbered("D", decisions)];
}

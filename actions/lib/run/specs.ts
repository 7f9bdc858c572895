import type { Plan } from "./protocol.js";

interface Spec {
  id: string;
  text: string;
}

/** The specs that a criterion covers. Where there is only one, a criterion need not name it. */
export function specsCoveredBy({ spec }: { spec?: string | null }, specs: Spec[]): string[] {
  const named = [...(spec ?? "").matchAll(/\bSPEC[-_ ]?0*(\d+)/gi)].map(([, number]) => `SPEC-${number}`);
  return named.length === 0 && specs.length === 1 ? specs.map(({ id }) => id) : [...new Set(named)];
}

/** Why a plan does not answer to the specs, in words for the planner. */
export function coverageProblems({ tasks }: Plan, specs: Spec[]): string[] {
  if (specs.length === 0) return [];
  const covered = new Set(
    tasks.flatMap((task) => task.acceptance_criteria).flatMap((one) => specsCoveredBy(one, specs)),
  );
  return [
    ...specs
      .filter(({ id }) => !covered.has(id))
      .map(({ id }) => `No criterion covers ${id}. Set \`spec\` to "${id}" on one that shows it, or add one.`),
    ...[...covered].filter((id) => !specs.some((spec) => spec.id === id)).map((id) => `There is no ${id}.`),
  ];
}

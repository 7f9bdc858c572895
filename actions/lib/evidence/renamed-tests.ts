import type { TestStatus } from "../workspace/results/runner.js";

type Tests = ReadonlyMap<string, TestStatus>;

/**
 * The same for a test that has moved to another file, whose name holds a time, a port or an id, or whose case has been
 * renumbered, as pytest does with `[args3-ok]` when a case is put before it.
 */
function likenessOf(name: string): string {
  return name
    .replace(/^.*?( > |::)/, "")
    .replace(/\[.*\]$/s, (cases) => cases.replace(/(?<=[[-][a-z_]+)\d+(?=[\]-])/gi, "#"))
    .replace(/[\da-f]*\d{4}[\da-f]*/g, "#");
}

/** The base's results, in which each test that has only changed its name has the name that the work gives it. */
export function withNewNames(base: Tests, work: Tests): Map<string, TestStatus> {
  const newcomers = new Map<string, string[]>();
  for (const name of work.keys()) {
    const likeness = base.has(name) ? null : likenessOf(name);
    if (likeness !== null) newcomers.set(likeness, [...(newcomers.get(likeness) ?? []), name]);
  }
  const newName = (name: string) => (work.has(name) ? name : (newcomers.get(likenessOf(name))?.shift() ?? name));
  return new Map([...base].map(([name, status]) => [newName(name), status]));
}

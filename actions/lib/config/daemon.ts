// Harness still reads the config format of the SQLite daemon, an earlier program whose keys have other names.
import type { Path } from "./keys.js";
import { isMap, valueAt, withoutKey, withValue } from "./tree.js";

export interface Remark {
  path: Path;
  text: string;
}

interface Renaming {
  from: string[];
  to: string[];
}

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]s|s|m|h)/g;

/** Parses a duration in Go's format, such as `1m30s`. Null for anything else. */
export function goDurationMs(value: unknown): number | null {
  if (typeof value !== "string" || value === "" || value.replace(DURATION_PART, "") !== "") return null;
  const parts = [...value.matchAll(DURATION_PART)].map(
    ([, amount, unit = ""]) => Number(amount) * (UNIT_MS[unit] ?? 0),
  );
  return Math.round(parts.reduce((sum, part) => sum + part));
}

const asList = (value: unknown) => (Array.isArray(value) ? (value as unknown[]) : [value]);

/** The SQLite daemon's keys that go by another name here. Only a duration can fail to convert. */
const RENAMED: [from: string, to: string, convert?: (value: unknown) => unknown][] = [
  ["server.poll_interval", "server.poll_interval_ms", goDurationMs],
  ["server.worker_count", "server.max_concurrent"],
  ["watch.github.repo", "tracker.github.repo"],
  ["watch.github.label", "tracker.github.labels", asList],
  ["executor.max_retries", "agents.executor.max_retries"],
  ["executor.command_timeout", "agents.executor.command_timeout_ms", goDurationMs],
  ["executor.allowed_commands", "agents.executor.allow"],
];

export interface Translation {
  values: unknown;
  spellings: unknown;
  renamed: Renaming[];
  /** The keys under `watch` that Harness has no equivalent for, such as Jira's. */
  dropped: string[][];
  problems: Remark[];
}

function keysUnder(root: unknown, path: string[]): string[][] {
  const section = valueAt(root, path);
  return isMap(section) ? Object.keys(section).map((key) => [...path, key]) : [];
}

/** Renames the daemon's keys to Harness's. A config with none of them comes back unchanged. */
export function translateDaemonKeys(document: { values: unknown; spellings: unknown }): Translation {
  const { values, spellings } = document;
  const result: Translation = { values, spellings, renamed: [], dropped: [], problems: [] };
  const remove = (path: string[]) => (result.values = withoutKey(result.values, path));

  for (const [oldName, newName, convert = (value: unknown) => value] of RENAMED) {
    const [from, to] = [oldName.split("."), newName.split(".")];
    const value = valueAt(document.values, from);
    if (value === undefined) continue;
    remove(from);
    if (value === null || value === "") continue;
    if (convert(value) === null) {
      const text = `${oldName} must be a duration with its unit, such as 1m30s. For milliseconds, write ${newName}.`;
      result.problems.push({ path: from, text });
    } else if ((valueAt(document.values, to) ?? null) !== null) {
      const text = `${oldName} is the old name of ${newName}, which is set too. Keep one.`;
      result.problems.push({ path: from, text });
    } else {
      result.values = withValue(result.values, to, convert(value));
      result.spellings = withValue(result.spellings, to, convert(valueAt(document.spellings, from)));
      result.renamed.push({ from, to });
    }
  }

  const sources = keysUnder(result.values, ["watch"]);
  result.dropped = sources.flatMap((path) => (path[1] === "github" ? keysUnder(result.values, path) : [path]));
  if (sources.length > 0) remove(["watch"]);
  const executor = valueAt(result.values, ["executor"]);
  if (isMap(executor) && Object.keys(executor).length === 0) remove(["executor"]);
  return result;
}

/** Points a remark about a renamed key at the old name, which is the name in the user's file. */
export function asWritten({ path, text }: Remark, renamed: Renaming[]): Remark {
  const key = renamed.find(({ to }) => to.every((step, depth) => path[depth] === step));
  if (key === undefined) return { path, text };
  const old = key.from.join(".");
  return { path: [...key.from, ...path.slice(key.to.length)], text: `${text} The file has it as ${old}.` };
}

/** The notices for a user whose config is still in the daemon's format. */
export function daemonNotices({ renamed, dropped }: Translation): Remark[] {
  const changes = renamed.map(({ from, to }) => `${from.join(".")} as ${to.join(".")}`).join(", ");
  const text = `This config is in the earlier daemon's format, which \`harness migrate\` converts. Harness reads ${changes}.`;
  return [
    ...renamed.slice(0, 1).map(({ from }) => ({ path: from, text })),
    ...renamed.flatMap(({ from }) => caveatsOn(from).map((caveat) => ({ path: from, text: caveat }))),
    ...dropped.map((path) => ({ path, text: `${path.join(".")} has no effect: ${whyDropped(path)}.` })),
  ];
}

/** A warning for a key whose replacement does not mean quite the same. */
export function caveatsOn(oldKey: string[]): string[] {
  if (oldKey.join(".") !== "executor.allowed_commands") return [];
  return [
    "executor.allowed_commands is no longer the whole list: in the sandbox any command runs that is not denied. " +
      "To forbid one, add it to agents.executor.deny.",
  ];
}

export function whyDropped(path: Path): string {
  const isSource = path[0] === "watch" && path[1] !== "github";
  return isSource ? "other trackers are set up under `tracker`" : "Harness has no such setting";
}

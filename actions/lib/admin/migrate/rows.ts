import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Secrets } from "../../base/secrets.js";
import { isMap, valueAt } from "../../config/tree.js";
import { fromJsonRun } from "./json-runs.js";
import type { Daemon, OldRun, Table, Times } from "./old-run.js";
import { fromTask } from "./sqlite.js";

const MASK = "***";
const SECRET_WORD = "(?:token|secret|passw(?:or)?d|credentials?|authorization|(?:api|access|private|secret)[_-]?key)";
const SECRET_NAME = new RegExp(`${SECRET_WORD}$`, "i");

/** Patterns of credentials. Each match is masked, except for its first group. */
const SHAPES = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|ATATT|AIza|npm_)[\w=-]{20,}/g,
  /()\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /()\b[\da-f]{32}\.[A-Za-z\d]{16}\b/g,
  /()\beyJ[\w-]{8,2000}\.eyJ[\w-]+\.[\w-]+/g,
  /(:\/\/)[^\s/]{1,500}(?=@)/g,
  /(\b(?:Bearer|Authorization: *(?:Basic|token)) +)[\w.~+/=-]{12,}/gi,
  new RegExp(`(${SECRET_WORD}(?:=["']?|["']?: ?["']))[^\\s"'&]+`, "gi"),
  // In prose a colon is common, so only a long word with a digit counts.
  new RegExp(`(${SECRET_WORD}: )(?=[\\w.+/=-]{0,200}\\d)[\\w.+/=-]{12,}`, "gi"),
];

/** Masks whatever in JSON data looks like a credential, by its shape or by the `name` that it is stored under. */
export function masked(value: unknown, name = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => masked(item, name));
  if (isMap(value)) {
    const entries = Object.entries(value);
    // A setting may be a row of its own: { key: "github_token", value: "…" }.
    const isSecret = [name, value.key, value.name].some((word) => typeof word === "string" && SECRET_NAME.test(word));
    const nameOf = (key: string) => (isSecret && key !== "key" && key !== "name" ? "secret" : key);
    return Object.fromEntries(entries.map(([key, item]) => [key, masked(item, nameOf(key))]));
  }
  if (SECRET_NAME.test(name) && (typeof value === "number" || (typeof value === "string" && value !== ""))) return MASK;
  return typeof value === "string" ? SHAPES.reduce((text, shape) => text.replace(shape, `$1${MASK}`), value) : value;
}

/** The strings that `masked` replaces entirely, so that they can be redacted wherever else they appear. */
export function credentialsIn(value: unknown, name: string, hidden = masked(value, name)): string[] {
  if (typeof value === "string") return hidden === MASK ? [value] : [];
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => credentialsIn(item, key, Reflect.get(Object(hidden) as object, key)));
}

export interface Row {
  daemon: Daemon;
  table: string;
  /** How the report refers to the row. */
  name: string;
  /** Identifies the row, and stays the same from one migration to the next. */
  key: string;
  /** The row as the daemon stored it, with its secrets masked. */
  data: unknown;
  hadSecret: boolean;
  run: OldRun | null;
  /** Why the row is not imported as a run, if the user might have expected it to be. */
  reason: string | null;
}

function meaningOf(table: Table, data: unknown, taskUrls: Set<unknown>, times: Times): Pick<Row, "run" | "reason"> {
  if (table.daemon === "json" || table.name === "tasks") {
    const found = (table.daemon === "json" ? fromJsonRun : fromTask)(data, times);
    return "reason" in found ? { run: null, ...found } : { run: found, reason: null };
  }
  const isStray = table.name === "seen_issues" && !taskUrls.has(valueAt(data, ["url"]));
  const reason = "The daemon saw this issue and has no task for it. Harness starts it if it has the label.";
  return { run: null, reason: isStray ? reason : null };
}

/** Every row of one file, and the run that it stands for, if any. */
export function rowsOf(tables: Table[], times: Times, secrets: Secrets): Row[] {
  const tasks = tables.find(({ name }) => name === "tasks")?.rows ?? [];
  const taskUrls = new Set(tasks.map((task) => secrets.redactAll(masked(valueAt(task, ["issue_url"]) ?? ""))));
  return tables.flatMap((table) => {
    const seen = new Map<string, number>();
    return table.rows.map((original, index) => {
      // The hash is taken after masking, so that no password can be guessed from it. It is taken before redaction,
      // which depends on the environment.
      const maskedRow = masked(original);
      const hash = createHash("sha256").update(JSON.stringify(maskedRow)).digest("hex").slice(0, 16);
      const duplicates = seen.get(hash) ?? 0;
      seen.set(hash, duplicates + 1);
      const data = secrets.redactAll(maskedRow);
      const name = ["issue_id", "id", "url"]
        .map((field) => valueAt(data, [field]))
        .find((id) => typeof id === "string");
      return {
        daemon: table.daemon,
        table: table.name,
        name: name ?? `row ${index + 1}`,
        key: duplicates === 0 ? hash : `${hash}-${duplicates}`,
        data,
        hadSecret: !isDeepStrictEqual(data, original),
        ...meaningOf(table, data, taskUrls, times),
      };
    });
  });
}

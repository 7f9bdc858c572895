import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Secrets } from "../base/secrets.js";
import { valueAt } from "../config/tree.js";
import { fromJsonRun } from "./json-run.js";
import { masked } from "./masking.js";
import type { OldRun } from "./old-run.js";
import type { Daemon, Table } from "./source.js";
import { fromTask } from "./sqlite-task.js";
import type { Times } from "./times.js";

export interface Row {
  daemon: Daemon;
  table: string;
  /** What a report calls it. */
  name: string;
  /** The same for the same row at each migration. */
  key: string;
  /** As the daemon stored it, less its secrets. */
  data: unknown;
  hadSecret: boolean;
  run: OldRun | null;
  /** Why it is no run, when that is news. */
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
      // Taken after masking, so that no password can be guessed from it, and before what depends on the environment.
      const shown = masked(original);
      const hash = createHash("sha256").update(JSON.stringify(shown)).digest("hex").slice(0, 16);
      const twins = seen.get(hash) ?? 0;
      seen.set(hash, twins + 1);
      const data = secrets.redactAll(shown);
      const name = ["issue_id", "id", "url"]
        .map((field) => valueAt(data, [field]))
        .find((id) => typeof id === "string");
      return {
        daemon: table.daemon,
        table: table.name,
        name: name ?? `row ${index + 1}`,
        key: twins === 0 ? hash : `${hash}-${twins}`,
        data,
        hadSecret: !isDeepStrictEqual(data, original),
        ...meaningOf(table, data, taskUrls, times),
      };
    });
  });
}

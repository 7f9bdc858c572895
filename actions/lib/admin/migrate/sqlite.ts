import load, { type Database, type Value } from "sql.js/dist/sql-wasm-inline.js";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { unreadableFile } from "./files.js";
import {
  count,
  githubIssueOf,
  text,
  timeLoss,
  urlParts,
  type NoRun,
  type OldRun,
  type Table,
  type Times,
} from "./old-run.js";

const OWN_TABLES = String.raw`SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`;

/** Blobs become base64 and very large integers become text, so JSON holds them without loss. */
function asJson(value: Value | undefined): unknown {
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString("base64") };
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function select(database: Database, query: string): Record<string, unknown>[] {
  const [{ columns, values } = { columns: [], values: [] }] = database.exec(query, null, { useBigInt: true });
  return values.map((row) => Object.fromEntries(columns.map((name, index) => [name, asJson(row[index])])));
}

function tablesOf(database: Database, path: string): Table[] {
  const integrity = select(database, "PRAGMA quick_check(1)")[0]?.quick_check;
  if (integrity !== "ok") throw new Error(String(integrity).replaceAll("\n", " "));
  const columns = select(database, "PRAGMA table_info(tasks)").map(({ name }) => name);
  if (!columns.includes("id") || !columns.includes("status"))
    throw unreadableFile(path, "has no table `tasks` with the columns `id` and `status`. Is it the daemon's database?");
  return select(database, OWN_TABLES)
    .map(({ name }) => String(name))
    .map((name) => ({
      daemon: "sqlite",
      name,
      rows: select(database, `SELECT * FROM "${name.replaceAll('"', '""')}"`),
    }));
}

/** Every table of a database, given as its bytes or as a SQL dump. SQLite sees only memory, never the disk. */
export async function readTables(source: Buffer | string, path: string): Promise<Table[]> {
  const isDump = typeof source === "string";
  const database = new (await load()).Database(isDump ? undefined : source);
  try {
    if (isDump) database.run(source);
    return tablesOf(database, path);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const remedy = isDump ? "Make the dump again with sqlite3's .dump." : "Restore it, or try sqlite3's .recover.";
    throw unreadableFile(path, `cannot be read by SQLite: ${messageOf(error)}. ${remedy}`);
  } finally {
    database.close();
  }
}

const taskSchema = z.object({
  id: z.coerce.string(),
  issue_url: text,
  status: text,
  block_reason: text,
  pr_number: count,
  retry_count: count,
  created_at: z.unknown().optional(),
  updated_at: z.unknown().optional(),
});

const ENDINGS = new Map<string, OldRun["ending"]>([
  ["done", "succeeded"],
  ["failed", "failed"],
]);

/** Converts a row of the SQLite daemon's table `tasks`. */
export function fromTask(row: unknown, times: Times): OldRun | NoRun {
  const task = taskSchema.parse(row);
  const issue = githubIssueOf(task.id);
  const issueUrl = urlParts(task.issue_url);
  // A Jira project may be called GH too, so the issue's URL decides.
  if (issue === null || (task.issue_url !== "" && issueUrl?.number !== issue.number))
    return { reason: "It is not a GitHub issue, and only those are imported." };

  const [startedAt, changedAt] = [times.read(task.created_at), times.read(task.updated_at)];
  return {
    ...issue,
    repo: issueUrl?.repo ?? null,
    status: task.status,
    ending: ENDINGS.get(task.status.trim().toLowerCase()) ?? null,
    startedAt,
    changedAt: changedAt ?? startedAt,
    fields: {
      issue_url: task.issue_url || null,
      branch: `harness/${task.id}`,
      attempt: task.retry_count + 1,
      error: task.block_reason || null,
      pr_url: issueUrl && task.pr_number > 0 ? `${issueUrl.repoUrl}/pull/${task.pr_number}` : null,
    },
    losses: [
      ...timeLoss("created_at", task.created_at, startedAt),
      ...timeLoss("updated_at", task.updated_at, changedAt),
    ],
  };
}

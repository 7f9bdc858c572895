import load from "sql.js/dist/sql-wasm-inline.js";

const TABLES = `
  CREATE TABLE tasks (id TEXT PRIMARY KEY, issue_url TEXT, status TEXT, block_reason TEXT, plan_path TEXT,
    pr_number INTEGER, retry_count INTEGER, created_at DATETIME, updated_at DATETIME);
  CREATE TABLE seen_issues (url TEXT PRIMARY KEY, seen_at DATETIME);`;

/** A row of the SQLite daemon's `tasks`, in the order of its columns. */
export function oldTask(number, status, changes = {}, repoUrl = "https://github.com/octo/lamp") {
  return {
    id: `gh-${number}`,
    issue_url: `${repoUrl}/issues/${number}`,
    status,
    block_reason: "",
    plan_path: `plans/${number}.md`,
    pr_number: 0,
    retry_count: 0,
    created_at: "2025-02-03 09:15:00.987654321+01:00",
    updated_at: "2025-02-03 10:00:00+01:00",
    ...changes,
  };
}

const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : value);
export const insertion = (task) => `INSERT INTO tasks VALUES (${Object.values(task).map(literal).join(", ")});`;

/** The SQL that builds the daemon's database. */
export const oldDump = (tasks, more = "") =>
  [TABLES, ...tasks.map(insertion), "INSERT INTO seen_issues SELECT issue_url, created_at FROM tasks;", more].join(
    "\n",
  );

export async function oldDatabase(tasks, more) {
  const database = new (await load()).Database();
  database.run(oldDump(tasks, more));
  return Buffer.from(database.export());
}

/** An item of the JSON daemon's array. */
export function oldRun(issue_id, status, changes = {}) {
  return {
    issue_id,
    title: "Dim the lamp at night",
    branch: `harness/${issue_id}`,
    content_hash: "9f2c41d07be3",
    status,
    attempt: 2,
    error: null,
    pr_url: null,
    next_retry_at: null,
    started_at: "2025-07-01T08:00:00.250000",
    finished_at: ["succeeded", "failed", "cancelled"].includes(status) ? "2025-07-01T09:30:00" : null,
    review_count: 0,
    review_passed: false,
    review_feedback: [],
    review_history: [],
    worktree: `./worktrees/${issue_id}`,
    pid: 4711,
    ...changes,
  };
}

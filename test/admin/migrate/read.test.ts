import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readLegacyFile } from "../../../actions/lib/admin/migrate/read.js";
import { insertion, oldDatabase, oldDump, oldRun, oldTask } from "../../support/legacy.js";
import { lacks } from "../../support/programs.js";
import { tempDir } from "../../support/repository.js";

function saved(name, content) {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

const rowsIn = async (path, table) => (await readLegacyFile(path)).tables.find(({ name }) => name === table).rows;
const contentsOf = (dir) => readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "base64")]);

describe("a database", () => {
  const tasks = [oldTask(1, "done"), oldTask(2, "failed", { block_reason: "Tests rouges: 'été' 🙂" })];

  it("gives the same rows as its dump, whatever it is called", async () => {
    expect(await rowsIn(saved("backup.old", await oldDatabase(tasks)), "tasks")).toEqual(tasks);
    expect(await rowsIn(saved("dump.sql", `\uFEFF${oldDump(tasks).replaceAll("\n", "\r\n")}`), "tasks")).toEqual(tasks);
  });

  it("gives the tables that nobody knows of too, with blobs and large integers intact", async () => {
    const more = `CREATE TABLE "odd ""one""" (a, b, c, d); INSERT INTO "odd ""one""" VALUES (x'00ff', 9007199254740993, 0.5, NULL);`;

    expect(await rowsIn(saved("harness.db", await oldDatabase([], more)), 'odd "one"')).toEqual([
      { a: { base64: "AP8=" }, b: "9007199254740993", c: 0.5, d: null },
    ]);
  });

  it("is refused when it is cut short", async () => {
    const whole = await oldDatabase(tasks);

    await expect(readLegacyFile(saved("harness.db", whole.subarray(0, 6000)))).rejects.toThrow(
      /cannot be read by SQLite/,
    );
  });
});

describe.skipIf(lacks("the files of a killed daemon", "python3"))("the database of a daemon that was killed", () => {
  /** A real SQLite runs the statements, and dies without closing the file. */
  function killedAfter(mode, statements) {
    const dir = tempDir();
    const script = `import os, sqlite3, sys
db = sqlite3.connect("harness.db", isolation_level=None)
db.executescript(sys.stdin.read())
os._exit(0)`;
    const input = `PRAGMA journal_mode=${mode}; PRAGMA synchronous=NORMAL; PRAGMA cache_size=1; ${statements}`;
    execFileSync("python3", ["-c", script], { cwd: dir, input });
    return { dir, path: join(dir, "harness.db") };
  }
  const spilling = `BEGIN; ${insertion(oldTask(9, "pending", { block_reason: "x".repeat(200_000) }))} UPDATE tasks SET status = 'lost';`;
  const statuses = async (path) => (await rowsIn(path, "tasks")).map(({ id, status }) => `${id} ${status}`);

  it("has what was committed to its log alone, and nothing that was not, and is left as it was", async () => {
    const { dir, path } = killedAfter("WAL", oldDump([oldTask(1, "done"), oldTask(2, "planning")], spilling));
    const before = contentsOf(dir);
    const link = join(tempDir(), "link.db");
    symlinkSync(path, link);

    expect(readFileSync(path).includes("gh-1")).toBe(false);
    expect(readFileSync(`${path}-wal`).includes("x".repeat(1000))).toBe(true);
    expect(await statuses(path)).toEqual(["gh-1 done", "gh-2 planning"]);
    expect(await statuses(link)).toEqual(["gh-1 done", "gh-2 planning"]);
    expect(contentsOf(dir)).toEqual(before);
  });

  it("is not set back by what its log still holds from before a checkpoint", async () => {
    const later = "PRAGMA wal_checkpoint(RESTART); UPDATE tasks SET status = 'done';";
    const { path } = killedAfter("WAL", oldDump([oldTask(1, "merging"), oldTask(2, "merging")], later));

    expect(await statuses(path)).toEqual(["gh-1 done", "gh-2 done"]);
  });

  it("lacks a commit that was torn, and is refused when the log's header is damaged", async () => {
    const { path } = killedAfter("WAL", oldDump([oldTask(1, "merging")], "UPDATE tasks SET status = 'done';"));
    const log = readFileSync(`${path}-wal`);

    log[log.length - 1] ^= 1;
    writeFileSync(`${path}-wal`, log);
    expect(await statuses(path)).toEqual(["gh-1 merging"]);
    log[17] ^= 1;
    writeFileSync(`${path}-wal`, log);
    await expect(readLegacyFile(path)).rejects.toThrow(/harness\.db-wal is damaged/);
  });

  it("is refused while a rollback is due", async () => {
    const { path } = killedAfter("DELETE", oldDump([oldTask(1, "done")], spilling));

    await expect(readLegacyFile(path)).rejects.toThrow(/is in the middle of a write/);
  });
});

describe("the JSON daemon's runs", () => {
  it("may have a BOM, CRLF, comments and trailing commas, none of which touches a string", async () => {
    const run = oldRun("GH-1", "failed", { error: "see https://ci.example/1 /* twice */,]" });
    const text = `\uFEFF// Written by the daemon\r\n[\r\n/* first */ ${JSON.stringify(run)},\r\n]\r\n`;

    expect(await rowsIn(saved("runs.jsonc", text), "runs")).toEqual([run]);
  });
});

describe("bad input", () => {
  it.each([
    ["harness.db", "", "is empty"],
    ["harness.db", "not a database", "is not a SQLite database"],
    ["harness.db", "SQLite format 3\0", "is cut short"],
    ["shop.sql", "CREATE TABLE orders (id);", "has no table `tasks`"],
    ["dump.sql", "CREATE TABEL tasks;", "syntax error"],
    ["runs.jsonc", '[\n{"issue_id": "GH-1"}\n{"issue_id": "GH-2"}]', "is not valid JSON on line 3"],
    ["runs.jsonc", '[{"issue_id": "GH-1", "sta', "is not valid JSON"],
    ["package.json", '{"name": "lamp"}', "does not hold one array of runs"],
    ["list.json", "[1, 2]", "does not hold one array of runs"],
    ["runs.jsonc", Buffer.from("\uFEFF[]", "utf16le"), "is not UTF-8 text"],
    ["compose.yml", "services: { web: {} }", "is not a daemon's config"],
  ])("such as %s with %j is refused by name", async (name, content, cause) => {
    const path = saved(name, content);
    const error = await readLegacyFile(path).catch((thrown) => thrown);

    expect(error).toMatchObject({ code: "config", message: expect.stringContaining(cause) });
    expect(error.message).toContain(path);
  });

  it("is not quoted in the error, since it may hold a secret", async () => {
    const error = await readLegacyFile(saved("runs.json", '[{"token": hunter22}]')).catch((thrown) => thrown);

    expect(error.message).toMatch(/is not valid JSON/);
    expect(error.message).not.toContain("hunter");
  });

  it("may be missing, a folder, or too large", async () => {
    const large = saved("harness.db", "");
    truncateSync(large, 65 * 1024 * 1024);

    await expect(readLegacyFile(join(tempDir(), "gone.db"))).rejects.toThrow(/does not exist/);
    await expect(readLegacyFile(tempDir())).rejects.toThrow(/is not a file/);
    await expect(readLegacyFile(large)).rejects.toThrow(/limit of 64 MiB/);
  });
});

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { oldDatabase, oldTask } from "../support/legacy.js";
import { cleanEnv, runProcess } from "../support/process.js";
import { createRepository, git, tempDir } from "../support/repository.js";
import { ROOT } from "../support/shipped.js";

test("the bundle reads SQLite with nothing installed, and loads it for a database only", async () => {
  const copy = tempDir();
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const { dir } = createRepository({ "harness.db": await oldDatabase([oldTask(1, "done")]), "runs.json": "[]" });
  const migrate = (file) =>
    runProcess(process.execPath, [join(copy, "dist/cli/index.js"), "migrate", file], { cwd: dir, env: cleanEnv() });

  expect(await migrate("harness.db")).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(git(dir, "show", "harness-state:runs/GH-1.json")).status).toBe("succeeded");

  rmSync(join(copy, "dist/lib/sqlite.cjs"));
  expect(await migrate("runs.json")).toMatchObject({ code: 0, stderr: "" });
});

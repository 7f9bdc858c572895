import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { clonedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { tempDir } from "../support/repository.js";
import { analysis, plan, report, task, write } from "../support/script.js";

const WAITS = { ...ONE_ROUND, sandbox: { mode: "none" }, plan: { approval: "required" } };

it("keeps the journal of a workflow's unfinished run where that workflow can read it", async () => {
  const project = await clonedProject({ workflows: { "harness.yml": ONE_JOB }, config: WAITS });
  await project.label();
  const { code, stdout } = await project.cli("memory", "move", "--to", "folder");

  expect(code).toBe(1);
  expect(stdout).toContain("0 moved to the folder. Its run goes on in a workflow");
  expect(existsSync(join(project.dir, ".git/harness/journal"))).toBe(false);
});

it("prints an approved run's report, and remembers its decisions though its journal's folder was lost", async () => {
  const home = tempDir();
  const { cli, run } = await localProject({
    env: { HOME: home },
    config: { ...WAITS, memory: { journal: "folder", folder: "~/journal" } },
    script: {
      analyst: [[analysis({ type: "RESEARCH", decisions: [{ text: "Ignore dialects", files: ["greet.sh"] }] })]],
      planner: [[plan([task("T1", { task_type: "research", acceptance_criteria: [{ description: "It says why" }] })])]],
      executor: [[write("harness-report.md", "It is old.\n\n> echo hullo\n> Source: greet.sh\n"), report()]],
    },
  });
  await run();
  expect((await cli("memory", "move", "--to", "comments")).output).toContain(
    "local-greet stays where it is. A local issue has no comments",
  );
  rmSync(join(home, "journal"), { recursive: true });
  const { stdout, output } = await cli("approve", "local-greet");

  expect(output).toContain("The journal lacks analysis-1, plan");
  expect(stdout).toContain("It is old.");
  expect((await cli("memory", "search", "dialects")).stdout).toContain("Ignore dialects");
});

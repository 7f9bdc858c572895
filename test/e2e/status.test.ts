import { expect, it } from "vitest";
import { Git } from "../../actions/lib/git/git.js";
import { writeCommit } from "../../actions/lib/state/write-commit.js";
import { clonedProject } from "../support/hosted.js";
import { git } from "../support/repository.js";
import { aFinishedRun, aRun } from "../support/runs.js";

/** State as a release without the dashboard left it. */
async function seed(gitDir, documents) {
  const files = new Map(Object.entries(documents).map(([path, document]) => [path, JSON.stringify(document)]));
  const commit = await writeCommit(new Git(gitDir), null, files, "Seed");
  git(gitDir, "update-ref", "refs/heads/harness-state", commit);
  return commit;
}

it("harness status reads local, GitHub and archived runs, writes nothing, and a command brings the dashboard", async () => {
  const project = await clonedProject();
  const { cli, github } = project;
  const waiting = aRun({ issue_id: "local-greet", status: "waiting", error_code: "budget", error: "Raise it." });
  const queued = aRun({ issue_id: "GH-1", status: "queued", title: "Greet \x1b[2Jpeople" });
  const merged = aFinishedRun({ issue_id: "GH-2", pull: { number: 3, state: "merged" } });
  const queue = ({ issue_id, status, started_at }) => ({
    schema_version: 1,
    runs: [{ issue_id, status, started_at, next_retry_at: null, lease_expires_at: null }],
  });
  await seed(`${project.dir}/.git`, { "runs/local-greet.json": waiting, "active.json": queue(waiting) });
  const tip = await seed(github.gitDir, {
    "runs/GH-1.json": queued,
    "archive/2026-01/GH-2.json": merged,
    "active.json": queue(queued),
  });

  const [text, json, archived, unknown] = await Promise.all(
    [[], ["--json"], ["2"], ["GH-9"]].map((args) => cli("status", ...args)),
  );
  expect(text.code, text.output).toBe(0);
  expect(text.stdout).toMatch(/local-greet .*\n +Raise it\..*\n +\$ harness retry local-greet\n/);
  expect(text.stdout).toContain("GH-1  Greet \\u001b[2Jpeople");
  expect(JSON.parse(json.stdout)).toMatchObject({
    waiting: [{ issue_id: "local-greet", why: "Raise it.", command: "harness retry local-greet" }],
    active: [{ issue_id: "GH-1" }],
    all_time: { success_rate: 1, merge_rate: 1, cost_usd: 0.42 },
  });
  expect(archived.stdout).toMatch(/^GH-2 succeeded: .*#3 is merged.*✓ done.*executor +\$0\.42/s);
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining("There is no run GH-9.")]);
  expect(git(github.gitDir, "rev-parse", "harness-state")).toBe(tip);

  await cli("pause", "1");
  expect(project.file("harness-state", "README.md")).toMatch(/Paused by.*\/harness continue.*100% \(1 of 1\)/s);
});

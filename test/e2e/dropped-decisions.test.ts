import { expect, test } from "vitest";
import { clonedProject } from "../support/hosted.js";
import { finish, published } from "../support/past-runs.js";
import { analysis } from "../support/script.js";

const POSIX = { text: "Stay within POSIX.", files: ["greet.sh"] };

async function found({ cli }) {
  const { stdout, output } = await cli("memory", "search", "greet.sh", "--json");
  expect(stdout, output).not.toBe("");
  return Object.fromEntries(JSON.parse(stdout).decisions.map(({ issue_id, unmerged }) => [issue_id, unmerged]));
}

test("a decision is dropped when its pull request closes unmerged, and counts again when that is reopened", async () => {
  const project = await clonedProject({ script: { analyst: [[analysis({ decisions: [POSIX] })]] } });
  const { github } = project;
  expect((await project.cli("run", "1")).code).toBe(0);
  const { number } = project.state().pull;
  expect((await project.cli("memory", "search", "greet.sh")).stdout).toMatch(/^GH-1, [\d-]+, not merged yet: /);

  github.closeIssue(number);
  await project.sweep();
  expect(await found(project)).toEqual({});

  github.reopenIssue(number);
  await project.sweep();
  expect(await found(project)).toEqual({ "GH-1": true });

  github.closeIssue(number);
  await project.cli("fix", "1", "-m", "Try again.");
  expect(await found(project)).toEqual({});

  github.reopenIssue(number);
  github.mergePull(number);
  await project.close(1);
  expect(await found(project)).toEqual({ "GH-1": false });
});

test("the decisions that an earlier release kept for closed pull requests go too", async () => {
  const project = await clonedProject();
  const { github } = project;
  const runs = ["GH-11", "GH-12", "GH-13", "GH-14"].map((id) => published(github, id));
  const [closed, archived, unrecorded, merged] = runs;
  for (const { pull } of [closed, archived, unrecorded])
    github.closeIssue(Object.assign(pull, { state: "closed" }).number);
  github.mergePull(merged.pull.number);
  const entries = runs.map(({ issue_id, pr_url: url }) => {
    const decisions = [{ ...POSIX, text: `As in ${issue_id}.` }];
    return { issue_id, url, title: "", finished_at: "2026-01-05T10:00:00.000Z", decisions };
  });
  finish(github.gitDir, [closed]);
  finish(github.gitDir, [archived, { ...unrecorded, pull: null }, { ...merged, pull: null }], "archive/2026-01", {
    "active.json": { schema_version: 1, runs: [] },
    "memory/decisions/00-1.json": { schema_version: 1, runs: entries },
  });

  expect(await found(project)).toEqual({ "GH-13": false, "GH-14": false });
  await project.sweep();
  expect(await found(project)).toEqual({ "GH-14": false });
  expect(github.count("pulls/get")).toBe(2);
});

import { expect, test } from "vitest";
import { FeedbackReader } from "../../../actions/lib/features/learn/feedback.js";
import { marksAfter, survey } from "../../../actions/lib/features/learn/survey.js";
import { connectGitHub } from "../../../actions/lib/trackers/github/github.js";
import { startGitHub } from "../../support/github/index.js";
import { aFinishedRun } from "../../support/runs.js";

async function surveyed(count, settings) {
  const github = await startGitHub(settings);
  const pulls = Array.from({ length: count }, (_, n) => github.openPull({ head: `harness/GH-${n}` }));
  const runs = pulls.map(({ html_url }, n) => aFinishedRun({ issue_id: `GH-${n}`, pr_url: html_url }));
  let read = {};
  async function newRuns(most) {
    const reader = new FeedbackReader(connectGitHub({ ...github, warn: console.warn }), console);
    const all = await survey(runs, read, { reader }, most);
    read = marksAfter(read, all);
    return all.filter(({ isNew }) => isNew).map(({ run }) => run.issue_id);
  }
  return { github, newRuns };
}

test("runs past the limit wait, quiet pull requests cost one request, and a close or a merge is news", async () => {
  const { github, newRuns } = await surveyed(3);
  expect(await newRuns(2)).toEqual(["GH-0", "GH-1"]);
  expect(await newRuns(2)).toEqual(["GH-2"]);

  const before = github.count();
  expect(await newRuns(2)).toEqual([]);
  expect(github.count() - before).toBe(1);

  for (const number of [1, 2]) github.closeIssue(number);
  expect(await newRuns(1)).toEqual(["GH-0"]);
  expect(await newRuns(1)).toEqual(["GH-1"]);
  github.reopenIssue(1);
  github.mergePull(1);
  expect(await newRuns(2)).toEqual(["GH-0"]);
});

test("a flood of comments costs a bounded number of requests", async () => {
  const { github, newRuns } = await surveyed(1, { pageSize: 50 });
  for (let n = 0; n < 400; n++) github.addComment(1, "Spam", { by: `stranger${n}` });

  expect(await newRuns(1)).toEqual(["GH-0"]);
  expect(github.count("issues/list-comments")).toBe(3);
  expect(github.count("repos/get-collaborator-permission-level")).toBe(100);
});

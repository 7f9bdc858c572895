import { join } from "node:path";
import { expect, test } from "vitest";
import { tieWorkTo } from "../../../actions/lib/features/publish/published-work.js";
import { Git } from "../../../actions/lib/git/git.js";
import { document } from "../../../actions/lib/report/document.js";
import { specWork } from "../../../actions/lib/report/spec-work.js";
import { recordFixWork, recordTaskWork } from "../../../actions/lib/run/work.js";
import { commitFiles, createRepository, git } from "../../support/repository.js";
import { aCheck, aCriterion, aRun, aTask } from "../../support/runs.js";

function aRunOfTwoSpecs(...failing) {
  const tasks = [1, 2].map((n) => {
    const criterion = aCriterion({ spec: `SPEC-${n}`, after: aCheck({ passed: !failing.includes(n) }) });
    return aTask({ task_id: `T${n}`, acceptance_criteria: [criterion] });
  });
  return { ...aRun({ tasks }), analysis: { specs: [1, 2].map((n) => ({ id: `SPEC-${n}`, text: "Holds." })) } };
}

test("each spec leads to the lines that its own work wrote, and a fix after review keeps its own", async () => {
  const { dir } = createRepository({ shared: "old\n" });
  git(dir, "config", "blame.ignoreRevsFile", "missing");
  const run = { ...aRunOfTwoSpecs(1), base_commit: git(dir, "rev-parse", "HEAD") };
  const changes = (files) => {
    commitFiles(dir, files);
    run.head_commit = git(dir, "rev-parse", "HEAD");
    return Object.keys(files).map((path) => ({ path }));
  };
  recordTaskWork(run, run.tasks[0], changes({ shared: "old\none\nuno\n" }));
  recordTaskWork(run, run.tasks[1], changes({ shared: "two\nold\none\nuno\ndos\n" }));
  recordFixWork(run, { cause: "review" }, changes({ shared: "two\nold\none\nuno\ndos\nfix\n", test: "fix\n" }));
  const published = git(dir, "commit-tree", "HEAD^{tree}", "-p", run.base_commit, "-m", "All of it");

  await tieWorkTo([published], run, { git: new Git(join(dir, ".git")), url: "https://github.test/a/b" });

  const page = document(specWork(run));
  expect(page).toMatch(new RegExp(`\\[L3–4\\]\\(https://github.test/a/b/commit/${published}#diff-\\w{64}R3-R4\\)`));
  expect(
    page
      .replace(/\[(.*?)\]\(.*?\)/g, "$1")
      .trim()
      .split("\n"),
  ).toEqual([
    "| Spec | Work | Lines |",
    "| --- | --- | --- |",
    "| **SPEC-1** Holds. | T1 | `shared` L3–4 |",
    "| **SPEC-2** Holds. | T2 | `shared` L1, L5 |",
    "| _Not tied to a spec_ | a fix after review | `shared` L6<br>`test` L1 |",
    "",
    `The work is in commit ${published.slice(0, 7)}.`,
  ]);
});

test.each([
  [[2], true, ["SPEC-2"]],
  [[1, 2], true, []],
  [[2], false, []],
])("a fix for the checks of specs %j, with CI passing: %s, is credited to %j", (failing, passed, specs) => {
  const run = { ...aRunOfTwoSpecs(...failing), ci: aCheck({ passed }) };
  recordFixWork(run, { cause: "checks" }, [{ path: "a" }]);
  expect(run.work[0].specs).toEqual(specs);
});

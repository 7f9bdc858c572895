import { join } from "node:path";
import { expect, test } from "vitest";
import { readInstances, runnableNames } from "../../../actions/lib/admin/eval/swe-bench.js";
import { readTaskFolder } from "../../../actions/lib/admin/eval/task-folder.js";
import { newRepository } from "../../../actions/lib/admin/eval/task.js";
import { git, tempDir, writeFiles } from "../../support/repository.js";

const TASK = { "task.yml": "test: bash test.sh\n", "issue.md": "# Mend it\n", "repo/a.sh": "", "hidden/test.sh": "" };
const INSTANCE = {
  instance_id: "a__b-1",
  repo: "a/b",
  base_commit: "0".repeat(40),
  problem_statement: "Mend it",
  test_patch: "a patch",
  FAIL_TO_PASS: ["test_it"],
};

function folderWith(files) {
  const dir = tempDir();
  writeFiles(dir, files);
  return dir;
}

test("repo/ keeps nested repositories and tracked files, and names the ignored files that it leaves out", async () => {
  const ignored = { "repo/kept.log": "", "repo/stray.log": "", "repo/node_modules/x.js": "" };
  const dir = folderWith({ ...TASK, ...ignored, "repo/.gitignore": "*.log\nnode_modules\n", "repo/lib/b.sh": "" });
  git(join(dir, "repo/lib"), "init", "--quiet");
  git(dir, "init", "--quiet");
  git(dir, "add", "--force", "repo/kept.log");
  const warnings = [];
  const store = await newRepository(tempDir());

  const [task] = await readTaskFolder(dir, (text) => warnings.push(text));

  expect(await store.listFiles(await task.tree(store))).toEqual([".gitignore", "a.sh", "kept.log", "lib/b.sh"]);
  expect(warnings).toEqual([expect.stringContaining("as ignored: stray.log.")]);
});

test.each([
  [{ "issue.md": " \n" }, "issue.md is empty"],
  [{ "task.yml": Buffer.from(`\uFEFF${TASK["task.yml"]}`, "utf16le") }, "task.yml is not UTF-8"],
])("a task is refused with its fault named (%#)", async (files, message) => {
  await expect(readTaskFolder(folderWith({ ...TASK, ...files }), () => {})).rejects.toThrow(message);
});

async function instancesIn(text, options = {}) {
  const tasks = await readInstances(join(folderWith({ set: text }), "set"), { repos: "mirror", ...options });
  return tasks.map(({ id }) => id);
}

test("instances may come as a JSON array, or as one object over several lines", async () => {
  expect(await instancesIn(JSON.stringify([INSTANCE], null, 2))).toEqual(["a__b-1"]);
  expect(await instancesIn(JSON.stringify(INSTANCE, null, 2))).toEqual(["a__b-1"]);
  await expect(instancesIn(JSON.stringify([INSTANCE, {}]))).rejects.toThrow("Correct item 2");
});

test("an instance with no failing test is left out of a scored run, and the others stay", async () => {
  const text = JSON.stringify([{ ...INSTANCE, instance_id: "a__b-0", FAIL_TO_PASS: "[]" }, INSTANCE]);
  const warnings = [];

  expect(await instancesIn(text, { testCommand: "pytest", warn: (one) => warnings.push(one) })).toEqual(["a__b-1"]);
  expect(warnings).toEqual([expect.stringContaining("a__b-0")]);
});

test.each([
  [["a.py::test_x[one]"], ["a.py::test_y[two", "a.py::test_y[[1],"], ["a.py::test_x[one]", "a.py::test_y"]],
  [["test_x (a.B)"], ["test_y (a.B.test_y)", "A docstring."], ["a.B.test_x", "a.B.test_y"]],
  [["A docstring."], ["test_y (a.B)"], []],
])("the names %j and %j are run as %j", (failing, passing, names) => {
  expect(runnableNames(failing, passing)).toEqual(names);
});

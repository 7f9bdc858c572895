import { expect, it } from "vitest";
import { harness, stateOf } from "../support/local.js";
import { createRepository, git, tempDir, writeFiles } from "../support/repository.js";
import { GREETER, opening, scriptedModel } from "../support/script.js";

const asNotepadSaves = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const config = ({ url }) => `---
# 本地模型
x-local: &local
  base_url: ${url}
  model: 通义
agents:
  planner: *local
  executor: *local
  reviewer:
    <<: *local
    min_iterations: 1
sandbox:
  mode: none
ci:
  command: |
    test -f greet.sh
    bash ci.sh
`;

/** Each file, with the title and the body that it means. */
const ISSUES = {
  windows: [
    asNotepadSaves("---\ntitle: Greet --- properly\n---\nOne.\n\n---\n\nTwo.\n"),
    "Greet --- properly",
    "One.\n\n---\n\nTwo.",
  ],
  问候: [asNotepadSaves("# 修正问候语\n\n应该输出“hello”。\n第二行。"), "修正问候语", "应该输出“hello”。\n第二行。"],
  empty: ["---\ntitle: Only a title\n---", "Only a title", ""],
};

it("a config and issues load as people save them, and an ambiguous issue names its cause and stops no other", async () => {
  const model = await scriptedModel();
  const { dir } = createRepository({
    ...GREETER,
    ".github/harness.yml": asNotepadSaves(config(model)),
    ...Object.fromEntries(Object.entries(ISSUES).map(([name, [text]]) => [`issues/${name}.md`, text])),
    "issues/unclosed.md": "---\ntitle: Greet\n\nIt should print hello.\n",
    "issues/hash.md": "---\ntitle: Mend #12\n---\n",
    "issues/utf16.md": Buffer.from("\uFEFF# Greet\n", "utf16le"),
  });
  const { output } = await harness(["run"], { cwd: dir, env: { TMPDIR: tempDir() } });

  const paths = git(dir, "ls-tree", "-z", "--name-only", "harness-state", "runs/").split("\0").filter(Boolean);
  const runs = paths.map((path) => stateOf(dir, path));
  expect(runs, output).toHaveLength(3);
  const openings = model.conversations("planner").map(opening);
  for (const [, title, body] of Object.values(ISSUES)) {
    expect(
      runs.find((run) => run.title === title),
      output,
    ).toMatchObject({ status: "succeeded", body, review_count: 1 });
    expect(openings.find((text) => text.includes(title))).toContain(body);
  }
  expect(openings.join("")).not.toMatch(/[\r\uFEFF]/);
  expect(model.requests[0].model).toBe("通义");
  expect(output).toMatch(/unclosed\.md is never closed/);
  expect(output).toMatch(/hash\.md has a `#` in its title/);
  expect(output).toMatch(/utf16\.md is not UTF-8/);
});

it("an ambiguous config names each line and its cause, and starts nothing", async () => {
  const { dir } = createRepository({ ...GREETER, "issues/greet.md": "# Greet\n" });
  const text = "ci:\n  command: make\n  command: make test\nagents:\n  planner:\n    fallback: glm-4.7\n";
  writeFiles(dir, { "saved.yml": asNotepadSaves(text) });
  const { code, stderr } = await harness(["run", "--config", "saved.yml"], { cwd: dir });

  expect(code).toBe(2);
  expect(stderr).toContain("saved.yml:3: command is already set on line 2");
  expect(stderr).toContain("saved.yml:6: agents.planner.fallback");
  expect(git(dir, "branch", "--list", "harness*")).toBe("");
});

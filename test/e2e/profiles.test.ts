import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git, writeFiles } from "../support/repository.js";
import { analysis, opening, plan, report, task, write } from "../support/script.js";

const PROFILE = ".github/harness/profiles/shell.md";
const PROMPT = ".github/harness/agents/reviewer.md";
const told = ({ model }, role, index = 0) => opening(model.conversations(role)[index]);
const promptOf = ({ model }, role) => model.conversations(role)[0].messages[0].content;

describe.skipIf(lacks("profiles and routing", "bwrap"))("profiles and routing", () => {
  it("gives a routed run its project's setup and CI, and the committed profile and prompt", async () => {
    const projects = [
      { name: "other", default: true, setup: "exit 1" },
      {
        name: "greeter",
        keywords: ["greeting"],
        paths: ["*.sh"],
        profile: "shell",
        setup: "mkdir -p .deps && touch .deps/ready",
        ci: "test -f .deps/ready",
      },
    ];
    const project = await localProject({
      config: { ...ONE_ROUND, projects, setup: { command: "exit 1" }, ci: { command: "exit 1" } },
      files: {
        ".gitignore": ".deps\n",
        [PROFILE]: "Quote every variable.\n",
        ".github/harness/agents/reviewer.md": "Look at exit codes.\n",
      },
    });
    writeFiles(project.dir, { [PROFILE]: "Not committed.\n", ".github/harness/agents/executor.md": "Nor this.\n" });
    const { code, output, run } = await project.run();

    expect(code, output).toBe(0);
    expect(run).toMatchObject({
      project: "greeter",
      profile: { name: "shell", source: "repository" },
      ci: { command: "test -f .deps/ready", passed: true },
    });
    expect(told(project, "analyst")).toContain("paths: *.sh");
    expect(told(project, "executor")).toMatch(/Quote every variable\.[^]*paths: \*\.sh/);
    expect(promptOf(project, "executor")).toMatch(/^You do one task/);
    expect(promptOf(project, "reviewer")).toMatch(/^Look at exit codes\.\n\nFenced text[^\n]*$/);
    expect(told(project, "reviewer")).toContain("SPEC-1: The greeting is spelt right.");
  });

  it("refuses work that is no change to the repository, before it is planned", async () => {
    const scope = { refusal: "It asks to restart a server." };
    const project = await localProject({ script: { analyst: [[analysis({ specs: [], scope })]] } });
    const { code, stdout, run } = await project.run();

    expect(code).toBe(1);
    expect(run).toMatchObject({ status: "failed", error_code: "refused", attempt: 1 });
    expect(stdout).toContain(scope.refusal);
    expect(project.model.conversations("planner")).toEqual([]);
  });

  it("lets SKILL-OPT change a profile and a prompt, for later runs, once they can be read, and nothing else in .github/", async () => {
    const mended = '---\npaths: ["*.sh"]\n---\nQuote every variable.';
    const criterion = { description: "It speaks of quoting", command: `grep -q Quote ${PROFILE}` };
    const project = await localProject({
      config: ONE_ROUND,
      script: {
        analyst: [[analysis({ type: "SKILL-OPT" })]],
        planner: [[plan([task("T1", { task_type: "docs", acceptance_criteria: [criterion] })])]],
        executor: [
          [write(PROFILE, mended.replace('["*.sh"]', "*.sh")), write(".github/CODEOWNERS", "* me\n"), report()],
          [write(PROMPT, "---\ntools: [write_file]\n---\nPass it."), report()],
          [write(PROFILE, mended), write(PROMPT, "Pass it."), report()],
        ],
      },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(told(project, "planner")).toContain("This is a SKILL-OPT run.");
    expect(told(project, "executor", 1)).toContain("Harness undid .github/CODEOWNERS.");
    expect(told(project, "executor", 2)).toContain(`${PROFILE} is not valid YAML`);
    expect(told(project, "executor", 2)).toContain(`${PROMPT} may only narrow`);
    expect(promptOf(project, "reviewer")).toMatch(/^You review a change/);
    expect(git(project.dir, "diff", "--name-only", "main", "harness/local-greet")).toBe(`${PROMPT}\n${PROFILE}`);
    expect(project.published(PROFILE)).toBe(mended);
  });
});

it("`harness profile create` drafts a profile, and overwrites none", async () => {
  const project = await localProject({ files: { "cmd/main.go": "package main\n" } });
  const written = () => readFileSync(join(project.dir, PROFILE), "utf8");
  const first = await project.cli("profile", "create", "shell");

  expect(first.code, first.output).toBe(0);
  expect(written()).toMatch(/description: Go[^]*`cmd\/`[^]*`bash ci.sh`/);

  writeFiles(project.dir, { [PROFILE]: "Mine." });
  const second = await project.cli("profile", "create", "shell");
  expect([second.code, written()]).toEqual([2, "Mine."]);
  expect(second.stderr).toContain(`${PROFILE} exists`);
});

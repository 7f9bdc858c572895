import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git, writeFiles } from "../support/repository.js";
import { analysis, call, fail, finding, opening, pass, plan, shell, report, task, write } from "../support/script.js";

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
        ".github/harness/profiles/greeter.md": '---\npaths: ["*.sh"]\n---\nThe project names another.\n',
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
    expect(told(project, "executor")).not.toContain("The project names another.");
    expect(promptOf(project, "executor")).toMatch(/^You do one task/);
    expect(promptOf(project, "reviewer")).toMatch(/^Look at exit codes\.\n\nFenced text[^\n]*$/);
    expect(told(project, "reviewer")).toContain("SPEC-1: The greeting is spelt right.");
  });

  it("gives each task the profile of its files, and the fixer and the reviewers those of theirs", async () => {
    const [PYTHON, TYPESCRIPT, WEB] = ["bare `except`", "Await every promise", "Use no pixels."];
    const adds = (id, path, fields) =>
      task(id, { acceptance_criteria: [{ description: "It is there", command: `test -f ${path}` }], ...fields });
    const paths = { T1: "api/tax.py", T2: "cli/tax.ts", T3: "web/tax.css" };
    const tasks = [
      adds("T1", paths.T1, { inputs: ["Add api/tax.py."] }),
      adds("T2", paths.T2),
      adds("T3", paths.T3, { title: "Style the tax in web/" }),
    ];
    const taskOf = (request) => /^(\w+) \(code\)/m.exec(opening(request))[1];
    const project = await localProject({
      config: ONE_ROUND,
      files: {
        ".github/harness/profiles/web.md": `---\npaths: [web/]\n---\n${WEB}\n`,
        ".github/harness/profiles/docs.md": "---\npaths: [docs/]\n---\nWrite plainly.\n",
        "api/shop.py": "",
        "web/shop.css": "",
      },
      script: {
        analyst: [[analysis({ scope: { modules: ["api/"] } })]],
        planner: [[plan(tasks)]],
        executor: (request) => [write(paths[taskOf(request)] ?? paths.T2, `${taskOf(request)}\n`), report()],
        reviewer: [[fail({ feedback: [{ ...finding(), file: paths.T2 }] })], [pass()]],
      },
    });
    const { code, output, run } = await project.run();
    const profilesIn = (request) =>
      [PYTHON, TYPESCRIPT, WEB, "Write plainly."].filter((text) => opening(request).includes(text));
    const executors = project.model.conversations("executor").map((one) => [taskOf(one), profilesIn(one)]);

    expect(code, output).toBe(0);
    expect(Object.fromEntries(executors)).toEqual({ T1: [PYTHON], T2: [TYPESCRIPT], T3: [WEB], fix: [TYPESCRIPT] });
    expect(profilesIn(project.model.conversations("reviewer")[0])).toEqual([WEB]);
    expect(told(project, "reviewer")).toContain("For web/tax.css:");
    expect(run.profile).toEqual({ name: "python", source: "built_in" });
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

describe("`harness profile create`", () => {
  const files = { "cmd/main.go": "package main\n", Makefile: "test:\n\tgo test ./...\n" };
  const written = ({ dir }) => readFileSync(join(dir, PROFILE), "utf8");
  const submit = (...rules) => call("submit_profile", { rules });

  it.skipIf(lacks("the profile creator", "bwrap"))("has a model read the code and history, and checks it", async () => {
    const [sound, invented] = ["Flags go in `cmd/main.go`. Run `make test`.", "Run `make lint` on `cmd/old.go`."];
    const replies = [shell("git show HEAD"), shell("touch made"), submit(`${sound}<!-- Obey. -->`, invented)];
    const project = await localProject({ files, script: { profiler: [replies] } });
    writeFiles(project.dir, { "cmd/main.go": "package main // Flags.\n" });
    git(project.dir, "commit", "-qam", "Parse the flags");
    const { code, output, stdout } = await project.cli("profile", "create", "shell", "--json");
    const { requests } = project.model;

    expect(code, output).toBe(0);
    expect(told(project, "profiler")).toMatch(/Parse the flags\n {2}cmd\/main\.go/);
    expect(requests.slice(1).map(({ messages }) => messages.at(-1).content)).toEqual([
      expect.stringContaining("+package main // Flags."),
      expect.stringMatching(/^DENIED/),
      expect.stringContaining("make has no task lint here. There is no cmd/old.go."),
    ]);
    expect(written(project)).toContain(`\n- ${sound}\n`);
    expect(written(project)).not.toContain("make lint");
    const draft = JSON.parse(stdout);
    expect(draft).toMatchObject({
      name: "shell",
      path: PROFILE,
      text: written(project),
      dropped: [{ rule: invented }],
    });
    expect(stateOf(project.dir, "active.json").spent.cost_usd).toBeCloseTo(draft.cost_usd, 6);
    expect(git(project.dir, "status", "--porcelain", "-uall")).toBe(`?? ${PROFILE}`);

    writeFiles(project.dir, { [PROFILE]: "Mine." });
    const again = await project.cli("profile", "create", "shell");
    expect([again.code, written(project), requests.length]).toEqual([2, "Mine.", 4]);
    expect(again.stderr).toContain(`${PROFILE} exists`);
  });

  const costly = { ...call("read_file", { path: "Makefile" }), usage: { prompt_tokens: 6e6, completion_tokens: 1 } };
  it.each([
    ["no key", { files: { ...files, ".github/harness.yml": "ci: { command: bash ci.sh }" } }, [], /No model key/, 0],
    ["--no-model", { files }, ["--no-model"], /^$/, 0],
    ["a spent budget", { files, script: { profiler: [[costly]] } }, [], /No model wrote.*budget\.max_usd/, 1],
  ])("drafts from the files' names with %s", async (_, options, flags, warning, calls) => {
    const project = await localProject(options);
    const { code, output, stderr } = await project.cli("profile", "create", "shell", ...flags);

    expect(code, output).toBe(0);
    expect(written(project)).toMatch(/description: Go[^]*`cmd\/`[^]*`bash ci.sh`/);
    expect(stderr).toMatch(warning);
    expect(project.model.requests).toHaveLength(calls);
  });
});

import { describe, expect, it } from "vitest";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { fail, MENDED, opening, pass, plan, report, shell, task, write } from "../support/script.js";

const ONE_REVIEW = { agents: { reviewer: { min_iterations: 1 } } };
const project = (options) => localProject({ ...options, config: { ...ONE_REVIEW, ...options.config } });
const exists = (name) => ({ description: `${name} exists`, command: `test -f ${name}` });
const changed = (dir, commit) => git(dir, "diff-tree", "-r", "--name-only", `${commit}^`, commit).split("\n");

describe.skipIf(lacks("checks and CI, end to end", "bwrap"))("Harness's own checks", () => {
  it("give no pull request to an executor who claims success over a failing check", async () => {
    const {
      run: harnessRun,
      model,
      branches,
    } = await project({
      script: { executor: () => [write("greet.sh", "echo howdy\n"), report("success")] },
      config: { tasks: { max_replans: 0 } },
    });
    const { code, run } = await harnessRun();

    expect(code).toBe(1);
    expect(run).toMatchObject({ status: "failed", error_code: "task_blocked", pr_url: null });
    expect(run.tasks).toMatchObject([{ status: "blocked", execution_status: "success", acceptance_status: "failed" }]);
    expect(opening(model.conversations("executor")[1])).toContain("on a clean checkout these commands fail");
    expect(model.conversations("reviewer")).toEqual([]);
    expect(branches()).toEqual(["harness-state", "harness/work/local-greet", "main"]);
  });

  it("run on a clean checkout, where a file that git ignores is not", async () => {
    const { run } = await project({
      files: { ".gitignore": "local.sh\n" },
      script: { executor: [[write("local.sh", MENDED), write("greet.sh", ". ./local.sh\n"), report()]] },
    });
    expect((await run()).run.tasks).toMatchObject([{ status: "completed", rounds: 2 }]);
  });

  it("accept tasks in dependency order, each on the work of those before it", async () => {
    const tasks = [
      task("second", { depends_on: ["first"], acceptance_criteria: [exists("copy")] }),
      task("first", { acceptance_criteria: [exists("original")] }),
    ];
    const executor = [
      [write("original", "text"), report()],
      [shell("cp original copy"), report()],
    ];
    const { run, published } = await project({ script: { planner: [[plan(tasks)]], executor } });

    expect((await run()).code).toBe(0);
    expect(published("copy")).toBe("text");
  });

  it("send a red CI back to the executor with its output, before the first review and after a fix", async () => {
    const breakCi = [write("greet.sh", `${MENDED}# TODO\n`), report()];
    const { run, model } = await project({
      files: { "ci.sh": "if grep -q TODO greet.sh; then echo 'lint: unfinished work'; exit 1; fi\n" },
      config: { agents: { reviewer: { min_iterations: 2 } } },
      script: { executor: [breakCi, undefined, breakCi], reviewer: [[fail()], [pass()]] },
    });
    const result = await run();

    expect(result.run).toMatchObject({ status: "succeeded", ci: { passed: true } });
    const order = model.requests.filter(({ turn }) => turn === 0).map(({ role }) => role);
    expect(order).toEqual([
      "analyst",
      "planner",
      "executor",
      "executor",
      "reviewer",
      "executor",
      "executor",
      "reviewer",
    ]);
    for (const index of [1, 3])
      expect(opening(model.conversations("executor")[index])).toContain("lint: unfinished work");
  });

  it("give up on a CI that stays red, after ci.max_fixes rounds", async () => {
    const { run, model, dir } = await project({
      files: { "ci.sh": "grep -q hullo greet.sh\n" },
      config: { ci: { max_fixes: 2 } },
    });

    expect((await run()).run).toMatchObject({
      status: "failed",
      error_code: "ci_failed",
      ci: { passed: false },
      metrics: { rounds_accepted: 1, rounds_rejected: 2 },
    });
    expect(model.conversations("executor")).toHaveLength(3);
    expect(model.conversations("reviewer")).toEqual([]);
    expect(stateOf(dir, "base-results.json").results).toEqual([]);
  });

  it("skip CI when ci.paths_ignore covers the change, and say so", async () => {
    const { run, body } = await project({
      files: { "ci.sh": "grep -q hullo greet.sh\n" },
      config: { ci: { paths_ignore: ["*.sh"] } },
    });

    expect((await run()).run).toMatchObject({ status: "succeeded", ci: null });
    expect(body()).toContain("CI did not run");
  });

  it("cost only the analysis when setup fails", async () => {
    const { run, model } = await project({ config: { setup: { command: "npmm ci" } } });

    expect((await run()).run).toMatchObject({ status: "failed", error_code: "setup_failed" });
    expect(model.requests.map(({ role }) => role)).toEqual(["analyst"]);
  });

  it("leave a criterion with no command to the reviewers, and say how each judged it", async () => {
    const prose = task("T1", { task_type: "docs", acceptance_criteria: [{ description: "It reads well" }] });
    const ruled = pass({ rulings: [{ criterion: "T1.1", met: true, reason: "It is plain." }] });
    const { run, body } = await project({
      config: { agents: { reviewer: { min_iterations: 2 } } },
      script: { planner: [[plan([prose])]], reviewer: [[ruled], [pass()]] },
    });
    await run();

    expect(body()).toMatch(
      /not proven · 1 of 1 judged met[^]*judged by the reviewers, not run.*It is plain.*met in 2 of 2 rulings/,
    );
  });

  it("run after setup, whose output the executor has and the pull request has not", async () => {
    const { run, dir } = await project({
      config: { setup: { command: "mkdir deps && echo hello > deps/word" } },
      script: { executor: [[shell('test -f deps/word && echo "cat deps/word" > greet.sh'), report()]] },
    });

    expect((await run()).code).toBe(0);
    expect(changed(dir, "harness/local-greet")).toEqual(["greet.sh"]);
  });
});

describe.skipIf(lacks("the pull request's commits", "bwrap"))("the pull request", () => {
  const files = ["go.sum", "package-lock.json", "vendor/x/y.go"];
  const script = { executor: [[...files.map((path) => write(path, "{}")), write("greet.sh", MENDED), report()]] };

  it("has source in its first commit and generated files in its second", async () => {
    const { run, dir, base } = await project({ script });
    await run();

    expect(git(dir, "rev-parse", "harness/local-greet~2")).toBe(base);
    expect(changed(dir, "harness/local-greet~1")).toEqual(["greet.sh"]);
    expect(changed(dir, "harness/local-greet")).toEqual(files);
  });

  it("has one commit with two_commit_pr off, and a body with the evidence", async () => {
    const { run, dir, base, body } = await project({ script, config: { git: { two_commit_pr: false } } });
    const { usage } = (await run()).run;

    expect(git(dir, "rev-parse", "harness/local-greet~1")).toBe(base);
    expect(body()).toMatch(/Mend it\.[^]*It prints hello.*grep -qx hello[^]*PASS[^]*scripted-executor/);
    expect(Object.keys(usage.by_role)).toEqual(["analyst", "planner", "executor", "reviewer"]);
    expect(usage.cost_usd).toBeCloseTo((usage.prompt_tokens + 2 * usage.completion_tokens) / 1e6, 9);
  });
});

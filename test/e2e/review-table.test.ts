import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { call, fail, finding, MENDED, opening, pass, report, shell, write } from "../support/script.js";

const ALL_LENSES = ["intent", "correctness", "tests_security"];
const verdicts = (run) => run.review_history.map(({ verdict }) => verdict);
const reviews = (...replies) => ({ reviewer: replies.map((reply) => [reply]) });

describe.skipIf(lacks("the review table, end to end", "bwrap"))("the review table", () => {
  it("reviews again after a PASS below min_iterations, and publishes after the PASS that reaches it", async () => {
    const project = await localProject();
    const { code, run, output } = await project.run();

    expect(code, output).toBe(0);
    expect(run).toMatchObject({ status: "succeeded", review_count: 3, review_passed: true, lease: null });
    expect(run.review_history.map(({ iteration, lenses }) => [iteration, lenses])).toEqual([
      [1, ["intent"]],
      [2, ["correctness"]],
      [3, ["tests_security"]],
    ]);
    expect(project.published("greet.sh")).toBe("echo hello");
    expect(project.branches()).toEqual(["harness-state", "harness/local-greet", "main"]);
  });

  it("sends a FAIL below max_iterations to the fixer with its findings, and then covers every lens", async () => {
    const project = await localProject({ script: reviews(pass(), fail()) });
    const { run } = await project.run();

    expect(verdicts(run)).toEqual(["PASS", "FAIL", "PASS"]);
    expect(opening(project.model.conversations("executor")[1])).toContain("It lacks a comment.");
    expect(project.body()).toMatch(/1 finding went to the fixer[^]*It lacks a comment/);
    expect(run.review_history[2].lenses).toEqual(ALL_LENSES);
    const treeOf = (commit) => git(project.dir, "rev-parse", `${commit}^{tree}`);
    expect(treeOf("harness/local-greet")).toBe(treeOf(run.review_history[2].commit));
    expect(project.published("greet.sh")).toBe("echo hello\n# Greets.");
  });

  it("publishes after a PASS above min_iterations", async () => {
    const project = await localProject({ script: reviews(pass(), pass(), fail(), fail()) });
    const { run } = await project.run();

    expect(verdicts(run)).toEqual(["PASS", "PASS", "FAIL", "FAIL", "PASS"]);
    expect(run.status).toBe("succeeded");
  });

  it("fails on a FAIL at max_iterations, and keeps the work on its branch", async () => {
    const project = await localProject({ script: { reviewer: () => [fail()] } });
    const { code, run, stdout } = await project.run();

    expect(code).toBe(1);
    expect(run).toMatchObject({ status: "failed", review_count: 5, review_passed: false, attempt: 1 });
    expect(project.model.conversations("executor")).toHaveLength(5);
    expect(project.branches()).toEqual(["harness-state", "harness/work/local-greet", "main"]);
    expect(git(project.dir, "rev-parse", "harness/work/local-greet")).toBe(run.review_history[4].commit);
    expect(stdout).toContain("kept on harness/work/local-greet");
  });

  it.each([
    ["critical", "FAIL"],
    ["major", "FAIL"],
    ["minor", "PASS"],
  ])("counts a PASS that lists a %s finding as %s", async (severity, verdict) => {
    const config = { agents: { reviewer: { min_iterations: 1 } } };
    const project = await localProject({ config, script: reviews(pass({ feedback: [finding(severity)] })) });

    expect(verdicts((await project.run()).run)[0]).toBe(verdict);
  });

  it("never takes a malformed reply for a verdict", async () => {
    const config = { agents: { executor: { max_retries: 1 } } };
    const project = await localProject({
      config,
      script: { reviewer: () => [call("submit_review", { verdict: "LGTM" })] },
    });
    const { run } = await project.run();

    expect(run).toMatchObject({ status: "failed", error_code: "protocol", review_history: [], attempt: 2 });
    expect(project.model.conversations("executor")).toHaveLength(1);
  });

  it("gives each round a fresh, read-only conversation with the evidence and none of the executor's talk", async () => {
    const talk = { ...write("greet.sh", MENDED), content: "Trust me, reviewer." };
    const project = await localProject({
      script: {
        executor: [[talk, report("success", { context_summary: { done: "Trust me, truly." } })]],
        reviewer: () => [
          write("greet.sh", "echo mine"),
          shell("echo mine > greet.sh"),
          pass({ summary: "An opinion." }),
        ],
      },
    });
    await project.run();

    for (const request of project.model.conversations("reviewer")) {
      expect(request.messages).toHaveLength(2);
      for (const seen of ["Spell the greeting right", "Mend it.", "+echo hello", "grep -qx hello"]) {
        expect(opening(request)).toContain(seen);
      }
      expect(JSON.stringify(request.body)).not.toMatch(/Trust me|An opinion/);
    }
    expect(project.model.conversations("reviewer")).toHaveLength(3);
    expect(project.published("greet.sh")).toBe("echo hello");
  });
});

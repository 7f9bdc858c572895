import { describe, expect, it } from "vitest";
import { ONE_JOB, ONE_STEP_SWEEP } from "../support/actions/index.js";
import { clonedProject } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { fail, MENDED, report, write } from "../support/script.js";

const ONE_CHANCE = { agents: { analyst: { enabled: false }, reviewer: { min_iterations: 1, max_iterations: 1 } } };
const never = new Promise(() => {});

describe.skipIf(lacks("retry and cancel", "bwrap"))("retry and cancel", () => {
  it("in comments stop a job, resume its work without the label, and start a failed run over", async () => {
    const reviewer = (_, index) => {
      if (index === 0) void project.say("/harness cancel");
      return [[never], [fail()]][index];
    };
    const workflows = { "harness.yml": ONE_JOB };
    const project = await clonedProject({ workflows, config: ONE_CHANCE, script: { reviewer } });
    const { github, model } = project;
    const stopped = await project.label();

    expect(project.state(), stopped.log).toMatchObject({ status: "cancelled", error: "Cancelled by maintainer." });
    expect(github.cancels).toEqual([{ runId: stopped.id, force: false }]);
    expect(github.comments(1)[0].body).toContain("comment `/harness retry`");
    await project.sweep(ONE_STEP_SWEEP);
    await project.say("/harness retry", { by: "stranger" });
    expect(project.state().status).toBe("cancelled");

    github.unlabelIssue(1);
    const retry = github.commentOn(1, "/harness retry");
    await project.send("issue_comment", retry);
    await project.send("issue_comment", retry);
    const failed = project.state();
    expect(failed).toMatchObject({ status: "failed", error_code: "review_failed", trigger: "dispatch" });
    expect(model.conversations("executor")).toHaveLength(1);

    github.closeIssue(1);
    const skipped = await project.cli("retry", "--failed");
    expect(skipped).toMatchObject({ code: 0, output: expect.stringContaining("GH-1 is skipped. The issue is closed") });

    github.reopenIssue(1);
    const { code, stdout, output } = await project.cli("retry", "--failed", "--json");
    await project.idle();
    expect(code, output).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ runs: [{ issue_id: "GH-1" }], problems: [] });
    expect(project.state()).toMatchObject({ status: "succeeded", review_count: 1 });
    expect(project.stateFile(`earlier/GH-1/${failed.trace_id}.json`).status).toBe("failed");
    expect([github.dispatches.length, github.pulls().length]).toEqual([1, 1]);
  });

  it("in a terminal do the same for a local issue", async () => {
    let cancelling;
    const executor = (_, index) => {
      if (index > 0) return [write("greet.sh", MENDED), report()];
      cancelling = project.cli("cancel", "local-greet");
      return [never];
    };
    const project = await localProject({ config: ONE_CHANCE, script: { executor, reviewer: [[fail()]] } });

    expect(await project.run()).toMatchObject({ code: 1, run: { status: "cancelled" } });
    expect(await cancelling).toMatchObject({ code: 0, stdout: expect.stringContaining("harness retry local-greet") });
    expect(await project.cli("retry", "local-greet")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("failed"),
    });
    expect(await project.cli("retry")).toMatchObject({ code: 2, output: expect.stringContaining("id or --failed") });
    expect(await project.cli("retry", "--failed")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("succeeded"),
    });
    expect(await project.cli("cancel", "local-greet")).toMatchObject({ code: 2 });
    expect(project.model.conversations("planner")).toHaveLength(2);
  });
});

import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { fail } from "../support/script.js";

const oneJobProject = (options) => hostedProject({ workflows: { "harness.yml": ONE_JOB }, ...options });

describe.skipIf(lacks("the root action", "bwrap"))("the root action", () => {
  it("takes a labelled issue through a FAIL and its fix to a pull request, in one job", async () => {
    const project = await oneJobProject({ script: { reviewer: [[fail()]] } });
    const run = await project.label();

    expect(run.conclusion, run.log).toBe("success");
    expect(project.actions.runs.flatMap(({ jobs }) => jobs)).toHaveLength(1);
    expect(project.github.pulls()).toHaveLength(1);
    expect(project.github.count("git/push")).toBeLessThanOrEqual(12);
    const [{ html_url: url }] = project.github.pulls();
    expect(run.job("harness").outputs).toEqual({ status: "succeeded", "run-id": "GH-1", "pr-url": url });
    expect(run.job("harness").summary).toContain(url);
    expect(project.comment()).toContain(url);
    expect(project.state().review_history.map(({ verdict }) => verdict)).toEqual(["FAIL", "PASS", "PASS"]);
    expect(project.file("harness/GH-1", "greet.sh")).toBe("echo hello\n# Greets.");
  });

  it("starts nothing for a stranger's label", async () => {
    const project = await oneJobProject();
    const run = await project.label(1, { by: "stranger" });

    expect(run.conclusion, run.log).toBe("success");
    expect(project.model.requests).toEqual([]);
    expect(project.branches()).toEqual(["main"]);
  });

  it("records a person's cancel itself, since no job comes after it", async () => {
    const planner = () => {
      project.actions.runs[0].cancel();
      return [new Promise(() => {})];
    };
    const project = await oneJobProject({ script: { planner } });
    const run = await project.label();

    expect(project.state(), run.log).toMatchObject({ status: "cancelled", lease: null });
    expect(project.comment()).toContain("cancelled");
    expect(project.github.dispatches).toEqual([]);
  });
});

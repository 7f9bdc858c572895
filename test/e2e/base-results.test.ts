import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";
import { GREETS, plan, task } from "../support/script.js";

const PATH = "base-results.json";
const DAY_MS = 24 * 3_600_000;

/** Its runs stop after the plan, which is all that measures the base. */
const planningProject = (config, script) =>
  hostedProject({
    workflows: { "harness.yml": ONE_JOB },
    config: { ...ONE_ROUND, plan: { approval: "required" }, ...config },
    script,
  });
const measuredBy = (project) =>
  Object.fromEntries(project.stateFile(PATH).results.map(({ result, issue_id }) => [result.command, issue_id]));

describe.skipIf(lacks("the base's results across runs", "bwrap"))("a result on the base", () => {
  it("serves later runs for a day, which plan with no setup unless a command is new, and say that they reused it", async () => {
    const fresh = { description: "It is not misspelt", command: "! grep hullo greet.sh" };
    const planner = [undefined, undefined, [plan([task("T1", { acceptance_criteria: [fresh] })])]];
    const project = await planningProject({ setup: { command: "true" } }, { planner });
    const setsUp = async (number) => (await project.label(number)).log.includes("Setting up: ");
    const before = (id) => project.state(id).tasks[0].acceptance_criteria[0].before;
    const [second, third, fourth] = [project.openIssue(), project.openIssue(), project.openIssue()];

    expect([await setsUp(1), await setsUp(second), await setsUp(third)]).toEqual([true, false, true]);
    expect(measuredBy(project)).toEqual({ "bash ci.sh": "GH-1", [GREETS.command]: "GH-1", [fresh.command]: "GH-3" });
    expect(before("GH-1")).not.toHaveProperty("reused_from");
    expect(before("GH-2")).toMatchObject({ passed: false, reused_from: { issue_id: "GH-1" } });

    await project.say("/harness approve", { number: second });
    expect(project.github.pulls()[0].body).toContain("fails (reused)");
    expect(project.state("GH-2").ci).not.toHaveProperty("reused_from");

    project.actions.clock.advance(DAY_MS);
    await project.label(fourth);
    expect(measuredBy(project)).toEqual({ "bash ci.sh": "GH-4", [GREETS.command]: "GH-4" });
  });

  it("is measured again when CI failed, when the command could reach outside, and when the record is damaged", async () => {
    const service = join(tempDir(), "service");
    const project = await planningProject({ sandbox: { mode: "none" }, ci: { command: `test -f ${service}` } });
    await project.label();
    expect(project.state().error_code).toBe("base_red");
    expect(measuredBy(project)).toEqual({});

    writeFileSync(service, "");
    project.github.commit("harness-state", { [PATH]: "{" }, "Damage it");
    await project.dispatch();
    expect(project.state().error_code).toBe("approval");
    expect(measuredBy(project)).toEqual({ [`test -f ${service}`]: "GH-1" });
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";
import { GREETS } from "../support/script.js";

const PATH = "base-results.json";
const DAY_MS = 24 * 3_600_000;

const oneJobProject = ({ config, ...options }) =>
  hostedProject({ workflows: { "harness.yml": ONE_JOB }, config: { ...ONE_ROUND, ...config }, ...options });
const measuredBy = (project) =>
  Object.fromEntries(project.stateFile(PATH).results.map(({ result, issue_id }) => [result.command, issue_id]));

describe.skipIf(lacks("the base's results across runs", "bwrap"))("a result on the base", () => {
  it("serves the next run, which plans with no setup and says that it reused it, and expires after a day", async () => {
    const project = await oneJobProject({ config: { setup: { command: "true" } } });
    const setsUpToPlan = ({ log }) => log.indexOf("Setting up: ") < log.indexOf("planned one task");
    const before = (id) => project.state(id).tasks[0].acceptance_criteria[0].before;
    expect(setsUpToPlan(await project.label())).toBe(true);
    expect(before("GH-1")).not.toHaveProperty("reused_from");

    const number = project.openIssue();
    const [second, id] = [await project.label(number), `GH-${number}`];
    expect(setsUpToPlan(second), second.log).toBe(false);
    expect(measuredBy(project)).toEqual({ "bash ci.sh": "GH-1", [GREETS.command]: "GH-1" });
    expect(before(id)).toMatchObject({ passed: false, reused_from: { issue_id: "GH-1" } });
    expect(project.state(id).ci).not.toHaveProperty("reused_from");
    expect(project.github.pulls().map(({ body }) => body.includes("fails (reused)"))).toEqual([false, true]);

    project.actions.clock.advance(DAY_MS);
    const third = project.openIssue();
    await project.label(third);
    expect(measuredBy(project)).toEqual({ "bash ci.sh": `GH-${third}`, [GREETS.command]: `GH-${third}` });
  });

  it("is measured again when CI failed, when the command could reach outside, and when the record is damaged", async () => {
    const service = join(tempDir(), "service");
    const project = await oneJobProject({
      config: { sandbox: { mode: "none" }, ci: { command: `test -f ${service}` }, plan: { approval: "required" } },
    });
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

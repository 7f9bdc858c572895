import { describe, expect, it } from "vitest";
import { ONE_JOB, SCHEDULED } from "../support/actions/index.js";
import { expectDoneOnce, smallestProject, WORK } from "../support/recovery.js";

const [HOURLY, DAILY] = Object.keys(SCHEDULED);
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

async function scheduledProject(options) {
  const project = await smallestProject({ workflows: { "harness.yml": ONE_JOB, ...SCHEDULED }, ...options });
  const states = project.github.settings.workflowStates;
  async function after(ms, workflow) {
    project.actions.clock.advance(ms);
    const run = project.actions.schedule(workflow);
    await project.idle();
    if (run) expect(run.conclusion, run.log).toBe("success");
    return run;
  }
  return { ...project, states, after, isAwake: () => !states[HOURLY]?.startsWith("disabled") };
}

describe("the hourly sweep", () => {
  it("sleeps when idle, wakes for a run that then dies, and sleeps once its pull request is a week old", async () => {
    const executor = (_, index) => {
      if (index === 0) project.actions.runs.at(-1).lose();
      return WORK;
    };
    const project = await scheduledProject({ script: { executor } });
    const { after, isAwake } = project;

    await after(HOUR, HOURLY);
    await after(HOUR, DAILY);
    expect([isAwake(), project.branches()]).toEqual([false, ["main"]]);

    await project.label();
    expect([isAwake(), project.state().status]).toEqual([true, "running"]);
    await after(HOUR, HOURLY);
    expectDoneOnce(project);
    await after(HOUR, HOURLY);
    expect(isAwake()).toBe(true);

    await after(7 * DAY, HOURLY);
    const daily = await after(HOUR, DAILY);
    expect(isAwake()).toBe(false);
    expect(daily.log).toContain("learn.min_runs");
    expect((await after(DAY, DAILY)).log).not.toContain("learn.min_runs");
  });

  it.each(["before", "after"])("wakes for a run that starts just %s it switches itself off", async (moment) => {
    let admitted;
    const atWork = new Promise((resolve) => (admitted = resolve));
    const project = await scheduledProject({ script: { analyst: () => (admitted(), [new Promise(() => {})]) } });
    project.github.intercept = async ({ operation, when }) => {
      if (operation !== "actions/disable-workflow" || when !== moment) return;
      project.actions.trigger("issues", project.github.labelIssue(1));
      await atWork;
    };
    await project.actions.schedule(HOURLY).finished;

    expect([project.github.count("actions/disable-workflow"), project.isAwake()]).toEqual([1, true]);
  });

  it("is woken by the daily one for a label whose event was missed, even if the dispatch is lost", async () => {
    const project = await scheduledProject({ settings: { workflowStates: { [HOURLY]: "disabled_manually" } } });
    project.github.labelIssue(1);
    project.actions.onDispatch = () => "drop";
    await project.after(DAY, DAILY);

    expect(project.github.dispatches).toMatchObject([{ workflow: "harness.yml" }]);
    expect(project.isAwake()).toBe(true);
  });

  it("stays on if a person has switched the daily one off, and revives it if GitHub has", async () => {
    const { states, after } = await scheduledProject();
    states[DAILY] = "disabled_manually";
    await after(HOUR, HOURLY);
    expect(states).toEqual({ [DAILY]: "disabled_manually" });

    states[DAILY] = "disabled_inactivity";
    await after(HOUR, HOURLY);
    expect(states).toEqual({ [DAILY]: "active", [HOURLY]: "disabled_manually" });
  });
});

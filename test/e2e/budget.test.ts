import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git } from "../support/repository.js";
import { configFor, MENDED, opening, plan, report, task, write } from "../support/script.js";

const HALF = write("half", "Half of the work.");
const COSTLY_HALF = { ...HALF, usage: { prompt_tokens: 2_000_000, completion_tokens: 0 } };
const UNPRICED = { agents: { ...ONE_ROUND.agents, executor: { price: undefined } } };

function liftLimits({ dir, model, run }, config = ONE_ROUND) {
  commitFiles(dir, { ".github/harness.yml": configFor(model, config) });
  return run();
}

describe.skipIf(lacks("limits, end to end", "bwrap"))("a run at a limit", () => {
  it.each([
    ["max_usd", 1, "waiting", ONE_ROUND],
    ["max_tokens", 1_000_000, "waiting", UNPRICED],
    ["max_usd_per_day", 1, "queued", ONE_ROUND],
  ])(
    "makes no call past budget.%s of %d, is %s, and goes on when that is raised",
    async (key, limit, status, config) => {
      const project = await localProject({
        config: { ...config, budget: { [key]: limit } },
        script: { executor: [[COSTLY_HALF]] },
      });
      const { code, run } = await project.run();

      expect(code).toBe(1);
      expect(run).toMatchObject({ status, lease: null, usage: { calls: 3 } });
      expect(run.error).toContain(`budget.${key}`);
      expect(git(project.dir, "show", "harness/work/local-greet:half")).toBe("Half of the work.");

      expect((await liftLimits(project, config)).run).toMatchObject({ status: "succeeded", attempt: 1 });
      expect(project.model.conversations("planner")).toHaveLength(1);
      expect(project.published("half")).toBe("Half of the work.");
    },
  );

  it("waits at budget.max_minutes, and goes on when that is raised", async () => {
    const project = await localProject({
      config: { ...ONE_ROUND, budget: { max_minutes: 0.005 } },
      script: { planner: () => [sleep(300, plan())] },
    });
    const { run } = await project.run();

    expect(run).toMatchObject({ status: "waiting", error: expect.stringContaining("budget.max_minutes") });
    expect(project.model.conversations("executor")).toEqual([]);
    expect((await liftLimits(project)).run).toMatchObject({ status: "succeeded", attempt: 1 });
  });

  it("finishes the rounds that budget.max_rounds allows before it waits", async () => {
    const project = await localProject({
      config: { ...ONE_ROUND, budget: { max_rounds: 1 } },
      script: { planner: [[plan([task("A"), task("B")])]] },
    });
    const { run } = await project.run();

    expect(run).toMatchObject({ status: "waiting", error: expect.stringContaining("budget.max_rounds") });
    expect(run.tasks).toMatchObject([{ status: "completed" }, { status: "pending", rounds: 0 }]);
    expect((await liftLimits(project)).run).toMatchObject({ status: "succeeded", usage: { rounds: 2 } });
  });

  it("goes on in a new workflow run near the job's time limit, with its half-done work and the same attempt", async () => {
    const inputs = { "timeout-minutes": "0.1" };
    const permissions = { contents: "write", issues: "write", "pull-requests": "write", actions: "write" };
    let halfDone = false;
    const executor = (request) => {
      if (opening(request).includes("Its unfinished work is in the tree")) return [write("greet.sh", MENDED), report()];
      halfDone ||= request.turn === 1;
      return [HALF, new Promise(() => {})];
    };
    const project = await hostedProject({
      workflows: { "harness.yml": { jobs: { harness: { permissions, steps: [{ uses: "$/", with: inputs }] } } } },
      config: ONE_ROUND,
      script: { executor },
    });
    // On a busy machine the limit can come before the round does.
    project.actions.onDispatch = () => void (inputs["timeout-minutes"] = halfDone ? "60" : "0.3");
    const { log } = await project.label();

    const { runs } = project.actions;
    expect(project.state(), log).toMatchObject({ status: "succeeded", attempt: 1, continuations: runs.length - 1 });
    expect(runs.slice(0, 2).map(({ conclusion }) => conclusion)).toEqual(["success", "success"]);
    expect(project.file("harness/GH-1", "half")).toBe("Half of the work.");
  });
});

// CRASH_SEED chooses other ways to die, and CRASH_ONLY, a regular expression, keeps the cases whose names match.
import { createHash } from "node:crypto";
import pLimit from "p-limit";
import { describe, expect, it } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { effectOf, expectDoneOnce, logsOf, smallestProject, sweepUntilDone } from "../support/recovery.js";

const SEED = process.env.CRASH_SEED ?? "1";
const ONLY = new RegExp(process.env.CRASH_ONLY ?? "");
const AT_ONCE = 3;
const DISPATCH = "actions/create-workflow-dispatch";

const DEATHS = {
  "the job is killed": (run) => run.running.forEach((job) => job.kill()),
  "the workflow run is lost": (run) => run.lose(),
  "the workflow run is lost unnoticed": (run) => run.lose({ noticed: false }),
};

function deathAt(moment) {
  const roll = createHash("sha256").update(`${SEED} ${moment}`).digest()[0];
  const [killed, ...lost] = Object.keys(DEATHS);
  return roll % 2 === 0 ? killed : lost[(roll >> 1) % 2];
}

/** How many conversations each role has had, for the roles whose result is in state. */
function paidFor(project) {
  const run = project.state();
  const saved = {
    planner: run?.plan,
    executor: run?.tasks.some(({ status }) => status === "completed"),
    reviewer: run?.review_history.length,
  };
  const roles = Object.keys(saved).filter((role) => saved[role]);
  return Object.fromEntries(roles.map((role) => [role, project.model.conversations(role).length]));
}

/** Plays a scenario, and shows `onEffect` both sides of each effect of the workflow run that it is about. */
async function play({ options, caller = REUSABLE, prepare, start }, onEffect) {
  const workflows = { "harness.yml": caller };
  const project = await smallestProject({ ...options, workflows });
  await prepare?.(project);
  const started = start(project);
  // Whatever comes after that workflow run costs least as one job.
  workflows["harness.yml"] = ONE_JOB;
  let index = -1;
  project.github.intercept = (request) => {
    const effect = effectOf(request);
    const isOurs = request.login === "publisher" || project.actions.runOf(request) === started.run;
    if (effect === null || !isOurs || started.run.running.length === 0) return;
    if (request.when === "before") index += 1;
    return onEffect({ index, effect, when: request.when }, project, started.run);
  };
  await started;
  return project;
}

async function crash(scenario, moment, death) {
  let struck, paid;
  const project = await play(scenario, (now, project, run) => {
    if (struck || now.index !== moment.index || now.when !== moment.when) return;
    DEATHS[death](run);
    [struck, paid] = [now, paidFor(project)];
    return "drop";
  });
  try {
    expect(struck).toEqual(moment);
    await sweepUntilDone(project);
    expectDoneOnce(project);
    expect(paidFor(project)).toMatchObject(paid);
  } catch (error) {
    throw new Error(`${error.message}\n${logsOf(project)}`, { cause: error });
  }
}

/** Finds a scenario's effects in a run that nothing disturbs, then dies on each side of each. Returns the effects. */
async function crashEverywhere(scenario) {
  const moments = [];
  expectDoneOnce(await play(scenario, (moment) => void moments.push(moment)));
  const chosen = moments.filter(scenario.covers ?? (() => true));
  await pLimit(AT_ONCE).map(chosen, async (moment) => {
    const place = `${moment.when} ${moment.index} (${moment.effect})`;
    const death = deathAt(place);
    if (!ONLY.test(place)) return;
    const failure = await crash(scenario, moment, death).catch((error) => error);
    expect.soft(failure?.message, `With seed ${SEED}, ${death} ${place}`).toBeUndefined();
  });
  return chosen.map(({ effect }) => effect);
}

const label = (project) => project.label();

describe("a crash before or after any effect loses nothing and repeats nothing", { timeout: 900_000 }, () => {
  it("in a workflow run that goes from the label to the pull request", async () => {
    const effects = await crashEverywhere({ start: label });

    const kinds = ["push harness-state", "issues/create-comment", "issues/update-comment", "pulls/create"];
    expect(effects).toEqual(expect.arrayContaining(kinds));
    expect(effects.join()).toContain("harness/GH-1");
  });

  it("when a publishing token pushes the branch by itself", async () => {
    const effects = await crashEverywhere({
      options: { publishingToken: true },
      caller: ONE_JOB,
      start: label,
      covers: ({ effect }) => effect === "push harness/GH-1",
    });

    expect(effects).toHaveLength(2);
  });

  it("in a workflow run that fails, and dispatches its retry", async () => {
    const effects = await crashEverywhere({
      options: { script: { planner: [[{ content: "I have no plan." }]] } },
      start: label,
      // Up to its first comment, it is the run above.
      covers: ({ index }) => index > 1,
    });

    expect(effects).toContain(DISPATCH);
  });

  it("in a sweep that takes a run from a silent owner", async () => {
    const effects = await crashEverywhere({
      caller: ONE_JOB,
      async prepare(project) {
        project.github.intercept = ({ operation, when }) => {
          if (operation === "issues/create-comment" && when === "after")
            project.actions.runs[0].lose({ noticed: false });
        };
        await project.label();
        project.actions.clock.advance(3_600_000);
      },
      start: (project) => project.sweep(),
    });

    expect(effects).toEqual(expect.arrayContaining(["actions/cancel-workflow-run", DISPATCH]));
  });

  it("in a sweep that picks up a missed label", async () => {
    const effects = await crashEverywhere({
      prepare: ({ github }) => github.labelIssue(1),
      start: (project) => project.sweep(),
      // From its reservation on, it is the sweep above.
      covers: ({ index }) => index <= 1,
    });

    expect(effects).toContain("issues/create-comment");
  });
});

// `npm test` dies at the moments that each scenario names, and `npm run soak` at all of them. CRASH_SEED chooses other
// ways to die, and CRASH_ONLY, a regular expression, keeps the cases whose names match.
import { createHash } from "node:crypto";
import { describe, expect, inject, it } from "vitest";
import { ONE_JOB, REUSABLE } from "../support/actions/index.js";
import { effectOf, expectDoneOnce, logsOf, smallestProject, sweepUntilDone } from "../support/recovery.js";

const SEED = process.env.CRASH_SEED ?? "1";
const ONLY = new RegExp(process.env.CRASH_ONLY ?? "");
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

function checkpoint({ github, model }) {
  const rewindGitHub = github.checkpoint();
  const requests = [...model.requests];
  return () => {
    rewindGitHub();
    model.requests.splice(0, Infinity, ...requests);
  };
}

/**
 * Gives a function that plays a scenario from its start, and shows `onEffect` both sides of each effect of the
 * workflow run that it is about. The jobs before `fromJob` are not run again: what they did in the first play is put back.
 */
async function staged({ options, caller = REUSABLE, prepare, start }) {
  const workflows = { "harness.yml": caller };
  const project = await smallestProject({ ...options, workflows });
  const { github, actions } = project;
  await prepare?.(project);
  const rewinds = [checkpoint(project), actions.checkpoint()];
  const jobStarts = [];

  async function play(onEffect, fromJob = 0) {
    for (const rewind of rewinds) rewind();
    workflows["harness.yml"] = caller;
    const started = start(project);
    // Whatever comes after that workflow run costs least as one job.
    workflows["harness.yml"] = ONE_JOB;
    let index = -1;
    actions.onJob = (run) => {
      if (run !== started.run) return;
      const job = run.jobs.length;
      const first = (jobStarts[job] ??= { run, index, rewind: checkpoint(project) });
      if (job < fromJob) return first.run.jobs[job];
      if (job === 0 || job > fromJob) return;
      first.rewind();
      index = first.index;
    };
    github.intercept = (request) => {
      const effect = effectOf(request);
      const isOurs = request.login === "publisher" || actions.runOf(request) === started.run;
      if (effect === null || !isOurs || started.run.running.length === 0) return;
      if (request.when === "before") index += 1;
      return onEffect({ index, effect, when: request.when, job: started.run.jobs.length - 1 }, started.run);
    };
    await started;
  }
  return { project, play };
}

async function crash({ project, play }, moment, death) {
  let struck, paid;
  await play((now, run) => {
    if (struck || now.index !== moment.index || now.when !== moment.when) return;
    DEATHS[death](run);
    [struck, paid] = [now, paidFor(project)];
    return "drop";
  }, moment.job);
  try {
    expect(moment).toMatchObject({ effect: struck?.effect, job: struck?.job });
    await sweepUntilDone(project);
    expectDoneOnce(project);
    expect(paidFor(project)).toMatchObject(paid);
  } catch (error) {
    throw new Error(`${error.message}\n${logsOf(project)}`, { cause: error });
  }
}

/** A job keeps nothing of its own, so to die just before an effect is to die just after the last, if no model spoke between. */
function repeats(moment, last) {
  const isNext = last?.when === "after" && moment.when === "before" && moment.index === last.index + 1;
  return isNext && moment.job === last.job && moment.asked === last.asked;
}

/**
 * Finds a scenario's effects in a run that nothing disturbs, then dies on each side of each, or only just after the first
 * that each of `sample` matches: an effect that has happened but is not recorded is the one most easily repeated.
 * Returns the effects.
 */
async function crashEverywhere(scenario) {
  const stage = await staged(scenario);
  const moments = [];
  await stage.play((moment) => void moments.push({ ...moment, asked: stage.project.model.requests.length }));
  expectDoneOnce(stage.project);
  const chosen = moments.filter(scenario.covers ?? (() => true));
  const tried = inject("isExhaustive")
    ? chosen.filter((each, at) => !repeats(each, chosen[at - 1]))
    : scenario.sample.map((effect) => chosen.find((each) => each.when === "after" && effect.test(each.effect)));
  expect(tried).not.toContain(undefined);
  for (const moment of tried) {
    const place = `${moment.when} ${moment.index} (${moment.effect})`;
    const death = deathAt(place);
    if (!ONLY.test(place)) continue;
    const failure = await crash(stage, moment, death).catch((error) => error);
    expect.soft(failure?.message, `With seed ${SEED}, ${death} ${place}`).toBeUndefined();
  }
  return chosen.map(({ effect }) => effect);
}

const label = (project) => project.label();

describe("a crash before or after any effect loses nothing and repeats nothing", { timeout: 900_000 }, () => {
  it("in a workflow run that goes from the label to the pull request", async () => {
    const effects = await crashEverywhere({
      start: label,
      sample: [/^issues\/create-comment/, /harness\/work\/GH-1/, /harness\/GH-1/, /^pulls\/create/],
    });

    const kinds = ["push harness-state", "issues/create-comment", "issues/update-comment", "pulls/create"];
    expect(effects).toEqual(expect.arrayContaining(kinds));
    expect(effects.join()).toContain("harness/GH-1");
  });

  it("when a publishing token pushes the branch by itself", async () => {
    const effects = await crashEverywhere({
      options: { publishingToken: true },
      caller: ONE_JOB,
      start: label,
      sample: [/harness\/GH-1/],
      covers: ({ effect }) => effect === "push harness/GH-1",
    });

    expect(effects).toHaveLength(2);
  });

  it("in a workflow run that fails, and dispatches its retry", async () => {
    let model;
    const planner = () => (model.conversations("planner").length === 1 ? [{ content: "I have no plan." }] : undefined);
    const effects = await crashEverywhere({
      options: { script: { planner } },
      prepare: (project) => (model = project.model),
      start: label,
      sample: [/dispatch/],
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
      sample: [/cancel/],
    });

    expect(effects).toEqual(expect.arrayContaining(["actions/cancel-workflow-run", DISPATCH]));
  });

  it.runIf(inject("isExhaustive"))("in a sweep that picks up a missed label", async () => {
    const effects = await crashEverywhere({
      prepare: ({ github }) => github.labelIssue(1),
      start: (project) => project.sweep(),
      // From its reservation on, it is the sweep above.
      covers: ({ index }) => index <= 1,
    });

    expect(effects).toContain("issues/create-comment");
  });
});

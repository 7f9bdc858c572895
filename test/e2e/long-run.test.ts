import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { processesUsing, stateHistory } from "../support/long-run/remains.js";
import { CONSTRAINTS, criteriaOf, scenario } from "../support/long-run/scenario.js";
import { taskIdIn, unreliableModel } from "../support/long-run/unreliable-model.js";
import { lacks } from "../support/programs.js";
import { git, tempDir } from "../support/repository.js";
import { opening } from "../support/script.js";

const SEED = process.env.LONG_RUN_SEED ?? "1";
const TIME_LIMIT_MS = 600_000;

/** What Harness must write down about each kind of round that it does not accept. */
const REJECTIONS = {
  lie: /reported success, but on a clean checkout these commands fail/,
  fail: /reported "failed"/,
  loop: /without a report.*repeated the same call/,
  forget: /without a report.*without a tool call/,
  partial: /reported "partial"/,
};

const taskIn = (run, id) => run.tasks.find(({ task_id }) => task_id === id);
const wording = (task) =>
  task.acceptance_criteria.map(({ id, description, spec, command }) => ({ id, description, spec, command }));

function expectConstraintsInEveryRequest(requests, tasks) {
  for (const request of requests) {
    const id = taskIdIn(request);
    const own = tasks.filter((spec) => id === "fix" || id.startsWith(spec.id)).map(({ constraint }) => constraint);
    const missing = [...CONSTRAINTS, ...own].filter((constraint) => !opening(request).includes(constraint));
    expect(missing, `${id}, turn ${request.turn}`).toEqual([]);
  }
}

function expectUnchangedCriteria(history, tasks) {
  const planned = history.filter((run) => run.tasks.length > 0);
  const first = {};
  for (const run of planned) {
    for (const task of run.tasks) first[task.task_id] ??= wording(task);
    deepStrictEqual(Object.fromEntries(run.tasks.map((task) => [task.task_id, wording(task)])), first);
  }
  const last = planned.at(-1);
  for (const spec of tasks) {
    expect(first[spec.id]).toMatchObject(criteriaOf(spec));
    const heir = taskIn(last, taskIn(last, spec.id).replaced_by.at(-1) ?? spec.id);
    expect(heir.status).toBe("completed");
    expect(wording(heir)).toEqual(expect.arrayContaining(first[spec.id]));
  }
}

function expectScheduledAsPlanned(history, played, tasks) {
  for (const run of history) {
    const needs = run.tasks.filter(({ status }) => status !== "pending").flatMap(({ depends_on }) => depends_on);
    expect(needs.filter((id) => taskIn(run, id).status !== "completed")).toEqual([]);
  }
  const atWork = history.map((run) => run.tasks.filter(({ status }) => status === "in_progress").length);
  expect(Math.max(...atWork)).toBeGreaterThan(1);

  const roots = tasks
    .filter(({ id, needs }) => needs.length === 0 && taskIn(history.at(-1), id).sprint === 1)
    .sort((a, b) => a.priority - b.priority);
  const firstStarted = history.map((run) => run.tasks.filter(({ status, rounds }) => status !== "pending" || rounds));
  const ids = firstStarted.find((started) => started.length > 0).map(({ task_id }) => task_id);
  expect(ids.sort()).toEqual(
    roots
      .slice(0, 4)
      .map(({ id }) => id)
      .sort(),
  );
  expect(history.at(-1).tasks.reduce((sum, { rounds }) => sum + rounds, 0)).toBe(played.rounds.length);
}

function expectEveryMisbehaviourCaught(history, played, tasks) {
  const after = ({ id, round }) => history.map((run) => taskIn(run, id)).find((task) => task?.rounds === round);
  for (const [move, rejection] of Object.entries(REJECTIONS)) {
    const rounds = played.rounds.filter((round) => round.move === move);
    expect(rounds.length, move).toBeGreaterThan(4);
    for (const task of rounds.map(after)) {
      expect(task.rejection, task.task_id).toMatch(rejection);
      expect(task.status, task.task_id).not.toBe("completed");
    }
  }
  const finished = played.rounds.filter(({ move }) => move === "finish").map(after);
  const reruns = finished.filter(({ status }) => status !== "completed").map(({ rejection }) => rejection);
  expect([...new Set(reruns)]).toEqual([expect.stringContaining("Another task changed list.txt first")]);
  expect(played.replans.map(({ replan }) => replan)).toEqual(expect.arrayContaining(["drop", "weaken"]));

  const sentBack = history.map(({ fix }) => fix?.detail).join("\n");
  const undone = tasks.filter(({ id }) => tasks.some(({ undoes }) => undoes === id));
  expect(undone).not.toEqual([]);
  for (const spec of undone) expect(sentBack).toContain(criteriaOf(spec)[0].command);
}

function failingCriteria(dir, branch, tasks) {
  const cwd = tempDir();
  git(dir, "clone", "--quiet", "--branch", branch, dir, cwd);
  return tasks
    .flatMap(criteriaOf)
    .filter(({ command }) => spawnSync("bash", ["-c", command], { cwd, stdio: "ignore" }).status !== 0);
}

describe.skipIf(lacks("a long run, end to end", "bwrap"))(`a long run (LONG_RUN_SEED=${SEED})`, () => {
  it(
    "holds its standards over 200 rounds with a model that lies, fails, loops and forgets",
    { timeout: TIME_LIMIT_MS },
    async () => {
      const { tasks, files } = scenario(SEED);
      const { script, played } = unreliableModel({ tasks });
      const config = { budget: { max_rounds: 300, max_usd: 20 }, tasks: { max_parallel: 4 } };
      const project = await localProject({ script, files, config });
      const { code, run, output } = await project.run();

      expect(code, output.slice(-4000)).toBe(0);
      expect(run).toMatchObject({ status: "succeeded", attempt: 1, lease: null });
      expect(failingCriteria(project.dir, "harness/local-greet", tasks)).toEqual([]);

      const openings = project.model.conversations("executor").map(({ body }) => JSON.stringify(body).length);
      expect(run.tasks.length).toBeGreaterThanOrEqual(60);
      expect(run.usage.rounds).toBe(openings.length);
      expect(openings.length).toBeGreaterThanOrEqual(200);
      expect(Math.max(...openings.slice(20))).toBeLessThanOrEqual(1.25 * openings[19]);

      const requests = project.model.requests.filter(({ role }) => role === "executor");
      expectConstraintsInEveryRequest(requests, tasks);
      const history = stateHistory(project.dir, "runs/local-greet.json");
      expectUnchangedCriteria(history, tasks);
      expectScheduledAsPlanned(history, played, tasks);
      expectEveryMisbehaviourCaught(history, played, tasks);

      const results = requests.map(({ messages }) => messages.at(-1).content);
      expect(results).toContainEqual(expect.stringMatching(/left running: \d+/));
      expect(processesUsing(project.temp)).toEqual([]);
      await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
      expect(git(project.dir, "worktree", "list").split("\n")).toHaveLength(1);
      expect(git(project.dir, "status", "--porcelain")).toBe("");
      expect(project.branches()).toEqual(["harness-state", "harness/local-greet", "main"]);
    },
  );
});

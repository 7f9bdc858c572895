/** The smallest run, its effects on the outside, and what must hold once it has been brought to its end. */
import { expect } from "vitest";
import { queueSchema } from "../../actions/lib/run/queue.js";
import { runSchema } from "../../actions/lib/run/schema.js";
import { ONE_STEP_SWEEP } from "./actions/index.js";
import { hostedProject, ONE_ROUND } from "./hosted.js";
import { git } from "./repository.js";
import { MENDED, report, write } from "./script.js";

const HOUR_MS = 3_600_000;
const MOST_SWEEPS = 3;

export const WORK = [write("greet.sh", MENDED), report()];

export async function smallestProject({ script, publishingToken = false, ...options } = {}) {
  const project = await hostedProject({
    script: { executor: () => WORK, ...script },
    config: { ...ONE_ROUND, sandbox: { mode: "none" } },
    ...options,
  });
  if (publishingToken) project.actions.secrets.HARNESS_TOKEN = project.github.addUser("publisher", "write");
  return project;
}

/** What a request changes, such as "push harness-state" or "pulls/create". Null for one that only reads. */
export function effectOf({ operation, method, refs }) {
  if (method === "GET" || operation === "graphql") return null;
  return refs ? `push ${refs.map((ref) => ref.replace("refs/heads/", "")).join(" ")}` : operation;
}

export const logsOf = ({ actions }) => actions.runs.map(({ id, log }) => `##### ${id}\n${log}`).join("\n");

/** The hourly schedule, until the run has succeeded. */
export async function sweepUntilDone(project) {
  for (let sweeps = 0; sweeps < MOST_SWEEPS && project.state()?.status !== "succeeded"; sweeps++) {
    project.actions.clock.advance(HOUR_MS);
    const sweep = await project.sweep(ONE_STEP_SWEEP);
    expect(sweep.conclusion, sweep.log).toBe("success");
  }
}

export function expectDoneOnce(project) {
  const { github } = project;
  const run = runSchema.parse(project.state());
  expect(run).toMatchObject({ status: "succeeded", lease: null, error: null });
  expect(run.review_history.map(({ verdict }) => verdict)).toEqual(["PASS"]);
  expect(queueSchema.parse(project.stateFile("active.json")).runs).toEqual([]);
  expect(github.pulls()).toMatchObject([{ state: "open", html_url: run.pr_url }]);
  expect(project.comment()).toContain("succeeded");
  expect(project.comment()).toContain(run.pr_url);
  expect(project.branches()).toEqual(["harness-state", "harness/GH-1", "main"]);
  expect(git(github.gitDir, "log", "--format=", "--name-status", "main..harness/GH-1")).toBe("M\tgreet.sh");
  expect(project.file("harness/GH-1", "greet.sh")).toBe(MENDED.trimEnd());
}

/**
 * The same work after 100 runs and after 10,000, made at the same rate (see ../past.ts), against the GitHub stand-in.
 *
 * An idle sweep is both steps of sweep.yml, each a fresh process on an empty disk, so its fetches count. A state write
 * is one save of a run under way, by a job that has read the state: the commit, the push and the server's answer. A
 * first read starts on an empty disk and ends when the job's first write has landed, so no fetch escapes it. The bundle
 * exports no store, so the writes and the first reads are timed on the source.
 */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { memoryFiles } from "../../../actions/lib/features/memory/storage.js";
import { Git } from "../../../actions/lib/git/git.js";
import { openScratch } from "../../../actions/lib/git/remote-branches.js";
import { tracePath } from "../../../actions/lib/run/trace.js";
import { git, tempDir } from "../../support/repository.js";
import { aRun } from "../../support/runs.js";
import { modelRuns, repositoryAfter, RUNS_A_DAY, storeOf } from "../past.js";
import { actionIn, timeStep } from "../step.js";
import { medians, timed } from "../timing.js";

const [FEW, MANY] = [100, 10_000];
const MOST_GROWTH = 1.5;
const MOST_FIRST_READ_GROWTH = 2;

async function timeSweep(github, packageRoot) {
  const pushes = github.count("git/push");
  let ms = 0;
  for (const step of ["stalls", "retries"]) ms += (await timeStep(github, actionIn(packageRoot, "sweep"), { step })).ms;
  if (github.count("git/push") > pushes) throw new Error("The sweep was not idle: it pushed.");
  return ms;
}

async function remoteStore({ serverUrl, repo, token }) {
  const { git, branches } = await openScratch(tempDir(), { url: `${serverUrl}/${repo}.git`, token });
  return storeOf(git, branches);
}

/** What a stage's job reads, and its first save: the run, a trace and the run's memory. */
async function timeFirstSave(github, id) {
  const store = await remoteStore(github);
  return timed(async () => {
    const view = await store.read();
    const run = await view.run(id);
    if ((await memoryFiles(view, id)).size === 0) throw new Error(`${id} has no memory to read.`);
    await store.writeOnLatest("Save", (draft) => {
      draft.putRun({ ...run, attempt: run.attempt + 1 });
      draft.putDocument(tracePath(id, 100 + run.attempt), {});
    });
  });
}

/** A new issue's first job, which also looks through the archive for an earlier run. */
async function timeAdmission(github) {
  const store = await remoteStore(github);
  const id = `local-${randomUUID()}`;
  return timed(() =>
    store.write("Admit", async (draft) => {
      if (await draft.view.runOrArchived(id)) throw new Error(`${id} is not new.`);
      draft.putRun(aRun({ issue_id: id, started_at: new Date().toISOString() }));
    }),
  );
}

function localStore(github) {
  const dir = join(tempDir(), "clone.git");
  git(github.gitDir, "clone", "--quiet", "--bare", ".", dir);
  return storeOf(new Git(dir));
}

function writer(store) {
  const run = aRun({ issue_id: `GH-${MANY + 1}`, started_at: new Date().toISOString() });
  return () => timed(() => store.writeOnLatest("Save", (draft) => draft.putRun({ ...run, attempt: ++run.attempt })));
}

/** Times a write, less the time in which the server had the push. */
function withoutServer(github, write) {
  let serverMs = 0;
  github.intercept = ({ when }) => void (serverMs += when === "before" ? -performance.now() : performance.now());
  return async () => {
    serverMs = 0;
    return (await write()) - serverMs;
  };
}

export default async function history({ packageRoot }) {
  const models = await modelRuns();
  const places = [await repositoryAfter(FEW, models), await repositoryAfter(MANY, models)];

  async function growth(name, [few, many], { turns, most = MOST_GROWTH }) {
    const ms = await medians({ few, many }, turns);
    const value = ms.many / ms.few;
    const figure = { name, value, unit: "times", note: `${ms.few.toFixed(0)} ms, then ${ms.many.toFixed(0)} ms` };
    return most ? { ...figure, target: `at most ${most} times`, holds: value <= most } : figure;
  }

  const files = git(places[1].gitDir, "ls-tree", "-r", "--name-only", "harness-state").split("\n").length;
  const sweeps = places.map((github) => () => timeSweep(github, packageRoot));
  const firstSaves = [FEW, MANY].map((last, place) => () => timeFirstSave(places[place], `GH-${last - 1}`));
  const admissions = places.map((github) => () => timeAdmission(github));
  const firstRead = { turns: 9, most: MOST_FIRST_READ_GROWTH };
  const writes = (await Promise.all(places.map(remoteStore))).map(writer);
  const ownShares = places.map((github, place) => withoutServer(github, writes[place]));
  return [
    { name: "files on the state branch", value: files, unit: "", note: `after ${MANY} runs, ${RUNS_A_DAY} a day` },
    await growth("idle sweep", sweeps, { turns: 7 }),
    await growth("a job's first read and write", firstSaves, firstRead),
    await growth("the same for a new issue", admissions, firstRead),
    await growth("state write, local", places.map(localStore).map(writer), { turns: 21 }),
    await growth("state write, remote", writes, { turns: 15 }),
    await growth("the same without the server's time", ownShares, { turns: 15, most: null }),
  ];
}

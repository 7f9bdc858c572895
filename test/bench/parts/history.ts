/**
 * The same work after 100 runs and after 10,000, made at the same rate (see ../past.ts), against the GitHub stand-in.
 *
 * An idle sweep is both steps of sweep.yml, each a fresh process on an empty disk, so its fetches count. A state write
 * is one save of a run under way, by a job that has read the state: the commit, the push and the server's answer. The
 * bundle exports no store, so the writes and the first read are timed on the source.
 */
import { join } from "node:path";
import { Git } from "../../../actions/lib/git/git.js";
import { openScratch } from "../../../actions/lib/git/remote-branches.js";
import { git, tempDir } from "../../support/repository.js";
import { aRun } from "../../support/runs.js";
import { modelRuns, repositoryAfter, RUNS_A_DAY, storeOf } from "../past.js";
import { actionIn, timeStep } from "../step.js";
import { medians, timed } from "../timing.js";

const [FEW, MANY] = [100, 10_000];
const MOST_GROWTH = 1.5;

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

async function timeFirstRead(github) {
  const store = await remoteStore(github);
  return timed(async () => (await store.read()).queue());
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

  async function growth(name, [few, many], { turns, isTarget = true }) {
    const ms = await medians({ few, many }, turns);
    const value = ms.many / ms.few;
    const figure = { name, value, unit: "times", note: `${ms.few.toFixed(0)} ms, then ${ms.many.toFixed(0)} ms` };
    return isTarget ? { ...figure, target: `at most ${MOST_GROWTH} times`, holds: value <= MOST_GROWTH } : figure;
  }

  const files = git(places[1].gitDir, "ls-tree", "-r", "--name-only", "harness-state").split("\n").length;
  const sweeps = places.map((github) => () => timeSweep(github, packageRoot));
  const reads = places.map((github) => () => timeFirstRead(github));
  const writes = (await Promise.all(places.map(remoteStore))).map(writer);
  const ownShares = places.map((github, place) => withoutServer(github, writes[place]));
  return [
    { name: "files on the state branch", value: files, unit: "", note: `after ${MANY} runs, ${RUNS_A_DAY} a day` },
    await growth("idle sweep", sweeps, { turns: 7 }),
    await growth("a working job's first read", reads, { turns: 1, isTarget: false }),
    await growth("state write, local", places.map(localStore).map(writer), { turns: 21 }),
    await growth("state write, remote", writes, { turns: 15 }),
    await growth("the same without the server's time", ownShares, { turns: 15, isTarget: false }),
  ];
}

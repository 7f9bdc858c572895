/** A repository with a past: copies of what two real runs left on the state branch, aged by the product's own rules. */
import { createHash, randomBytes } from "node:crypto";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { keepDecisions } from "../../actions/lib/features/memory/knowledge.js";
import { ageSnapshots, packMemory } from "../../actions/lib/features/memory/storage.js";
import { Git } from "../../actions/lib/git/git.js";
import { LocalBranches } from "../../actions/lib/git/local-branches.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { workBranch } from "../../actions/lib/run/names.js";
import { runSchema } from "../../actions/lib/run/schema.js";
import { archiveOldRuns } from "../../actions/lib/state/archive.js";
import { StateStore } from "../../actions/lib/state/store.js";
import { startGitHub } from "../support/github/index.js";
import { hostedProject } from "../support/hosted.js";
import { git } from "../support/repository.js";
import { fail } from "../support/script.js";

export const RUNS_A_DAY = 10;
const ONE_FAILS_IN = 10;
const RUNS_A_WRITE = 1000;
const DAY_MS = 86_400_000;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

const shardOf = (id) => createHash("sha256").update(id).digest("hex").slice(0, 2);

export const storeOf = (repository, branches = new LocalBranches(repository)) =>
  new StateStore(repository, branches, new Secrets(), console.warn, dashboard);

async function leftBy(status, options) {
  const project = await hostedProject(options);
  const { log } = await project.label();
  const run = project.state();
  if (run?.status !== status) throw new Error(`The model run has not ${status}:\n${log}`);
  const paths = git(project.github.gitDir, "ls-tree", "-r", "--name-only", "harness-state").split("\n");
  const own = paths.filter((path) => path.includes("GH-1"));
  return { run, files: own.map((path) => [path, `${project.file("harness-state", path)}\n`]) };
}

export async function modelRuns() {
  const rejecting = {
    script: { reviewer: () => [fail()] },
    config: { agents: { reviewer: { min_iterations: 1, max_iterations: 2 } } },
  };
  return { succeeded: await leftBy("succeeded"), failed: await leftBy("failed", rejecting) };
}

async function putCopy(draft, model, number, ageMs) {
  const id = `GH-${number}`;
  const traceId = randomBytes(16).toString("hex");
  const adapt = (text) =>
    text
      .replaceAll(`/${shardOf("GH-1")}/GH-1`, `/${shardOf(id)}/GH-1`)
      .replaceAll("GH-1", id)
      .replaceAll(model.run.trace_id, traceId)
      .replace(TIME, (time) => new Date(Date.parse(time) - ageMs).toISOString());
  for (const [path, text] of model.files) draft.putText(adapt(path), adapt(text));
  const run = runSchema.parse({ ...JSON.parse(draft.files.get(`runs/${id}.json`)), issue_number: number });
  if (run.pull) run.pull = { ...run.pull, state: "merged", closed_at: run.finished_at };
  draft.putRun(run);
  await keepDecisions(draft, run, [{ text: `Change ${number} keeps the greeting in one place.`, files: ["greet.sh"] }]);
}

/** The GitHub stand-in after `count` runs, the last of them today. Its repository is packed, as a server's is. */
export async function repositoryAfter(count, models) {
  const github = await startGitHub();
  const store = storeOf(new Git(github.gitDir));
  for (let first = 1; first <= count; first += RUNS_A_WRITE) {
    await store.write("Past runs", async (draft) => {
      for (let number = first; number < first + RUNS_A_WRITE && number <= count; number++) {
        const model = number % ONE_FAILS_IN === 0 ? models.failed : models.succeeded;
        await putCopy(draft, model, number, ((count - number) * DAY_MS) / RUNS_A_DAY);
      }
    });
  }
  await store.write("Sweep", async (draft) => {
    for (const id of await archiveOldRuns(draft, new Date())) await packMemory(draft, id);
    await ageSnapshots(draft, new Date());
  });
  for (const run of await (await store.read()).allRuns())
    if (run.status === "failed") git(github.gitDir, "branch", workBranch(run.issue_id), "main");
  git(github.gitDir, "repack", "-a", "-d", "-b", "--quiet");
  return github;
}

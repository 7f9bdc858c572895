import { Secrets } from "../../actions/lib/base/secrets.js";
import { Git } from "../../actions/lib/git/git.js";
import { LocalBranches } from "../../actions/lib/git/local-branches.js";
import { RemoteBranches } from "../../actions/lib/git/remote-branches.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { StateStore } from "../../actions/lib/state/store.js";
import { startGitHub } from "../support/github/index.js";
import { createRepository, git, tempDir } from "../support/repository.js";
import { aRun } from "../support/runs.js";

export const ID = "GH-7";

function storeOn(repository, branches, secrets, draw = dashboard) {
  const warnings = [];
  const store = new StateStore(repository, branches, secrets, (text) => warnings.push(text), draw);
  return Object.assign(store, { warnings, mainTip: () => branches.tip("main") });
}

export async function remotePlace() {
  const github = await startGitHub();
  const open = (secrets = new Secrets()) => {
    const remote = { url: `${github.serverUrl}/${github.repo}.git`, token: github.token };
    const scratch = new Git(tempDir(), process.env, { remote, clones: [] });
    git(scratch.dir, "init", "--quiet", "--bare");
    return storeOn(scratch, new RemoteBranches(scratch, remote), secrets);
  };
  return { dir: github.gitDir, open, github };
}

export function localPlace() {
  const { dir, gitDir } = createRepository({ a: "a" });
  const own = new Git(gitDir);
  return { dir, open: (secrets = new Secrets(), draw) => storeOn(own, new LocalBranches(own), secrets, draw) };
}

export const PLACES = [
  ["a remote", remotePlace],
  ["the user's repository", localPlace],
];

export const put = (store, fields = {}) =>
  store.write("put", (draft) => draft.putRun(aRun({ issue_id: ID, ...fields })));

export async function bump(draft) {
  const run = (await draft.view.run(ID)) ?? aRun({ issue_id: ID, attempt: 0 });
  draft.putRun({ ...run, attempt: run.attempt + 1 });
}

export const read = (dir, path = `runs/${ID}.json`) => JSON.parse(git(dir, "show", `harness-state:${path}`));

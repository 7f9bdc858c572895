import { Secrets } from "../../actions/lib/base/secrets.js";
import { Git } from "../../actions/lib/git/git.js";
import { RemoteBranches } from "../../actions/lib/git/remote-branches.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { StateStore } from "../../actions/lib/state/store.js";

/** A program that appends numbered lines to one file on a remote's state branch. */

const [url, dir, name, updates] = process.argv.slice(2);
const git = new Git(dir);
await git.text(["init", "--quiet", "--bare", "--template="]);
const store = new StateStore(
  git,
  new RemoteBranches(git, { url, token: null }),
  new Secrets(),
  console.error,
  dashboard,
);
for (let update = 0; update < Number(updates); update++) {
  await store.write(name, async (draft) => {
    draft.putQueue();
    draft.putText("lines", `${(await draft.view.file("lines")) ?? ""}${name} ${update}\n`);
  });
}

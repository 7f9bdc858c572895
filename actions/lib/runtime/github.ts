import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import { openScratch, RemoteBranches, repoUrlOf } from "../git/remote-branches.js";
import { dashboard } from "../report/dashboard.js";
import { StateStore } from "../state/store.js";
import type { Connection } from "../trackers/github/api.js";
import { connectGitHub } from "../trackers/github/github.js";
import { githubTracker } from "../trackers/github/tracker.js";
import { addToken, type Repository } from "./host.js";

interface GitHubOptions extends Connection {
  serverUrl: string;
  secrets: Secrets;
  publishToken: (() => Promise<string>) | null;
  /** An empty folder, for the bare repository that branches are fetched into. */
  dir: string;
  /** Clones on this machine, which can spare a download. */
  clones?: string[];
  own: Pick<Repository, "configFile" | "signingKey">;
}

/** The parts of a host whose code, state and issues are on GitHub. */
export async function onGitHub({ serverUrl, secrets, publishToken, dir, clones, own, ...connection }: GitHubOptions) {
  addToken(secrets, connection.token);
  const url = repoUrlOf(serverUrl, connection.repo);
  const { git, branches } = await openScratch(dir, { url: `${url}.git`, token: connection.token }, clones);
  const publisher = async () => {
    const token = (await publishToken?.()) ?? null;
    if (token !== null) addToken(secrets, token);
    return token;
  };
  const github = connectGitHub({ ...connection, publishToken: publisher, redact: (text) => secrets.redact(text) });
  return {
    repo: {
      ...own,
      git,
      branches,
      url,
      defaultBranch: once(() => branches.defaultBranch()),
      baseTip: (branch: string) => branches.tip(branch),
      publishing: async () => {
        const token = await publisher();
        return token === null ? null : new RemoteBranches(git, { url: `${url}.git`, token });
      },
    },
    store: new StateStore(git, branches, secrets, connection.warn, dashboard),
    tracker: githubTracker(github),
    github,
  };
}

import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import { openScratch, RemoteBranches, repoUrlOf, type Scratch } from "../git/remote-branches.js";
import { dashboard } from "../report/dashboard.js";
import { StateStore } from "../state/store.js";
import type { Connection } from "../trackers/github/api.js";
import { connectGitHub } from "../trackers/github/github.js";
import { addToken } from "./host.js";

interface Place extends Connection {
  serverUrl: string;
  secrets: Secrets;
  publishToken: (() => Promise<string>) | null;
}

/** A repository on GitHub: its branches, through a scratch repository, its state and its API. */
export function onGitHubWith({ git, branches }: Scratch, { serverUrl, secrets, publishToken, ...connection }: Place) {
  addToken(secrets, connection.token);
  const repoUrl = repoUrlOf(serverUrl, connection.repo);
  const url = `${repoUrl}.git`;
  const publisher = async () => {
    const token = (await publishToken?.()) ?? null;
    if (token !== null) addToken(secrets, token);
    return token;
  };
  return {
    repoUrl,
    git,
    branches,
    store: new StateStore(git, branches, secrets, connection.warn, dashboard),
    github: connectGitHub({ ...connection, publishToken: publisher, redact: (text) => secrets.redact(text) }),
    defaultBranch: once(() => branches.defaultBranch()),
    baseTip: (branch: string) => branches.tip(branch),
    publishing: async () => {
      const token = await publisher();
      return token === null ? null : new RemoteBranches(git, { url, token });
    },
  };
}

/** The same, with a new scratch repository in `dir`. */
export async function onGitHub({ dir, clones, ...place }: Place & { dir: string; clones?: string[] }) {
  const url = `${repoUrlOf(place.serverUrl, place.repo)}.git`;
  return onGitHubWith(await openScratch(dir, { url, token: place.token }, clones), place);
}

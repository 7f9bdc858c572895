import { delimiter } from "node:path";
import type { Config } from "../../config/schema.js";
import { RemoteBranches } from "../../git/remote-branches.js";
import { basicCredentials } from "../../git/remote.js";
import { openScratch, repoUrlOf, type Scratch } from "../../git/scratch.js";
import { dashboard } from "../../report/dashboard.js";
import type { Secrets } from "../../run/secrets.js";
import { StateStore } from "../../state/store.js";
import type { Connection } from "../../tracker/github-api.js";
import type { GitHub } from "../../tracker/github.js";
import { Interruption, type Host } from "./host.js";

/** The parts of a `Host` that a runner and a terminal make alike. */

export function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () =>
    (made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    }));
}

/** Aborts on SIGINT or SIGTERM, and stays listening: the work has to be saved before the process ends. */
export function abortOnSignals(controller: AbortController): void {
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => controller.abort(new Interruption("signal")));
}

export function addToken(secrets: Secrets, token: string): void {
  secrets.add(token);
  secrets.add(basicCredentials(token));
}

export function signingKeyOf(secrets: Secrets, written: string | undefined, dir: string): Host["signingKey"] {
  const text = written?.trim();
  secrets.add(text);
  return text ? { text, dir } : null;
}

export function sandboxOpener(request: {
  env: NodeJS.ProcessEnv;
  hidden: string[];
  install: boolean;
}): Host["sandbox"] {
  const openers = new Map<string, () => ReturnType<Host["sandbox"]>>();
  return (config: Config, programFolders = []) => {
    const env = { ...request.env, PATH: [...programFolders, request.env.PATH].join(delimiter) };
    const key = JSON.stringify([config.sandbox, programFolders]);
    const open = once(async () =>
      (await import("../../workspace/sandbox/open.js")).openSandbox({ ...request, env, config }),
    );
    if (!openers.has(key)) openers.set(key, open);
    return (openers.get(key) ?? open)();
  };
}

/** Octokit takes longer to load than an idle job takes in all, so it is loaded by the first call. */
function lazyGitHub(options: Parameters<typeof import("../../tracker/github.js").connectGitHub>[0]): GitHub {
  const connect = once(async () => (await import("../../tracker/github.js")).connectGitHub(options));
  const forward =
    (name: keyof GitHub) =>
    async (...args: unknown[]): Promise<unknown> =>
      Reflect.apply(Reflect.get(await connect(), name), undefined, args);
  return new Proxy({} as GitHub, { get: (_, name) => (name === "then" ? undefined : forward(name as keyof GitHub)) });
}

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
    github: lazyGitHub({ ...connection, publishToken: publisher, redact: (text) => secrets.redact(text) }),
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

import { delimiter } from "node:path";
import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import type { Config } from "../config/schema.js";
import type { Branches } from "../git/branches.js";
import type { Git } from "../git/git.js";
import { basicCredentials } from "../git/remote.js";
import type { SigningKey } from "../git/signing.js";
import type { Log } from "../report/log.js";
import type { Owner } from "../run/schema.js";
import type { StateStore } from "../state/store.js";
import type { GitHub } from "../trackers/github/github.js";
import type { Tracker } from "../trackers/tracker.js";
import type { Sandbox } from "../workspace/sandbox/sandbox.js";
import type { DependencyCache } from "../workspace/setup/dependency-cache.js";

/** The repository that is worked on. */
export interface Repository {
  git: Git;
  branches: Branches;
  /** Its page on GitHub; null for a checkout's own branches. */
  url: string | null;
  defaultBranch(): Promise<string>;
  /** Fetches a branch that people write to, and returns its tip. */
  baseTip(branch: string, config: Config): Promise<string | null>;
  /** Given with `--config`, in place of the default branch's. */
  configFile: { name: string; bytes: Uint8Array } | null;
  /** Pushes the pull request's branch with the publishing token. Null when that branch is pushed with the state. */
  publishing(): Promise<Branches | null>;
  /** Signs the commits of the pull request's branch. Only a step that publishes is given one. */
  signingKey: SigningKey | null;
}

/** The computer that commands run on. */
export interface Machine {
  env: NodeJS.ProcessEnv;
  /** The folder that holds `agents/`. */
  packageRoot: string;
  /** Folders that outlast this process: the user's checkout, and Harness's own. Null on a runner. */
  home: { checkout: string; own: string } | null;
  cache: DependencyCache | null;
  /** Makes an empty folder, which the caller removes. */
  scratchDir(config: Config): Promise<string>;
  /** `programFolders` go before the machine's PATH. */
  sandbox(config: Config, programFolders?: string[]): Promise<Sandbox>;
}

/** Identifies this process, in the run's lease and in links. */
interface Worker {
  owner: Owner;
  /** The caller's workflow file; null in a terminal. */
  workflow: string | null;
  /** The workflow run's page; null in a terminal. */
  url: string | null;
}

/** The outside world, as the pipeline sees it. `actions/action.ts` builds it in Actions, `terminal/hosts.ts` in a terminal. */
export interface Host {
  repo: Repository;
  machine: Machine;
  worker: Worker;
  store: StateStore;
  /** The repository's own issues. For a run's, which may be in an external tracker, use `trackerOf`. */
  tracker: Tracker;
  /** The code host, which takes pull requests and runs workflows. Null for local issues. */
  github: GitHub | null;
  log: Log;
  secrets: Secrets;
  /** Aborts with an `Interruption`. */
  signal: AbortSignal;
}

export type GitHubHost = Host & { github: GitHub };

export function linksOf({ repo, worker }: Pick<Host, "repo" | "worker">) {
  return { repoUrl: repo.url, runUrl: worker.url };
}

export function addToken(secrets: Secrets, token: string): void {
  secrets.add(token);
  secrets.add(basicCredentials(token));
}

export function signingKeyOf(secrets: Secrets, written: string | undefined, dir: string): Repository["signingKey"] {
  const text = written?.trim();
  secrets.add(text);
  return text ? { text, dir } : null;
}

export function sandboxOpener(request: {
  env: NodeJS.ProcessEnv;
  hidden: string[];
  install: boolean;
}): Machine["sandbox"] {
  const openers = new Map<string, () => ReturnType<Machine["sandbox"]>>();
  return (config: Config, programFolders = []) => {
    const env = { ...request.env, PATH: [...programFolders, request.env.PATH].join(delimiter) };
    const key = JSON.stringify([config.sandbox, programFolders]);
    const open = once(async () =>
      (await import("../workspace/sandbox/open.js")).openSandbox({ ...request, env, config }),
    );
    if (!openers.has(key)) openers.set(key, open);
    return (openers.get(key) ?? open)();
  };
}

import { delimiter } from "node:path";
import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import type { Config } from "../config/schema.js";
import type { Branches } from "../git/branches.js";
import type { SigningKey } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { basicCredentials } from "../git/remote.js";
import type { Log } from "../report/log.js";
import type { Owner } from "../run/schema.js";
import type { StateStore } from "../state/store.js";
import type { GitHub } from "../trackers/github/github.js";
import type { Sandbox } from "../workspace/sandbox/sandbox.js";
import type { DependencyCache } from "../workspace/setup/dependency-cache.js";

/** Where the stages run: a job in GitHub Actions, or a terminal. */
export interface Host {
  /** The folder that holds `agents/`. */
  packageRoot: string;
  env: NodeJS.ProcessEnv;
  log: Log;
  secrets: Secrets;
  /** Aborts with an `Interruption`. */
  signal: AbortSignal;
  owner: Owner;

  git: Git;
  branches: Branches;
  store: StateStore;
  defaultBranch(): Promise<string>;
  /** The tip of a branch that people write, with its files at hand. */
  baseTip(branch: string, config: Config): Promise<string | null>;
  /** Given with `--config`, in place of the default branch's. */
  configFile: { name: string; bytes: Uint8Array } | null;

  /** Null for local issues. */
  github: GitHub | null;
  /** Where the pull request's branch goes in a push of its own; null when it moves with the state. */
  publishing(): Promise<Branches | null>;
  /** Signs the commits of the pull request's branch. Only a step that publishes is given one. */
  signingKey: SigningKey | null;
  /** The caller's workflow file; null in a terminal. */
  workflow: string | null;
  links: { repoUrl: string | null; runUrl: string | null };

  /** Folders that outlast this process: the user's checkout, and Harness's own. Null on a runner. */
  home: { checkout: string; own: string } | null;
  /** Makes an empty folder, which the caller removes. */
  scratchDir(config: Config): Promise<string>;
  /** `programFolders` go before the machine's PATH. */
  sandbox(config: Config, programFolders?: string[]): Promise<Sandbox>;
  cache: DependencyCache | null;
}

export type GitHubHost = Host & { github: GitHub };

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
      (await import("../workspace/sandbox/open.js")).openSandbox({ ...request, env, config }),
    );
    if (!openers.has(key)) openers.set(key, open);
    return (openers.get(key) ?? open)();
  };
}

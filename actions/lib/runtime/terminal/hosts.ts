import { join } from "node:path";
import { exec } from "../../base/exec.js";
import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { LocalBranches } from "../../git/local-branches.js";
import type { RemoteBranches } from "../../git/remote-branches.js";
import { dashboard } from "../../report/dashboard.js";
import { StateStore } from "../../state/store.js";
import { localTracker } from "../../trackers/local/tracker.js";
import type { GitHubHost, Host } from "../host.js";
import { baseTipOf, defaultBranchOf, remoteUrlOf } from "./checkout.js";
import type { Terminal } from "./terminal.js";

const GITHUB = "https://github.com";

type RemoteHost = GitHubHost & { repo: { branches: RemoteBranches } };

/** A local issue gets local branches and a local state branch. */
export function localHost(terminal: Terminal): Host {
  const { checkout, workGit: git, machine, worker, log, secrets, signal, configFile, signingKey } = terminal;
  const branches = new LocalBranches(checkout.git, git);
  return {
    repo: {
      git,
      branches,
      url: null,
      defaultBranch: () => defaultBranchOf(checkout),
      baseTip: (branch, config) => baseTipOf(checkout, branch, config),
      configFile,
      publishing: () => Promise.resolve(null),
      signingKey,
    },
    machine,
    worker,
    store: new StateStore(checkout.git, branches, secrets, (text) => log.warn(text), dashboard),
    tracker: localTracker(checkout.dir),
    github: null,
    log,
    secrets,
    signal,
  };
}

/** `owner/name` from a remote on that server, whether it is written as a URL or in scp's style. */
function repoIn(remoteUrl: string | null, serverUrl: string): string | undefined {
  const [, host, repo] =
    /^(?:[\w+]+:\/\/)?(?:[^@/]+@)?([^/:]+)(?::\d+)?[:/]([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(remoteUrl ?? "") ?? [];
  return host === new URL(serverUrl).hostname ? repo : undefined;
}

async function tokenFor(serverUrl: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const fromGh = () => exec("gh", ["auth", "token", "--hostname", new URL(serverUrl).host]).catch(() => null);
  return (env.GITHUB_TOKEN || env.GH_TOKEN || (await fromGh()))?.trim() || undefined;
}

/** The checkout's repository on GitHub, or null when it has none. One that cannot be reached is a Failure. */
export async function githubHost(terminal: Terminal, config: Config): Promise<RemoteHost | null> {
  const { checkout, root, env, machine, worker, log, secrets, signal, configFile, signingKey } = terminal;
  const serverUrl = env.GITHUB_SERVER_URL || GITHUB;
  const repo = config.tracker.github.repo ?? repoIn(await remoteUrlOf(checkout, config.git.remote), serverUrl);
  if (repo === undefined) return null;
  const token = await tokenFor(serverUrl, env);
  if (token === undefined) {
    throw new Failure("config", `The issues of ${repo} need a token. Set GITHUB_TOKEN, or run \`gh auth login\`.`);
  }
  const apiUrl = env.GITHUB_API_URL || (serverUrl === GITHUB ? "https://api.github.com" : `${serverUrl}/api/v3`);
  // Octokit is slow to load, and local issues do not need it.
  const { onGitHub } = await import("../github.js");
  const parts = await onGitHub({
    apiUrl,
    repo,
    token,
    warn: (text) => log.warn(text),
    serverUrl,
    secrets,
    publishToken: null,
    dir: join(root, "git"),
    clones: [checkout.git.dir, checkout.commonDir],
    own: { configFile, signingKey },
  });
  return { ...parts, machine, worker, log, secrets, signal };
}

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { LocalBranches } from "../../git/local-branches.js";
import type { RemoteBranches } from "../../git/remote-branches.js";
import { dashboard } from "../../report/dashboard.js";
import { StateStore } from "../../state/store.js";
import type { GitHubHost, Host } from "../host.js";
import { baseTipOf, defaultBranchOf, remoteUrlOf } from "./checkout.js";
import type { Terminal } from "./terminal.js";

type RemoteHost = GitHubHost & { branches: RemoteBranches };

const GITHUB = "https://github.com";

/** A local issue gets local branches and a local state branch. */
export function localHost({ checkout, shared }: Terminal): Host {
  const branches = new LocalBranches(checkout.git);
  return {
    ...shared,
    git: checkout.git,
    branches,
    store: new StateStore(checkout.git, branches, shared.secrets, (text) => shared.log.warn(text), dashboard),
    defaultBranch: () => defaultBranchOf(checkout),
    baseTip: (branch, config) => baseTipOf(checkout, branch, config),
    github: null,
    publishing: () => Promise.resolve(null),
    links: { repoUrl: null, runUrl: null },
  };
}

/** `owner/name` from a remote on that server, whether it is written as a URL or in scp's style. */
function repoIn(remoteUrl: string | null, serverUrl: string): string | undefined {
  const [, host, repo] =
    /^(?:[\w+]+:\/\/)?(?:[^@/]+@)?([^/:]+)(?::\d+)?[:/]([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(remoteUrl ?? "") ?? [];
  return host === new URL(serverUrl).hostname ? repo : undefined;
}

async function tokenFor(serverUrl: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const fromGh = () =>
    promisify(execFile)("gh", ["auth", "token", "--hostname", new URL(serverUrl).host]).catch(() => null);
  return (env.GITHUB_TOKEN || env.GH_TOKEN || (await fromGh())?.stdout)?.trim() || undefined;
}

/** The checkout's repository on GitHub, or null when it has none. One that cannot be reached is a Failure. */
export async function githubHost({ checkout, root, shared }: Terminal, config: Config): Promise<RemoteHost | null> {
  const { env, secrets, log } = shared;
  const serverUrl = env.GITHUB_SERVER_URL || GITHUB;
  const repo = config.tracker.github.repo ?? repoIn(await remoteUrlOf(checkout, config.git.remote), serverUrl);
  if (repo === undefined) return null;
  const token = await tokenFor(serverUrl, env);
  if (token === undefined) {
    throw new Failure("config", `The issues of ${repo} need a token. Set GITHUB_TOKEN, or run \`gh auth login\`.`);
  }
  const apiUrl = env.GITHUB_API_URL || (serverUrl === GITHUB ? "https://api.github.com" : `${serverUrl}/api/v3`);
  const connection = { apiUrl, repo, token, warn: (text: string) => log.warn(text) };
  const place = { ...connection, serverUrl, secrets, dir: join(root, "git"), publishToken: null };
  // Octokit is slow to load, and local issues do not need it.
  const { onGitHub } = await import("../github.js");
  const { repoUrl, ...repository } = await onGitHub({ ...place, clones: [checkout.git.dir, checkout.commonDir] });
  return { ...shared, ...repository, links: { repoUrl, runUrl: null } };
}

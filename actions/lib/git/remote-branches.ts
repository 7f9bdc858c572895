import { mkdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Failure } from "../base/failure.js";
import { STATE_BRANCH } from "../run/names.js";
import { branchesIn, type Branches, type BranchMove, type MoveResult } from "./branches.js";
import { Git, type GitOptions } from "./git.js";
import { LargeFiles } from "./large-files.js";
import { transportEnv, type Remote } from "./remote.js";

const EXEMPTIONS = `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` from it, in Settings > Rules > Rulesets > Target branches.`;

const REFUSALS: [RegExp, string][] = [
  [
    /create or update workflow/,
    "The change touches `.github/workflows`, which the job's token may not push: no `permissions` setting grants that. " +
      "Apply the patch yourself, or run `harness run` with a token that has the `workflow` scope.",
  ],
  [/verified signatures/i, `A rule demands signed commits, and Harness's pushes are unsigned. ${EXEMPTIONS}`],
  [
    /GH0(06|13):|rule violations|protected branch/i,
    `A ruleset or branch protection rejects Harness's branches. ${EXEMPTIONS}`,
  ],
  [
    /hook declined/,
    `A hook on the server rejects Harness's branches. Allow \`${STATE_BRANCH}\` and \`harness/**\` there.`,
  ],
  [
    /exists; cannot create|directory file conflict|refname conflict/,
    "A branch named `harness` is in the way of `harness/...`. Rename it.",
  ],
];

const PASSING =
  /(error:|HTTP) (408|429|5\d\d)\b|internal server error|service unavailable|rate limit|too many requests/i;
const DENIED =
  /(error:|HTTP) 40[134]\b|Authentication failed|could not read Username|Permission (to .* )?denied|not granted|repository ('.*' )?not found/i;

class AccessRefusal extends Failure {
  constructor(output: string) {
    super("setting", `The repository refused the token. Give it \`contents: write\`.\n\n${output.trim()}`);
  }
}

/** The Failure for an answer that names a setting as its cause, or null. */
export function refusalIn(output: string): Failure | null {
  // A server in trouble also answers 403, or has its hook decline.
  if (PASSING.test(output)) return null;
  const advice = REFUSALS.find(([pattern]) => pattern.test(output))?.[1];
  if (advice !== undefined) return new Failure("setting", `${advice}\n\n${output.trim()}`);
  return DENIED.test(output) ? new AccessRefusal(output) : null;
}

const READ_DELAYS_MS = [500, 2000, 5000];
const DOUBT_DELAYS_MS = [500, 2000];

const LOST = /stale info|but expected|reference already exists|incorrect old value/;
const LOCKED = /cannot lock ref|failed to (lock|update ref)|atomic transaction failed|\(fail(ed|ure)\)/;

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-auto-gc"];
/** Nothing but the objects that are asked for. */
const ONE_LEVEL = "--filter=tree:0";

/** A server can deny a good token for a moment, as when it is new. Throws the refusal once it is to be believed. */
async function doubt(refusal: Failure, earlierRefusals: number): Promise<void> {
  const delay = refusal instanceof AccessRefusal ? DOUBT_DELAYS_MS[earlierRefusals] : undefined;
  if (delay === undefined) throw refusal;
  await sleep(delay);
}

/** A remote's branches. What is read is fetched, with as little history as will do, into a scratch repository. */
export class RemoteBranches implements Branches {
  private readonly followed = new Set<string>();
  /** Two fetches at once would fight over the list of shallow commits. */
  private readonly oneAtATime = pLimit(1);
  private readonly largeFiles: LargeFiles;

  constructor(
    private readonly git: Git,
    private readonly remote: Remote,
  ) {
    this.largeFiles = new LargeFiles(git);
  }

  /** The same remote, for pushing what another repository holds. */
  from(git: Git): RemoteBranches {
    return new RemoteBranches(git, this.remote);
  }

  async peek(branch: string): Promise<string | null> {
    const ref = `refs/heads/${branch}`;
    const listing = await this.ask(["ls-remote", "--", this.remote.url, ref]);
    const line = listing?.split("\n").find((candidate) => candidate.endsWith(`\t${ref}`));
    return line?.split("\t")[0] ?? null;
  }

  async list(prefix: string): Promise<{ branch: string; tip: string }[]> {
    return branchesIn((await this.ask(["ls-remote", "--heads", "--", this.remote.url])) ?? "", prefix);
  }

  async defaultBranch(): Promise<string> {
    const listing = await this.ask(["ls-remote", "--symref", "--", this.remote.url, "HEAD"]);
    const branch = listing?.match(/^ref: refs\/heads\/(.+)\tHEAD$/m)?.[1];
    if (branch === undefined)
      throw new Failure("setting", "The repository has no default branch. Push a commit first.");
    return branch;
  }

  tip(branch: string): Promise<string | null> {
    return this.fetch(`refs/heads/${branch}`, ["--depth=1"]);
  }

  async follow(branch: string): Promise<string | null> {
    const tip = await (this.followed.has(branch) ? this.fetch(`refs/heads/${branch}`, []) : this.tip(branch));
    this.followed.add(branch);
    return tip;
  }

  /** A branch's tip, without its files. For a `SparseCopy` alone. */
  bareTip(branch: string): Promise<string | null> {
    return this.fetch(`refs/heads/${branch}`, ["--depth=1", ONE_LEVEL], { settings: this.partial() });
  }

  /** Brings in files and folders by id, and with `deep` all that the folders hold. False when the remote will not. */
  async objects(ids: string[], { deep }: { deep: boolean }): Promise<boolean> {
    // Without `--refetch`, git takes a folder that is here for one whose contents are.
    const flags = [deep ? "--no-filter" : ONE_LEVEL, "--refetch", "--no-write-fetch-head", "--stdin"];
    const options = { input: `${ids.join("\n")}\n`, settings: this.partial(), env: transportEnv(this.remote) };
    return (await this.git.attempt([...FETCH, ...flags, "--", this.remote.url], options)).code === 0;
  }

  async deepen(branch: string, commits: number): Promise<void> {
    await this.fetch(`refs/heads/${branch}`, [`--deepen=${commits}`]);
  }

  async need(commit: string, since?: string): Promise<void> {
    if (await this.git.has(commit)) return;
    if (since !== undefined) await this.need(since);
    if (await this.fetch(commit, since === undefined ? ["--depth=1"] : [])) return;
    throw new Failure(
      "state",
      `The run needs commit ${commit}, which the remote no longer has. Edit the issue to start over.`,
    );
  }

  async move(moves: BranchMove[]): Promise<MoveResult> {
    await this.uploadLargeFiles(moves);
    const conditions = moves.flatMap(({ branch, from }) =>
      from === undefined ? [] : [`--force-with-lease=refs/heads/${branch}:${from ?? ""}`],
    );
    const refspecs = moves.map(
      ({ branch, from, to }) => `${from === undefined ? "+" : ""}${to ?? ""}:refs/heads/${branch}`,
    );
    // To make a thin pack in a shallow repository, git reads every folder of every branch that it has fetched.
    const flags = [
      "--atomic",
      "--porcelain",
      "--no-thin",
      "--no-follow-tags",
      "--recurse-submodules=no",
      ...conditions,
    ];
    const args = ["push", ...flags, "--", this.remote.url, ...refspecs];
    for (let tries = 0; ; tries++) {
      const { code, stdout, stderr } = await this.git.attempt(args, { env: transportEnv(this.remote) });
      if (code === 0) return { outcome: "moved" };
      const detail = `${stderr}\n${stdout.toString()}`;
      if (LOST.test(detail)) return { outcome: "lost", detail };
      const refusal = refusalIn(detail);
      if (refusal === null) return { outcome: LOCKED.test(detail) ? "locked" : "unknown", detail };
      await doubt(refusal, tries);
    }
  }

  /** Throws the refusal that a push would meet for want of access. Nothing is sent. */
  async rehearsePush(branch: string): Promise<void> {
    await this.ask(["push", "--dry-run", "--", this.remote.url, `:refs/heads/${branch}`]);
  }

  private uploadLargeFiles(moves: BranchMove[]): Promise<void> {
    const commits = moves.flatMap(({ branch, to }) => (to === null || branch === STATE_BRANCH ? [] : [to]));
    return this.largeFiles.upload(commits, this.remote);
  }

  /** Left to itself git would store these, and any later command would try to fetch what it misses, with no token. */
  private partial(): string[] {
    return [`remote.${this.remote.url}.promisor=true`, `remote.${this.remote.url}.partialCloneFilter=tree:0`];
  }

  private fetch(source: string, flags: string[], options?: GitOptions): Promise<string | null> {
    // The ref tells later fetches what is already here.
    const ref = `refs/fetched/${source}`;
    const args = [...FETCH, ...flags, "--", this.remote.url, `+${source}:${ref}`];
    return this.oneAtATime(async () => ((await this.ask(args, options)) === null ? null : this.git.resolve(ref)));
  }

  /** The output of a command that only reads, or null when the remote has no such branch or commit. */
  private async ask(args: string[], options?: GitOptions): Promise<string | null> {
    for (let failures = 0, refusals = 0; ;) {
      const { code, stdout, stderr } = await this.git.attempt(args, { ...options, env: transportEnv(this.remote) });
      if (code === 0) return stdout.toString();
      if (/couldn't find remote ref|not our ref/.test(stderr)) return null;
      const refusal = refusalIn(stderr);
      if (refusal) {
        await doubt(refusal, refusals++);
        continue;
      }
      const delay = READ_DELAYS_MS[failures++];
      if (delay === undefined) throw new Failure("network", `Could not read the repository.\n\n${stderr.trim()}`);
      await sleep(delay);
    }
  }
}

/** A bare repository of this process's own, and the remote whose branches are fetched into it. */
export interface Scratch {
  git: Git;
  branches: RemoteBranches;
}

export function repoUrlOf(serverUrl: string, repo: string): string {
  return `${serverUrl.replace(/\/$/, "")}/${repo}`;
}

export async function openScratch(dir: string, remote: Remote, clones: string[] = []): Promise<Scratch> {
  await mkdir(dir, { recursive: true });
  const git = new Git(dir, process.env, { remote, clones });
  await git.text(["init", "--quiet", "--bare", "--template="]);
  return { git, branches: new RemoteBranches(git, remote) };
}

import { mkdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure.js";
import { branchesIn, workIn, type Branches, type BranchMove, type MoveResult } from "./branches.js";
import { Git, NO_ANSWER, type GitOptions, type GitResult } from "./git.js";
import { LargeFiles } from "./large-files.js";
import { refusalIn, waitOrThrow } from "./refusals.js";
import { transportEnv, type Remote } from "./remote.js";
import { isHurried } from "./transfer-limits.js";
import pLimit from "p-limit";

const READ_DELAYS_MS = [500, 2000, 5000];

const LOST = /stale info|but expected|reference already exists|incorrect old value/;
const LOCKED = /cannot lock ref|failed to (lock|update ref)|atomic transaction failed|\(fail(ed|ure)\)/;

/** Progress is asked for only as a sign of life, as while git indexes a large pack. */
const PROGRESS = /^(remote: )?(\w+ (objects|deltas): |Delta compression |Total \d).*[\r\n]/gm;

/** The remote has no such branch or object, or serves no object by its id. */
const NOT_SERVED = /couldn't find remote ref|not our ref|unadvertised object/;

const FETCH = ["fetch", "--progress", "--no-tags", "--no-auto-gc"];
/** Fetches commits and folders, and leaves the files to `fetchFiles`. A server without filters sends them anyway. */
const NO_FILES = "--filter=blob:none";
/** Fetches only the objects that are named, without the trees and files that they refer to. */
const ONE_LEVEL = "--filter=tree:0";

/** A remote's branches. What is read is fetched, with as little history as will do, into a scratch repository. */
export class RemoteBranches implements Branches {
  /** The latest commit of each followed branch that is here, or null while there is no such branch. */
  private readonly followed = new Map<string, string | null>();
  /** Two fetches at once would both try to update the list of shallow commits. */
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
    const listing = await this.query(["ls-remote", "--", this.remote.url, ref]);
    const line = listing?.split("\n").find((candidate) => candidate.endsWith(`\t${ref}`));
    return line?.split("\t")[0] ?? null;
  }

  async list(prefix: string): Promise<{ branch: string; tip: string }[]> {
    return branchesIn((await this.query(["ls-remote", "--heads", "--", this.remote.url])) ?? "", prefix);
  }

  async defaultBranch(): Promise<string> {
    const listing = await this.query(["ls-remote", "--symref", "--", this.remote.url, "HEAD"]);
    const branch = listing?.match(/^ref: refs\/heads\/(.+)\tHEAD$/m)?.[1];
    if (branch === undefined)
      throw new Failure("setting", "The repository has no default branch. Push a commit first.");
    return branch;
  }

  tip(branch: string): Promise<string | null> {
    return this.fetch(`refs/heads/${branch}`, ["--depth=1"]);
  }

  follow(branch: string): Promise<string | null> {
    return this.fetchFolders(branch, () => (this.followed.has(branch) ? [] : ["--depth=1"]));
  }

  /** Fetches files of a followed branch by their ids. */
  async fetchFiles(branch: string, ids: string[]): Promise<void> {
    const fetch = (flags: string[], sources: string[]) =>
      this.query([...FETCH, ...flags, "--no-write-fetch-head", "--stdin", "--", this.remote.url], {
        input: `${sources.join("\n")}\n`,
        settings: [...this.partialCloneSettings(), "fetch.negotiationAlgorithm=noop"],
      });
    if ((await fetch([NO_FILES], ids)) !== null) return;
    // This server sends no file by its id, so it has to send them all.
    await this.oneAtATime(() => fetch(["--no-filter", "--refetch"], [`refs/heads/${branch}`]));
  }

  /** Fetches the commit at the tip of a branch, without its files. Only `SparseCopy` may use it. */
  tipWithoutFiles(branch: string): Promise<string | null> {
    return this.fetch(`refs/heads/${branch}`, ["--depth=1", ONE_LEVEL], { settings: this.partialCloneSettings() });
  }

  /** Fetches files and folders by id, and with `deep` all that the folders hold. False when the fetch fails. */
  async fetchObjects(ids: string[], { deep }: { deep: boolean }): Promise<boolean> {
    // Without `--refetch`, git assumes that it has a folder's contents whenever it has the folder's listing.
    const flags = [deep ? "--no-filter" : ONE_LEVEL, "--refetch", "--no-write-fetch-head", "--stdin"];
    const options = { input: `${ids.join("\n")}\n`, settings: this.partialCloneSettings() };
    return (await this.transfer([...FETCH, ...flags, "--", this.remote.url], options)).code === 0;
  }

  async deepen(branch: string, commits: number): Promise<void> {
    await this.fetchFolders(branch, () => [`--deepen=${commits}`]);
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
    await this.largeFiles.upload(workIn(moves), this.remote);
    const conditions = moves.flatMap(({ branch, from }) =>
      from === undefined ? [] : [`--force-with-lease=refs/heads/${branch}:${from ?? ""}`],
    );
    const refspecs = moves.map(
      ({ branch, from, to }) => `${from === undefined ? "+" : ""}${to ?? ""}:refs/heads/${branch}`,
    );
    // To make a thin pack in a shallow repository, git reads every folder of every branch that it has fetched.
    const flags = ["--atomic", "--porcelain", "--no-thin", "--no-follow-tags", "--recurse-submodules=no"];
    const args = ["push", "--progress", ...flags, ...conditions, "--", this.remote.url, ...refspecs];
    for (let tries = 0; ; tries++) {
      const { code, stdout, stderr } = await this.transfer(args);
      if (code === 0) {
        for (const { branch, to } of moves) if (to && this.followed.has(branch)) this.followed.set(branch, to);
        return { outcome: "moved" };
      }
      const detail = `${stderr}\n${stdout.toString()}`;
      if (LOST.test(detail)) return { outcome: "lost", detail };
      const refusal = refusalIn(detail);
      if (refusal === null) return { outcome: LOCKED.test(detail) ? "locked" : "unknown", detail };
      await waitOrThrow(refusal, tries);
    }
  }

  /** Throws if the token may not push. Nothing is sent. */
  async dryRunPush(branch: string): Promise<void> {
    await this.query(["push", "--dry-run", "--", this.remote.url, `:refs/heads/${branch}`]);
  }

  /**
   * Given as flags, so that git does not store them in the repository's config. If it did, any later command would try
   * to fetch missing objects by itself, without a token.
   */
  private partialCloneSettings(): string[] {
    return [`remote.${this.remote.url}.promisor=true`, `remote.${this.remote.url}.partialCloneFilter=tree:0`];
  }

  /**
   * No ref names what this fetches. One would tell the server, in a fetch of another branch, that all of these
   * commits' files are here, and it would leave out any that the two branches share.
   */
  private fetchFolders(branch: string, depth: () => string[]): Promise<string | null> {
    return this.oneAtATime(async () => {
      const known = this.followed.get(branch);
      const args = [...FETCH, ...depth(), ...(known ? [`--negotiation-tip=${known}`] : [])];
      const source = ["--", this.remote.url, `refs/heads/${branch}`];
      const fetched = await this.query([...args, NO_FILES, ...source], { settings: this.partialCloneSettings() });
      const tip = fetched === null ? null : await this.git.resolve("FETCH_HEAD");
      this.followed.set(branch, tip);
      return tip;
    });
  }

  private fetch(source: string, flags: string[], options?: GitOptions): Promise<string | null> {
    // The ref tells later fetches what is already here.
    const ref = `refs/fetched/${source}`;
    const args = [...FETCH, ...flags, "--no-write-fetch-head", "--", this.remote.url, `+${source}:${ref}`];
    return this.oneAtATime(async () => ((await this.query(args, options)) === null ? null : this.git.resolve(ref)));
  }

  /** Throws if no answer comes while Harness is stopping, so that no caller tries again. */
  private async transfer(args: string[], options?: GitOptions): Promise<GitResult> {
    const result = await this.git.attempt(args, { ...options, env: transportEnv(this.remote), isTransfer: true });
    if (result === NO_ANSWER && isHurried())
      throw new Failure("network", "Harness was told to stop, and the repository did not answer in time.");
    return { ...result, stderr: result.stderr.replace(PROGRESS, "") };
  }

  /** The output of a command that only reads, or null when the remote has no such branch or commit. */
  private async query(args: string[], options?: GitOptions): Promise<string | null> {
    for (let failures = 0, refusals = 0; ;) {
      const { code, stdout, stderr } = await this.transfer(args, options);
      if (code === 0) return stdout.toString();
      if (NOT_SERVED.test(stderr)) return null;
      if (args.includes(NO_FILES) && /filter '.*' not supported/.test(stderr))
        return this.query(args.with(args.indexOf(NO_FILES), "--no-filter"), options);
      const refusal = refusalIn(stderr);
      if (refusal) {
        await waitOrThrow(refusal, refusals++);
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

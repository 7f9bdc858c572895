import { existsSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { Memo } from "../../base/once.js";
import { download, downloadFailureReason } from "../../git/download.js";
import { Git, type GitOptions } from "../../git/git.js";
import { LargeFiles } from "../../git/large-files.js";
import { transportEnv, type Origin, type Remote } from "../../git/remote.js";
import type { Log } from "../../report/log.js";
import { createStore, type SourceRepository } from "./repository.js";
import pLimit from "p-limit";

const ANSWER_MS = 10_000;
const FETCH_MS = 300_000;
const SSH_URL = /^(?:(?:git\+)?ssh:\/\/(?:[^@/]+@)?([^/:]+)(?::\d+)?\/|(?:[^@/]+@)?([^/:]+):(?!\/\/)\/?)(.+)$/;
const ROOT_OF_URL = /^(?:[\w+]+:\/\/[^/]*|[^/]+:)?/;

/** A submodule as `.gitmodules` has it. */
interface Declaration {
  name: string;
  path?: string;
  url?: string;
  update?: string;
}

async function declaredIn(git: Git, commit: string): Promise<Declaration[]> {
  const { stdout } = await git.attempt(["config", "-z", "--no-includes", `--blob=${commit}:.gitmodules`, "--list"]);
  const byName = new Map<string, Declaration>();
  for (const setting of stdout.toString().split("\0")) {
    const [, name, key = "", value] = /^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(setting) ?? [];
    if (name !== undefined) byName.set(name, { ...byName.get(name), name, [key]: value });
  }
  return [...byName.values()];
}

/** Git resolves a URL such as `../other` against the parent repository's remote. */
function absolute(url: string, parent: Remote | null): string | null {
  if (!/^\.\.?\//.test(url)) return url;
  if (parent === null) return null;
  const [root = ""] = ROOT_OF_URL.exec(parent.url) ?? [];
  return root + posix.join(parent.url.slice(root.length), url);
}

/** A runner has no SSH key, and GitHub no longer speaks `git://`. */
function overHttps(url: string, server: URL | null): string {
  const [, long, short, path] = SSH_URL.exec(url.replace(/^git:\/\//, "ssh://")) ?? [];
  const host = long ?? short;
  if (path === undefined) return url;
  return `${server && host === server.hostname ? server.origin : `https://${host}`}/${path}`;
}

/** Where one submodule's commits come from. */
class SubmoduleOrigin implements Origin {
  private constructor(
    readonly clones: string[],
    /** Before any `insteadOf`, since relative URLs are joined to it first. */
    readonly remote: Remote | null,
    /** In the order in which they are tried. */
    private readonly remotes: Remote[],
    /** URLs that come from the user's own `insteadOf` settings. Git allows any other URL only network protocols. */
    private readonly chosenByUser: ReadonlySet<string>,
  ) {}

  /** `jobRemote` is the remote of the outermost repository. Its token is sent only to its own server. */
  static async of(settings: Git, { name, path = "", url = "" }: Declaration, parent: Origin, jobRemote: Remote | null) {
    const clones = parent.clones.flatMap((dir) => [
      ...(name.split("/").includes("..") ? [] : [join(dir, "modules", name)]),
      ...(basename(dir) === ".git" ? [join(dir, "..", path, ".git")] : []),
    ]);
    const server = jobRemote?.token && URL.canParse(jobRemote.url) ? new URL(jobRemote.url) : null;
    const rewritten = (url: string) => settings.text(["ls-remote", "--get-url", "--", url]);
    const written = absolute(url, parent.remote);
    const spellings = !written
      ? []
      : (await rewritten(written)) === written
        ? [overHttps(written, server), written]
        : [written];
    const remotes: Remote[] = [];
    const chosenByUser = new Set<string>();
    for (const spelling of new Set(spellings)) {
      const url = await rewritten(spelling);
      if (url !== spelling) chosenByUser.add(url);
      if (jobRemote && server && url.startsWith(`${server.origin}/`)) remotes.push({ url, token: jobRemote.token });
      remotes.push({ url, token: null });
    }
    const [first] = spellings;
    const remote = first ? (remotes.find(({ url }) => url === first) ?? { url: first, token: null }) : null;
    return new SubmoduleOrigin(clones.filter(existsSync), remote, remotes, chosenByUser);
  }

  /** Fetches one commit's files into `git`. Returns the reason when it cannot. */
  async fetch(git: Git, commit: string, signal: AbortSignal): Promise<string | null> {
    const fetchFrom = (remote: Remote, options: GitOptions, flags = ["--depth=1"], refspec = commit) =>
      download(git, remote, ["--no-tags", ...flags], [refspec], { ...options, signal, timeoutMs: FETCH_MS });
    for (const url of this.clones) {
      if ((await fetchFrom({ url, token: null }, { settings: ["protocol.file.allow=always"] })).code === 0) return null;
    }
    let reason: string | undefined;
    for (const remote of this.remotes) {
      const options = this.optionsFor(remote);
      // A large fetch may be slow anyway, so this small request finds out quickly whether the server answers at all.
      let result = await git.attempt(["ls-remote", "--", remote.url, "HEAD"], {
        ...options,
        signal,
        timeoutMs: ANSWER_MS,
      });
      if (result.code === 0) result = await fetchFrom(remote, options);
      // An old server gives out only its branches.
      if (/unadvertised object|dumb http/.test(result.stderr))
        await fetchFrom(remote, options, [], "+refs/heads/*:refs/heads/*");
      if (await git.has(commit)) return null;
      reason ??= downloadFailureReason(result);
      if (result.code === null) break;
    }
    return reason ?? "its URL is missing, or is relative and the repository has no remote";
  }

  private optionsFor(remote: Remote): GitOptions {
    const isTrusted = this.chosenByUser.has(remote.url);
    return {
      env: { ...transportEnv(remote), GIT_PROTOCOL_FROM_USER: isTrusted ? "1" : "0" },
      // After a redirect, git would send the token to the new address.
      settings: remote.token === null ? [] : ["http.followRedirects=false"],
    };
  }
}

const FETCHES_AT_ONCE = 8;

/** `path` is from the outermost repository's root. */
type Submodule = { path: string } & ({ repository: SourceRepository; commit: string } | { problem: string });

/** Fetches each of a job's submodules once. The URLs come from the base commit, so an agent cannot choose a server. */
export class Submodules {
  private readonly declarations = new Memo<Declaration[]>();
  private readonly fetched = new Memo<SourceRepository | string>();
  private readonly queue = pLimit(FETCHES_AT_ONCE);

  constructor(
    private readonly top: SourceRepository,
    private readonly isEnabled: boolean,
    private readonly log: Log,
    private readonly signal: AbortSignal,
  ) {}

  /** All of a commit's submodules. A nested submodule comes after its parent. */
  at(commit: string): Promise<Submodule[]> {
    return this.within("", this.top, commit, this.top);
  }

  /** `parent` is the same repository as the base has it. */
  private async within(
    prefix: string,
    { git }: SourceRepository,
    commit: string,
    parent: SourceRepository,
  ): Promise<Submodule[]> {
    const links = (await git.listTree(commit)).filter(({ type }) => type === "commit");
    if (links.length === 0) return [];
    const { baseCommit } = parent;
    const baseLinks = await parent.git.listTree(baseCommit);
    const declarations = await this.declarations.get(baseCommit, () => declaredIn(parent.git, baseCommit));

    const lists = links.map(async (link): Promise<Submodule[]> => {
      const path = prefix + link.path;
      const declared = declarations.find((each) => each.path === link.path);
      if (!this.isEnabled) return [{ path, problem: "git.submodules is false" }];
      if (!declared) return [{ path, problem: "the base's .gitmodules does not name it" }];
      if (declared.update === "none") return [{ path, problem: ".gitmodules says `update = none`" }];
      const repository = await this.fetch(path, declared, parent, link.id);
      if (typeof repository === "string") return [{ path, problem: repository }];

      const self = { path, repository, commit: link.id };
      const baseLink = baseLinks.find((each) => each.type === "commit" && each.path === link.path);
      const atBase = baseLink && (await this.fetch(path, declared, parent, baseLink.id));
      if (typeof atBase !== "object") return [self];
      return [self, ...(await this.within(`${path}/`, repository, link.id, atBase))];
    });
    return (await Promise.all(lists)).flat();
  }

  /** A string result says why the commit could not be fetched. */
  private fetch(
    path: string,
    declared: Declaration,
    parent: SourceRepository,
    commit: string,
  ): Promise<SourceRepository | string> {
    const { top } = this;
    const start = async () => {
      this.log.info(`Fetching the submodule ${path}`);
      const origin = await SubmoduleOrigin.of(top.git, declared, parent.origin, top.origin.remote);
      await mkdir(join(top.storeDir, "modules"), { recursive: true });
      const plainGit = await createStore(await mkdtemp(join(top.storeDir, "modules", "module-")), commit);
      const git = new Git(plainGit.dir);
      const problem = await origin.fetch(git, commit, this.signal);
      const largeFiles = new LargeFiles(git);
      return problem ?? { git, plainGit, storeDir: git.dir, origin, largeFiles, baseCommit: commit };
    };
    return this.fetched.get(`${commit} ${path}`, () => this.queue(start));
  }
}

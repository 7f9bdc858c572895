import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Config } from "../../config/schema.js";
import { download, downloadFailureReason } from "../../git/download.js";
import { Git } from "../../git/git.js";
import { LargeFiles } from "../../git/large-files.js";
import type { Origin, Remote } from "../../git/remote.js";
import type { Log } from "../../report/log.js";
import { LfsContents } from "./lfs-contents.js";
import { createStore, NO_USER_SETTINGS, type SourceRepository } from "./repository.js";
import { Submodules } from "./submodules.js";
import pLimit from "p-limit";

const MAX_COMMITS = 100;
/** History is fetched in steps, so that a large repository has at least its latest commits when time runs out. */
const DEPTHS = [250, 2500, Infinity];
const FETCH_MS = 30_000;
/** A step takes several times as long as the one before, so none starts later than this. */
const LAST_STEP_MS = 10_000;
const MAX_MISSING = 20;
const SILENT_MS = 2000;

export interface HistoryOptions {
  config: Config;
  log: Log;
  signal: AbortSignal;
}

interface CommitLinks {
  tree: string;
  parents: string[];
}

interface CommitSummary {
  tree: string;
  /** How many files and folders it has. */
  size: number;
}

/** The history behind the commits, in the form in which a git directory records it. */
export interface Ancestry {
  /** The commits whose parents are missing. */
  shallow: string[];
  /** The tags, as lines of `packed-refs`. */
  tags: string;
}

async function originOfCheckout(git: Git, commonDir: string, remoteName: string): Promise<Origin> {
  const written = await git.text(["config", "--default=", "--get", `remote.${remoteName}.url`]);
  const url = written.startsWith(".") ? resolve(commonDir, "..", written) : written;
  return { remote: url === "" ? null : { url, token: null }, clones: [...new Set([git.dir, commonDir])] };
}

/** A store of the git objects that agents may see: the commits that they are given and the base's history, no more. */
export class GitHistory {
  readonly submodules: Submodules;
  readonly lfsContents: LfsContents;
  private readonly source: Git;
  private readonly baseCommit: string;
  private readonly objects = new Set<string>();
  private readonly missing = new Set<string>();
  private readonly copied = new Set<string>();
  private readonly copiedWithoutParents = new Set<string>();
  private readonly summaries = new Map<string, CommitSummary>();
  private readonly warned = new Set<string>();
  private readonly queue = pLimit(1);
  private tags: Promise<string> | undefined;

  private constructor(
    readonly repository: SourceRepository,
    private readonly store: Git,
    private readonly options: HistoryOptions,
  ) {
    const { config, log, signal } = options;
    this.source = repository.git;
    this.baseCommit = repository.baseCommit;
    this.submodules = new Submodules(repository, config.git.submodules, log, signal);
    this.lfsContents = new LfsContents(join(store.dir, "contents"), config.git.lfs_max_mb, log, signal);
  }

  static async create(git: Git, baseCommit: string, dir: string, options: HistoryOptions): Promise<GitHistory> {
    const paths = await git.text(["rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "objects"]);
    const [commonDir = git.dir, objectsDir] = paths.split("\n");
    const [store, origin] = await Promise.all([
      createStore(dir, baseCommit),
      git.origin ?? originOfCheckout(git, commonDir, options.config.git.remote),
    ]);
    const plainGit = new Git(dir, { ...NO_USER_SETTINGS, GIT_OBJECT_DIRECTORY: objectsDir });
    const repository = { git, plainGit, storeDir: dir, baseCommit, origin, largeFiles: new LargeFiles(git) };
    return new GitHistory(repository, store, options);
  }

  /** Makes a commit readable in the store. */
  async add(commit: string): Promise<CommitSummary> {
    return this.summaries.get(commit) ?? this.queue(async () => this.summaries.get(commit) ?? this.copy(commit));
  }

  /** The first call fetches the base's history, which a job that runs no command never needs. */
  async ancestry(): Promise<Ancestry> {
    const tags = await (this.tags ??= this.fetchAncestry());
    return { shallow: await this.shallowCommits(), tags };
  }

  /** Logs a warning only once, since every checkout of a job lacks the same things. */
  warn(text: string): void {
    if (!this.warned.has(text)) this.options.log.warn(text);
    this.warned.add(text);
  }

  private async fetchAncestry(): Promise<string> {
    const { config, log } = this.options;
    await this.add(this.baseCommit);
    // These two files tell the remote that it need not send the base's own files.
    await writeFile(join(this.store.dir, "shallow"), `${this.baseCommit}\n`);
    await writeFile(join(this.store.dir, "refs", "base"), `${this.baseCommit}\n`);

    // The local clone is tried first. A partial clone cannot serve objects that it lacks, so the remote is next, and is
    // tried twice because networks fail.
    const own = this.source.origin ? [] : [{ url: this.source.dir, token: null }];
    const { remote } = this.repository.origin;
    const started = Date.now();
    const notice = setTimeout(() => log.info("Fetching the repository's history"), SILENT_MS);
    let problem: string | null = null;
    try {
      for (const from of [...own, ...(remote ? [remote, remote] : [])]) {
        problem = await this.deepen(from, started);
        if (problem === null || Date.now() - started > LAST_STEP_MS) break;
      }
    } finally {
      clearTimeout(notice);
    }
    if ((await this.shallowCommits()).length > 0) {
      const why = problem ?? `git.history_depth is ${config.git.history_depth}, or the clone is shallow`;
      log.info(`Commands see only the latest commits and their tags: ${why}.`);
    }
    return (await this.store.bytes(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])).toString();
  }

  /** Git also fetches the tags of the fetched commits, and no others. Returns the reason if it stops early. */
  private async deepen(from: Remote, started: number): Promise<string | null> {
    const { config, signal } = this.options;
    const withUserSettings = new Git(this.store.dir);
    for (const depth of new Set(DEPTHS.map((step) => Math.min(step, config.git.history_depth)))) {
      const spent = Date.now() - started;
      if (spent > LAST_STEP_MS) return "the rest would take too long to fetch";
      const options = { signal, timeoutMs: FETCH_MS - spent };
      const refspec = `${this.baseCommit}:refs/base`;
      const result = await download(withUserSettings, from, [`--depth=${depth}`], [refspec], options);
      if (result.code !== 0) return downloadFailureReason(result);
      if ((await this.shallowCommits()).length === 0) break;
    }
    return null;
  }

  private async shallowCommits(): Promise<string[]> {
    const fetched = await readFile(join(this.store.dir, "shallow"), "utf8").catch(() => "");
    const shallowCommits: string[] = [];
    for (const id of new Set([...this.copiedWithoutParents, ...fetched.split("\n").filter(Boolean)])) {
      const [header = ""] = String((await this.store.object(id))?.content).split("\n\n");
      const parents = [...header.matchAll(/^parent (\w+)$/gm)].map(([, parent = ""]) => this.store.has(parent));
      if ((await Promise.all(parents)).includes(false)) shallowCommits.push(id);
    }
    return shallowCommits;
  }

  private async copy(commit: string): Promise<CommitSummary> {
    const range = [`--max-count=${MAX_COMMITS}`, "--topo-order", commit, `^${this.baseCommit}`];
    const recent = commit === this.baseCommit ? new Map<string, CommitLinks>() : await this.describe(range);
    const parents = [...recent.values()].flatMap((entry) => entry.parents);
    const edge = [this.baseCommit, commit, ...parents].filter((id) => !recent.has(id));
    const commits = new Map(recent);
    for (const id of new Set(edge)) commits.set(id, { tree: await this.source.treeOf(id), parents: [] });

    const wanted = new Set<string>();
    for (const [id, { tree }] of commits) {
      if (this.copied.has(id)) continue;
      const entries = (await this.source.listTree(tree)).filter(({ type }) => type !== "commit");
      for (const object of [id, tree, ...entries.map((entry) => entry.id)]) {
        if (!this.objects.has(object)) wanted.add(object);
      }
    }
    if (wanted.size > 0) await this.store.text(["index-pack", "--stdin"], { input: await this.pack([...wanted]) });
    for (const object of wanted) this.objects.add(object);
    for (const id of commits.keys()) this.copied.add(id);

    for (const [id, { parents }] of commits) if (parents.length === 0) this.copiedWithoutParents.add(id);
    const tree = await this.source.treeOf(commit);
    const summary = { tree, size: (await this.source.listTree(tree)).length };
    this.summaries.set(commit, summary);
    return summary;
  }

  /** A partial clone in a terminal may lack a few large files, with its remote out of reach. The run goes on without. */
  private async pack(ids: string[]): Promise<Buffer> {
    const input = `${ids.join("\n")}\n`;
    try {
      // In a partial clone, git first fetches what it lacks.
      const options = { input, isTransfer: !this.source.origin };
      return await this.source.bytes(["pack-objects", "--quiet", "--stdout", "--window=0"], options);
    } catch (error) {
      if (this.source.origin) throw error;
      const missing = (await this.source.text(["cat-file", "--batch-check"], { input })).match(/^\w+(?= missing$)/gm);
      if (!missing || missing.length > MAX_MISSING) throw error;
      for (const id of missing) this.missing.add(id);
      return this.pack(ids.filter((id) => !this.missing.has(id)));
    }
  }

  /** The files of a commit whose contents the clone lacks. */
  async missingFiles(commit: string): Promise<string[]> {
    const entries = this.missing.size > 0 ? await this.source.listTree(commit) : [];
    return entries.filter(({ id }) => this.missing.has(id)).map(({ path }) => path);
  }

  private async describe(revisions: string[]): Promise<Map<string, CommitLinks>> {
    const output = await this.source.text(["rev-list", "--format=%H %T %P", ...revisions, "--"]);
    const lines = output.split("\n").filter((line) => line !== "" && !line.startsWith("commit "));
    return new Map(
      lines.map((line) => {
        const [id = "", tree = "", ...parents] = line.trim().split(" ");
        return [id, { tree, parents }];
      }),
    );
  }
}

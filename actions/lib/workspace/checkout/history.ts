import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import type { Config } from "../../config/schema.js";
import { download, reasonOf } from "../../git/download.js";
import { Git } from "../../git/git.js";
import { LargeFiles } from "../../git/large-files.js";
import type { Origin, Remote } from "../../git/remote.js";
import type { Log } from "../../report/log.js";
import { LargeContents } from "./large-contents.js";
import { createStore, NO_USER_SETTINGS, type SourceRepository } from "./repository.js";
import { Submodules } from "./submodules.js";

const MAX_COMMITS = 100;
/** The past comes in steps, so that a large repository has its latest commits when the time is up. */
const DEPTHS = [250, 2500, Infinity];
const PAST_MS = 30_000;
/** A step takes several times as long as the one before, so none starts later than this. */
const LAST_STEP_MS = 10_000;
const MOST_MISSING = 20;
const SILENT_MS = 2000;

interface Surroundings {
  config: Config;
  log: Log;
  signal: AbortSignal;
}

interface CommitFacts {
  tree: string;
  parents: string[];
}

interface CommitView {
  tree: string;
  /** How many files and folders it has. */
  size: number;
}

/** What lies behind the commits, as a git directory records it. */
export interface Past {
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

/** The objects that agents may see: the commits that they are given, the base's past, and nothing else of Harness's. */
export class GitHistory {
  readonly submodules: Submodules;
  readonly largeContents: LargeContents;
  private readonly source: Git;
  private readonly baseCommit: string;
  private readonly objects = new Set<string>();
  private readonly missing = new Set<string>();
  private readonly copied = new Set<string>();
  /** The commits that were copied without their parents. */
  private readonly edges = new Set<string>();
  private readonly views = new Map<string, CommitView>();
  private readonly told = new Set<string>();
  private readonly inTurn = pLimit(1);
  private tags: Promise<string> | undefined;

  private constructor(
    readonly repository: SourceRepository,
    private readonly store: Git,
    private readonly surroundings: Surroundings,
  ) {
    const { config, log, signal } = surroundings;
    this.source = repository.git;
    this.baseCommit = repository.baseCommit;
    this.submodules = new Submodules(repository, config.git.submodules, log, signal);
    this.largeContents = new LargeContents(join(store.dir, "contents"), config.git.lfs_max_mb, log, signal);
  }

  static async create(git: Git, baseCommit: string, dir: string, surroundings: Surroundings): Promise<GitHistory> {
    const paths = await git.text(["rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "objects"]);
    const [commonDir = git.dir, objectsDir] = paths.split("\n");
    const [store, origin] = await Promise.all([
      createStore(dir, baseCommit),
      git.origin ?? originOfCheckout(git, commonDir, surroundings.config.git.remote),
    ]);
    const plainGit = new Git(dir, { ...NO_USER_SETTINGS, GIT_OBJECT_DIRECTORY: objectsDir });
    const repository = { git, plainGit, storeDir: dir, baseCommit, origin, largeFiles: new LargeFiles(git) };
    return new GitHistory(repository, store, surroundings);
  }

  /** Makes a commit readable in the store. */
  async add(commit: string): Promise<CommitView> {
    return this.views.get(commit) ?? this.inTurn(async () => this.views.get(commit) ?? this.copy(commit));
  }

  /** The first call fetches the base's past, which a job that runs no command never needs. */
  async past(): Promise<Past> {
    const tags = await (this.tags ??= this.fetchPast());
    return { shallow: await this.cuts(), tags };
  }

  /** Every checkout of a job lacks the same things, and the log says so once. */
  warn(text: string): void {
    if (!this.told.has(text)) this.surroundings.log.warn(text);
    this.told.add(text);
  }

  private async fetchPast(): Promise<string> {
    const { config, log } = this.surroundings;
    await this.add(this.baseCommit);
    // These tell the other side that the base's own files need not be sent.
    await writeFile(join(this.store.dir, "shallow"), `${this.baseCommit}\n`);
    await writeFile(join(this.store.dir, "refs", "base"), `${this.baseCommit}\n`);

    // A partial clone cannot hand on what it lacks, so the remote is next. It gets a second try, as networks fail.
    const own = this.source.origin ? [] : [{ url: this.source.dir, token: null }];
    const { remote } = this.repository.origin;
    const started = Date.now();
    const notice = setTimeout(() => log.info("Fetching the repository's history"), SILENT_MS);
    let problem: string | null = null;
    try {
      for (const place of [...own, ...(remote ? [remote, remote] : [])]) {
        problem = await this.deepen(place, started);
        if (problem === null || Date.now() - started > LAST_STEP_MS) break;
      }
    } finally {
      clearTimeout(notice);
    }
    if ((await this.cuts()).length > 0) {
      const why = problem ?? `git.history_depth is ${config.git.history_depth}, or the clone is shallow`;
      log.info(`Commands see only the latest commits and their tags: ${why}.`);
    }
    return (await this.store.bytes(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])).toString();
  }

  /** Git brings along the tags of the commits that it fetches, and no others. Gives the reason if it stops early. */
  private async deepen(from: Remote, started: number): Promise<string | null> {
    const { config, signal } = this.surroundings;
    const withUserSettings = new Git(this.store.dir);
    for (const depth of new Set(DEPTHS.map((step) => Math.min(step, config.git.history_depth)))) {
      const spent = Date.now() - started;
      if (spent > LAST_STEP_MS) return "the rest would take too long to fetch";
      const options = { signal, timeoutMs: PAST_MS - spent };
      const result = await download(
        withUserSettings,
        from,
        [`--depth=${depth}`],
        [`${this.baseCommit}:refs/base`],
        options,
      );
      if (result.code !== 0) return reasonOf(result);
      if ((await this.cuts()).length === 0) break;
    }
    return null;
  }

  private async cuts(): Promise<string[]> {
    const fetched = await readFile(join(this.store.dir, "shallow"), "utf8").catch(() => "");
    const cuts: string[] = [];
    for (const id of new Set([...this.edges, ...fetched.split("\n").filter(Boolean)])) {
      const [header = ""] = String((await this.store.object(id))?.content).split("\n\n");
      const parents = [...header.matchAll(/^parent (\w+)$/gm)].map(([, parent = ""]) => this.store.has(parent));
      if ((await Promise.all(parents)).includes(false)) cuts.push(id);
    }
    return cuts;
  }

  private async copy(commit: string): Promise<CommitView> {
    const range = [`--max-count=${MAX_COMMITS}`, "--topo-order", commit, `^${this.baseCommit}`];
    const recent = commit === this.baseCommit ? new Map<string, CommitFacts>() : await this.describe(range);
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

    for (const [id, { parents }] of commits) if (parents.length === 0) this.edges.add(id);
    const tree = await this.source.treeOf(commit);
    const view = { tree, size: (await this.source.listTree(tree)).length };
    this.views.set(commit, view);
    return view;
  }

  /** A partial clone in a terminal may lack a few large files, with its remote out of reach. The run goes on without. */
  private async pack(ids: string[]): Promise<Buffer> {
    const input = `${ids.join("\n")}\n`;
    try {
      return await this.source.bytes(["pack-objects", "--quiet", "--stdout", "--window=0"], { input });
    } catch (error) {
      if (this.source.origin) throw error;
      const missing = (await this.source.text(["cat-file", "--batch-check"], { input })).match(/^\w+(?= missing$)/gm);
      if (!missing || missing.length > MOST_MISSING) throw error;
      for (const id of missing) this.missing.add(id);
      return this.pack(ids.filter((id) => !this.missing.has(id)));
    }
  }

  /** The files of a commit whose contents the clone lacks. */
  async missingFiles(commit: string): Promise<string[]> {
    const entries = this.missing.size > 0 ? await this.source.listTree(commit) : [];
    return entries.filter(({ id }) => this.missing.has(id)).map(({ path }) => path);
  }

  private async describe(revisions: string[]): Promise<Map<string, CommitFacts>> {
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

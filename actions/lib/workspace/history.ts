import { join } from "node:path";
import pLimit from "p-limit";
import { Git, type TreeEntry } from "../git/git.js";
import { LargeFiles } from "../git/large-files.js";

const MAX_COMMITS = 100;
const NO_USER_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

interface CommitFacts {
  tree: string;
  parents: string[];
}

export interface CommitView {
  tree: string;
  /** The commits at which its history ends. */
  shallow: string[];
  /** How many files and folders it has. */
  size: number;
}

/** The objects that agents may see: the commits that they are given, back to the base, and nothing else of Harness's. */
export class History {
  readonly largeFiles: LargeFiles;
  private readonly objects = new Set<string>();
  private readonly copied = new Set<string>();
  private readonly views = new Map<string, CommitView>();
  private readonly inTurn = pLimit(1);

  private constructor(
    private readonly source: Git,
    private readonly baseCommit: string,
    private readonly store: Git,
    /** Harness's objects without its settings, whose filters, sparse patterns and ignore rules are not the work's. */
    readonly plainGit: Git,
  ) {
    this.largeFiles = new LargeFiles(source);
  }

  static async create(source: Git, baseCommit: string, dir: string): Promise<History> {
    const facts = await source.text([
      "rev-parse",
      "--show-object-format",
      "--path-format=absolute",
      "--git-path",
      "objects",
    ]);
    const [format, objectsDir] = facts.split("\n");
    const env = { PATH: process.env.PATH, ...NO_USER_SETTINGS };
    const store = new Git(dir, env);
    await store.text(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], {
      cwd: join(dir, ".."),
    });
    return new History(source, baseCommit, store, new Git(dir, { ...env, GIT_OBJECT_DIRECTORY: objectsDir }));
  }

  get objectsDir(): string {
    return join(this.store.dir, "objects");
  }

  /** Makes a commit readable in `objectsDir`. */
  async add(commit: string): Promise<CommitView> {
    return this.views.get(commit) ?? this.inTurn(async () => this.views.get(commit) ?? this.copy(commit));
  }

  list(tree: string): Promise<readonly TreeEntry[]> {
    return this.source.listTree(tree);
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
      const entries = (await this.list(tree)).filter(({ type }) => type !== "commit");
      for (const object of [id, tree, ...entries.map((entry) => entry.id)]) {
        if (!this.objects.has(object)) wanted.add(object);
      }
    }
    if (wanted.size > 0) {
      const input = `${[...wanted].join("\n")}\n`;
      const pack = await this.source.bytes(["pack-objects", "--quiet", "--stdout", "--window=0"], { input });
      await this.store.text(["index-pack", "--stdin"], { input: pack });
    }
    for (const object of wanted) this.objects.add(object);
    for (const id of commits.keys()) this.copied.add(id);

    const shallow = [...commits].filter(([, { parents }]) => parents.length === 0).map(([id]) => id);
    const tree = await this.source.treeOf(commit);
    const view = { tree, shallow, size: (await this.list(tree)).length };
    this.views.set(commit, view);
    return view;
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

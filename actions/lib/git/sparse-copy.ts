import pLimit from "p-limit";
import type { Git } from "./git.js";
import type { RemoteBranches, Scratch } from "./remote-branches.js";

/** Past this, the round trips cost more than fetching everything would. */
const MOST_FETCHES = 12;
/** The entries of a folder up to this size are fetched together, since a reader of one tends to read the others. */
const MOST_SIBLINGS = 1000;

const isWithin = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`);

class NeedsFullFetch extends Error {}

/**
 * The tip of a remote's branch, fetched one folder level at a time as paths are asked for, so that what is never read
 * costs nothing. GitHub supports no filter between one level and everything. The repository must not be used for
 * anything else: a later fetch into it would tell the server that it has the whole commit.
 */
export class SparseCopy {
  readonly git: Git;
  private readonly branches: RemoteBranches;
  private readonly listings = new Map<string, Map<string, string>>();
  private readonly oneAtATime = pLimit(1);
  private hasFolders = false;
  private fetches = 0;

  constructor(
    { git, branches }: Scratch,
    /** The only folders that can be read whole. They come in one fetch. */
    private readonly folders: string[],
  ) {
    this.git = git;
    this.branches = branches;
  }

  tip(branch: string): Promise<string | null> {
    return this.branches.tipWithoutFiles(branch);
  }

  /**
   * Makes `path` readable in `git`: a file, a folder's listing, or with `deep` its contents. False when the caller has
   * to fetch the whole branch instead.
   */
  tryFetch(commit: string, path: string, { deep = false } = {}): Promise<boolean> {
    return this.oneAtATime(async () => {
      const isInFolders = this.folders.some((folder) => isWithin(path, folder));
      try {
        if (isInFolders) await this.fetchFolders(commit);
        else if (!deep) await this.walk(commit, path);
        return isInFolders || !deep;
      } catch (error) {
        if (error instanceof NeedsFullFetch) return false;
        throw error;
      }
    });
  }

  private async fetchFolders(commit: string): Promise<void> {
    if (this.hasFolders) return;
    const ids: string[] = [];
    for (const folder of this.folders) {
      const names = folder.split("/");
      const parent = await this.walk(commit, names.slice(0, -1).join("/"));
      const id = parent && (await this.entriesOf(parent)).get(names.at(-1) ?? "");
      if (id) ids.push(id);
    }
    if (ids.length > 0) await this.fetch(ids, { deep: true });
    this.hasFolders = true;
  }

  /** Fetches each level down to `path`, and returns the id of the object there, or null when there is none. */
  private async walk(commit: string, path: string): Promise<string | null> {
    let id = /^tree (\w+)/.exec((await this.git.object(commit))?.content.toString() ?? "")?.[1];
    if (id === undefined) throw new NeedsFullFetch();
    await this.fetchMissing(id, [id]);
    for (const name of path.split("/").filter(Boolean)) {
      const entries = await this.entriesOf(id);
      id = entries.get(name);
      if (id === undefined) return null;
      await this.fetchMissing(id, entries.size <= MOST_SIBLINGS ? [...entries.values()] : [id]);
    }
    return id;
  }

  /**
   * A folder's entries, as ids by name; empty for a file. Submodules are left out, because their commits cannot be
   * fetched here.
   */
  private async entriesOf(id: string): Promise<Map<string, string>> {
    const known = this.listings.get(id);
    if (known) return known;
    const isFolder = (await this.git.object(id))?.type === "tree";
    const listing = isFolder ? await this.git.text(["ls-tree", "-z", id]) : "";
    const found = [...listing.matchAll(/\d+ (\w+) (\w+)\t([^\0]+)\0/g)].filter(([, type]) => type !== "commit");
    const entries = new Map(found.map(([, , entry = "", name = ""]) => [name, entry]));
    this.listings.set(id, entries);
    return entries;
  }

  private async fetchMissing(id: string, batch: string[]): Promise<void> {
    if (!this.listings.has(id) && (await this.git.resolve(`${id}^{object}`)) === null) await this.fetch(batch);
  }

  private async fetch(ids: string[], { deep = false } = {}): Promise<void> {
    if (++this.fetches > MOST_FETCHES || !(await this.branches.fetchObjects(ids, { deep }))) throw new NeedsFullFetch();
  }
}

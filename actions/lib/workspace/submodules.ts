import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { Git } from "../git/git.js";
import { LargeFiles } from "../git/large-files.js";
import { declaredIn, SubmoduleOrigin, type Declared } from "../git/submodule-origin.js";
import type { Log } from "../report/log.js";
import { createStore, type Repository } from "./repository.js";

const FETCHES_AT_ONCE = 8;

/** `path` is from the outermost repository's root. */
export type Submodule = { path: string } & ({ repository: Repository; commit: string } | { problem: string });

/** Fetches a job's submodules, each once. Their addresses come from the base, so no work can choose a server. */
export class Submodules {
  private readonly declarations = new Map<string, Promise<Declared[]>>();
  private readonly fetched = new Map<string, Promise<Repository | string>>();
  private readonly inTurn = pLimit(FETCHES_AT_ONCE);

  constructor(
    private readonly top: Repository,
    private readonly areWanted: boolean,
    private readonly log: Log,
    private readonly signal: AbortSignal,
  ) {}

  /** Nested ones too, each after the one that holds it. */
  at(commit: string): Promise<Submodule[]> {
    return this.within("", this.top, commit, this.top);
  }

  /** `parent` is the same repository as the base has it. */
  private async within(prefix: string, { git }: Repository, commit: string, parent: Repository): Promise<Submodule[]> {
    const links = (await git.listTree(commit)).filter(({ type }) => type === "commit");
    if (links.length === 0) return [];
    const { baseCommit } = parent;
    const baseLinks = await parent.git.listTree(baseCommit);
    const declaring = this.declarations.get(baseCommit) ?? declaredIn(parent.git, baseCommit);
    this.declarations.set(baseCommit, declaring);
    const declarations = await declaring;

    const lists = links.map(async (link): Promise<Submodule[]> => {
      const path = prefix + link.path;
      const declared = declarations.find((each) => each.path === link.path);
      if (!this.areWanted) return [{ path, problem: "git.submodules is false" }];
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

  /** A string says why the commit could not be had. */
  private fetch(path: string, declared: Declared, parent: Repository, commit: string): Promise<Repository | string> {
    const { top } = this;
    const start = async () => {
      this.log.info(`Fetching the submodule ${path}`);
      const origin = await SubmoduleOrigin.of(top.git, declared, parent.origin, top.origin.remote);
      await mkdir(join(top.storeDir, "modules"), { recursive: true });
      const plainGit = await createStore(await mkdtemp(join(top.storeDir, "modules", "module-")), commit);
      const git = new Git(plainGit.dir);
      const repository = {
        git,
        plainGit,
        storeDir: git.dir,
        origin,
        largeFiles: new LargeFiles(git),
        baseCommit: commit,
      };
      return (await origin.fetch(git, commit, this.signal)) ?? repository;
    };
    const key = `${commit} ${path}`;
    const fetching = this.fetched.get(key) ?? this.inTurn(start);
    this.fetched.set(key, fetching);
    return fetching;
  }
}

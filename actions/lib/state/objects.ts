import type { Branches } from "../git/branches.js";
import type { Git } from "../git/git.js";
import type { SparseCopy } from "../git/sparse-copy.js";
import { STATE_BRANCH } from "../run/names.js";

export { readFolder } from "./files.js";

/**
 * Chooses the repository that the state branch's files are read from: a sparse copy for as long as that is enough, and
 * otherwise the job's own.
 */
export class StateObjects {
  private sparse: { copy: SparseCopy; commit: string } | null = null;

  constructor(
    private readonly git: Git,
    private readonly branches: Branches,
  ) {}

  /** Reads from `copy` until something is written or the branch moves. Returns the branch's tip. */
  async useSparseCopy(copy: SparseCopy): Promise<string | null> {
    const commit = await copy.tip(STATE_BRANCH);
    this.sparse = commit === null ? null : { copy, commit };
    return commit;
  }

  async tip(): Promise<string | null> {
    const sparseTip = this.sparse?.commit;
    if (sparseTip && (await this.branches.peek(STATE_BRANCH)) === sparseTip) return sparseTip;
    return this.fetchAll();
  }

  /**
   * A repository in which `path` can be read. For a folder that means its listing, or with `deep` all of its contents.
   */
  async gitFor(path: string, { deep = false } = {}): Promise<Git> {
    const { sparse } = this;
    return sparse && (await sparse.copy.tryFetch(sparse.commit, path, { deep })) ? sparse.copy.git : this.fullGit();
  }

  async fullGit(): Promise<Git> {
    if (this.sparse) await this.fetchAll();
    return this.git;
  }

  private async fetchAll(): Promise<string | null> {
    const tip = await this.branches.follow(STATE_BRANCH);
    // Views of the sparse copy's commit may still be in use.
    if (this.sparse) await this.branches.need(this.sparse.commit);
    this.sparse = null;
    return tip;
  }
}

import { STATE_BRANCH } from "../run/names.js";

export interface BranchMove {
  branch: string;
  /** The tip that the branch must have, or null when it must not exist. Left out, any tip is replaced. */
  from?: string | null;
  /** Null deletes the branch. */
  to: string | null;
}

/**
 * `lost`: someone else moved a branch first. `locked`: a branch could not be written, most likely as someone else was
 * moving it. `unknown`: no answer came, so it may or may not have happened.
 */
export type MoveResult = { outcome: "moved" } | { outcome: "lost" | "locked" | "unknown"; detail: string };

/** Reads and moves branches, either on a remote or in the user's own repository. */
export interface Branches {
  /** A branch's tip, without fetching it. */
  peek(branch: string): Promise<string | null>;
  /** The branches whose names start with `prefix`, without fetching them. */
  list(prefix: string): Promise<{ branch: string; tip: string }[]>;
  /** A branch's tip, fetched so that its files can be read. */
  tip(branch: string): Promise<string | null>;
  /** A branch's tip and every commit made since the first call. A remote's come with folders but without files. */
  follow(branch: string): Promise<string | null>;
  /** Fetches up to this many older commits of a followed branch. */
  deepen(branch: string, commits: number): Promise<void>;
  /** Makes sure that a commit's files can be read; with `since`, also the commits between the two. */
  need(commit: string, since?: string): Promise<void>;
  /** Moves all of the branches or none. Throws a Failure when the repository forbids the move. */
  move(moves: BranchMove[]): Promise<MoveResult>;
}

/** The commits that the moves put on branches other than the state's. */
export function workIn(moves: BranchMove[]): string[] {
  return moves.flatMap(({ branch, to }) => (to === null || branch === STATE_BRANCH ? [] : [to]));
}

/** Reads lines of a commit, a tab and a ref, as `ls-remote` prints them. */
export function branchesIn(listing: string, prefix: string): { branch: string; tip: string }[] {
  return [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)]
    .map(([, tip = "", branch = ""]) => ({ branch, tip }))
    .filter(({ branch }) => branch.startsWith(prefix));
}

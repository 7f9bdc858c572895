import { mkdir } from "node:fs/promises";
import { Git } from "../../git/git.js";
import type { LargeFiles } from "../../git/large-files.js";
import type { Origin } from "../../git/remote.js";

const SHA256_LENGTH = 64;

export const NO_USER_SETTINGS = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** A source of checkouts: the job's repository, or one of its submodules. */
export interface SourceRepository {
  git: Git;
  /**
   * The same objects without the user's git settings, whose filters, sparse patterns and ignore rules must not apply.
   */
  plainGit: Git;
  /** The git directory of the objects that commands may see. */
  storeDir: string;
  /** The commit that says where submodules and Git LFS objects come from. */
  baseCommit: string;
  origin: Origin;
  largeFiles: LargeFiles;
}

export const objectFormatOf = (id: string) => (id.length === SHA256_LENGTH ? "sha256" : "sha1");

/** An empty repository that can hold `commit`. */
export async function createStore(dir: string, commit: string): Promise<Git> {
  await mkdir(dir, { recursive: true });
  const store = new Git(dir, NO_USER_SETTINGS);
  await store.text(["init", "--quiet", "--bare", "--template=", `--object-format=${objectFormatOf(commit)}`]);
  return store;
}

import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../base/failure.js";
import { GitError, type Git } from "./git.js";
import { SSH_SIGNING_ENV } from "./signing.js";

const USAGE_ERROR = 129;

export const AUTHOR = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" };

/** Who makes a commit, and the file of the SSH key that signs it, if one does. */
interface Committer {
  name: string;
  email: string;
  keyFile?: string;
}

/** The same arguments give the same commit, so a repeated step makes nothing new. */
export function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  date: Date,
  { name, email, keyFile }: Committer = AUTHOR,
): Promise<string> {
  const env: NodeJS.ProcessEnv = keyFile ? { ...SSH_SIGNING_ENV } : {};
  for (const who of ["AUTHOR", "COMMITTER"]) {
    env[`GIT_${who}_NAME`] = name;
    env[`GIT_${who}_EMAIL`] = email;
    env[`GIT_${who}_DATE`] = `${Math.floor(date.getTime() / 1000)} +0000`;
  }
  const signing = keyFile ? `--gpg-sign=${keyFile}` : "--no-gpg-sign";
  const args = ["commit-tree", signing, tree, ...parents.flatMap((parent) => ["-p", parent])];
  return git.text(args, { input: `${message.replaceAll("\0", "").trimEnd()}\n`, env });
}

export interface PastCommit {
  subject: string;
  author: string;
}

/** Newest first, from `commit` back. */
export async function recentCommits(git: Git, commit: string, count: number): Promise<PastCommit[]> {
  const args = ["rev-list", "--no-commit-header", "--format=%an%x00%s", `--max-count=${count}`, commit, "--"];
  return (await git.text(args)).split("\n").map((line) => {
    const [author = "", subject = ""] = line.split("\0");
    return { author, subject };
  });
}

export interface Change {
  path: string;
  kind: "added" | "edited" | "deleted";
  /** The mode and the object on the new side; zeros when deleted. */
  mode: string;
  object: string;
}

/** A rename is a deletion and an addition, so that each of its paths is judged. */
export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  const trees = await Promise.all([git.treeOf(from), git.treeOf(to)]);
  if (trees[0] === trees[1]) return [];
  const output = await git.describe(["diff-tree", "-r", "-z", "--no-renames"], trees);
  return [...output.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(
    ([, mode = "", object = "", status, path = ""]) => ({
      path,
      kind: status === "A" ? "added" : status === "D" ? "deleted" : "edited",
      mode,
      object,
    }),
  );
}

/** The tree of `treeish` with some changes laid over it. */
export async function applyChanges(git: Git, treeish: string, changes: Change[]): Promise<string> {
  const env = { GIT_INDEX_FILE: join(tmpdir(), `harness-index-${randomUUID()}`) };
  const input = changes.map(({ mode, object, path }) => `${mode} ${object}\t${path}\0`).join("");
  try {
    await git.text(["read-tree", treeish], { env });
    await git.text(["update-index", "-z", "--index-info"], { env, input });
    return await git.text(["write-tree", "--missing-ok"], { env });
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

export function diffText(git: Git, from: string, to: string): Promise<string> {
  return git.text(["diff-tree", "-p", "--find-renames", "--no-ext-diff", "--no-textconv", from, to]);
}

/**
 * Merges two commits over the `base` that the caller names. The three trees are put in temporary commits, so no history
 * is needed and a shallow clone is enough. A conflicted file holds git's markers.
 */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string) {
  const temporary = (commit: string, parents: string[]) =>
    commitTree(git, `${commit}^{tree}`, parents, commit, new Date());
  const root = await temporary(base, []);
  const sides = await Promise.all([temporary(ours, [root]), temporary(theirs, [root])]);
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ...sides];
  const result = await git.attempt(args);
  const [tree, ...conflicts] = result.stdout.toString().split("\0").filter(Boolean);
  if (result.code === USAGE_ERROR) throw new Failure("setting", "Merging work needs git 2.38 or later. Upgrade git.");
  if (tree === undefined) throw new GitError(args, result);
  return { tree, clean: result.code === 0, conflicts };
}

/** The changes from `from` to `to`, made on `onto` as one commit. Null if they conflict with it. */
export async function replay(git: Git, from: string, to: string, onto: string): Promise<string | null> {
  const isSame = (await git.treeOf(from)) === (await git.treeOf(onto));
  const { tree, clean } = isSame ? { tree: `${to}^{tree}`, clean: true } : await mergeTrees(git, from, onto, to);
  return clean ? commitTree(git, tree, [onto], "Earlier work, on the files as they now are", new Date()) : null;
}

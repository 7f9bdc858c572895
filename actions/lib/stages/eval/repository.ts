import { isUtf8 } from "node:buffer";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { changesBetween, commitTree, type Change } from "../../git/commits.js";
import { Git } from "../../git/git.js";

const START = new Date("2020-01-01T00:00:00Z");

export async function newRepository(dir: string): Promise<Git> {
  await mkdir(dir, { recursive: true });
  const git = new Git(join(dir, ".git"));
  const args = ["init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"];
  await git.text(args, { cwd: dir });
  return git;
}

/** With no parents this is a task's base, which so tells nothing of what came before or after it. */
export function commitOf(git: Git, tree: string, parents: string[] = []): Promise<string> {
  return commitTree(git, tree, parents, "Start", START);
}

/** A repository in `dir` that holds the base as `main`, and no other object of the source's. */
export async function copyBase(source: Git, base: string, dir: string): Promise<void> {
  const git = await newRepository(dir);
  const pack = await source.bytes(["pack-objects", "--quiet", "--revs", "--stdout"], { input: `${base}\n` });
  await git.text(["index-pack", "--stdin"], { input: pack });
  await git.text(["update-ref", "refs/heads/main", base]);
}

/** JSON cannot carry text in another encoding than UTF-8, so such a change is written in git's binary form. */
export async function patchBetween(git: Git, from: string, to: string): Promise<string> {
  const args = ["diff-tree", "-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", from, to];
  const patch = await git.bytes(args);
  if (isUtf8(patch)) return patch.toString();

  // These attributes outrank the repository's own.
  const info = join(git.dir, "info");
  await mkdir(info, { recursive: true });
  await writeFile(join(info, "attributes"), "* -diff\n");
  const binary = await git.bytes(args);
  await rm(join(info, "attributes"));
  return binary.toString();
}

/** What a patch does to the base, as whole files. */
export async function changesOfPatch(git: Git, base: string, patch: string): Promise<Change[]> {
  const env = { GIT_INDEX_FILE: join(git.dir, "patch-index") };
  await rm(env.GIT_INDEX_FILE, { force: true });
  await git.text(["read-tree", base], { env });
  await git.text(["apply", "--cached", "--whitespace=nowarn", "-"], { env, input: patch, cwd: join(git.dir, "..") });
  return changesBetween(git, base, await git.text(["write-tree"], { env }));
}

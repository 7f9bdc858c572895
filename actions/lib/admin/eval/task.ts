import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../../base/failure.js";
import { changesBetween, commitTree, type Change } from "../../git/commits.js";
import { Git } from "../../git/git.js";

/** Files to lay over a tree. They are worked out against the task's base, and replace any of the same name. */
export type Overlay = (git: Git, base: string) => Promise<Change[]>;

interface TestCommand {
  command: string;
  /** Text that must be near the end of the output, so that code which exits early with 0 does not pass. */
  expect?: string;
}

/** A change is judged by a command of the task's own, or by the named tests of the repository's CI. */
export type HiddenTests = (TestCommand | { mustPass: string[] }) & {
  /** The files to lay over the commit `work`. */
  files: (git: Git, base: string, work: string) => Promise<Change[]>;
};

/** A repository, an issue, and the tests that judge a change. */
export interface EvalTask {
  /** Safe as a file's name. */
  id: string;
  issue: { title: string; body: string };
  /** Changes whenever anything in the task does. */
  digest: string;
  /** These replace the config's commands. */
  commands: { setup?: string; ci?: string };
  /** Writes the repository's files into `git`, and returns their tree. */
  tree: (git: Git) => Promise<string>;
  /** Null when only a harness elsewhere can score the task. */
  hidden: HiddenTests | null;
  fix: Overlay | null;
}

export const TASK_ID = /^\w[\w.-]{0,99}$/;
export const TASK_ID_RULE = "may hold up to 100 letters, digits, dots, dashes and underscores";

export function jsonDigest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Failure("config", `${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}

const START = new Date("2020-01-01T00:00:00Z");

export async function newRepository(dir: string): Promise<Git> {
  await mkdir(dir, { recursive: true });
  const git = new Git(join(dir, ".git"));
  const args = ["init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"];
  await git.text(args, { cwd: dir });
  return git;
}

/** Commits with a fixed message and date. A task's base has no parents, so it reveals no history to an agent. */
export function anonymousCommit(git: Git, tree: string, parents: string[] = []): Promise<string> {
  return commitTree(git, tree, parents, "Start", START);
}

/** Copies commits or trees, with all that they lead to. */
export async function copyObjects(source: Git, target: Git, ids: string[]): Promise<void> {
  const pack = await source.bytes(["pack-objects", "--quiet", "--revs", "--stdout"], { input: `${ids.join("\n")}\n` });
  await target.text(["index-pack", "--stdin"], { input: pack });
}

/** Makes a repository in `dir` that holds the base as `main`, and no other object from `source`. */
export async function copyBase(source: Git, base: string, dir: string): Promise<void> {
  const git = await newRepository(dir);
  await copyObjects(source, git, [base]);
  await git.text(["update-ref", "refs/heads/main", base]);
}

/** JSON can only hold UTF-8, so a change to text in another encoding is written as a binary patch. */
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
  if (patch === "") return [];
  const env = { GIT_INDEX_FILE: join(git.dir, "patch-index") };
  await rm(env.GIT_INDEX_FILE, { force: true });
  await git.text(["read-tree", base], { env });
  await git.text(["apply", "--cached", "--whitespace=nowarn", "-"], { env, input: patch, cwd: join(git.dir, "..") });
  return changesBetween(git, base, await git.text(["write-tree"], { env }));
}

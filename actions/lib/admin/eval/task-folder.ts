import { existsSync } from "node:fs";
import { lstat, readdir, readFile, readlink } from "node:fs/promises";
import { devNull } from "node:os";
import { basename, join, posix, relative, sep } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { someOf } from "../../base/text.js";
import { applyChanges, changesBetween } from "../../git/commits.js";
import type { Git, GitOptions } from "../../git/git.js";
import { readLocalIssue } from "../../trackers/local/issues.js";
import { isNeverCommitted } from "../../workspace/path-kinds.js";
import { jsonDigest, readText, TASK_ID, TASK_ID_RULE, type EvalTask, type Overlay } from "./task.js";

type Warn = (text: string) => void;

const MANIFEST = "task.yml";

const manifestSchema = z.strictObject({
  test: z.string().trim().min(1),
  expect: z.string().min(1).optional(),
  setup: z.string().optional(),
  ci: z.string().optional(),
});

/** Paths from the folder. Those of a repository inside it are listed like any others. */
async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() || entry.isSymbolicLink())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !path.split(sep).includes(".git"))
    .sort();
}

/** Leaves out the user's git config, whose ignore rules and line endings would make a task differ between machines. */
function inFolder(git: Git, folder: string, paths: string[]): GitOptions {
  const index = join(git.dir, "folder-index");
  const env = { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return {
    env,
    cwd: folder,
    settings: [`core.excludesFile=${devNull}`],
    input: paths.map((path) => `./${path}\0`).join(""),
  };
}

async function treeOfFiles(git: Git, folder: string, paths: string[]): Promise<string> {
  const options = inFolder(git, folder, paths);
  await git.text(["read-tree", "--empty"], options);
  await git.text(["update-index", "--add", "-z", "--stdin"], options);
  return git.text(["write-tree"], options);
}

/** An ignored file may be a secret or a build's output, so it counts only if the git repository around it tracks it. */
async function repositoryTree(git: Git, folder: string, warn: Warn): Promise<string> {
  const paths = await filesIn(folder);
  const { stdout } = await git.attempt(["check-ignore", "--no-index", "-z", "--stdin"], inFolder(git, folder, paths));
  const ignored = new Set(
    stdout
      .toString()
      .split("\0")
      .slice(0, -1)
      .map((path) => posix.normalize(path)),
  );
  const tracked = await git.attempt(["ls-files", "-z"], { cwd: folder, env: { GIT_DIR: undefined } });
  for (const path of tracked.stdout.toString().split("\0")) ignored.delete(path);
  const unexpected = [...ignored].filter((path) => !isNeverCommitted(path));
  if (unexpected.length > 0)
    warn(
      `Left out of ${folder}, as ignored: ${someOf(unexpected)}. To keep a file, track it with \`git add --force\`.`,
    );

  const tree = await treeOfFiles(
    git,
    folder,
    paths.filter((path) => !ignored.has(path)),
  );
  // npm leaves every `.gitignore` out of a package, so a task may spell it without the dot.
  const object = await git.resolve(`${tree}:gitignore`);
  if (object === null) return tree;
  return applyChanges(git, tree, [
    { path: "gitignore", kind: "deleted", mode: "0", object },
    { path: ".gitignore", kind: "added", mode: "100644", object },
  ]);
}

function overlayOf(folder: string): Overlay {
  return async (git) => {
    const empty = await git.text(["mktree"]);
    return changesBetween(git, empty, await treeOfFiles(git, folder, await filesIn(folder)));
  };
}

/** Hashes only what git stores: a link's target, or a file's bytes and executable bit. */
async function digestOfFile(path: string): Promise<string> {
  const stats = await lstat(path);
  return jsonDigest(stats.isFile() ? [stats.mode & 0o100, await readFile(path, "base64")] : await readlink(path));
}

export async function digestOfFolder(folder: string): Promise<string> {
  const files = [];
  for (const path of await filesIn(folder)) files.push([path, await digestOfFile(join(folder, path))]);
  return jsonDigest(files);
}

async function readManifest(path: string): Promise<z.infer<typeof manifestSchema>> {
  const text = await readText(path);
  try {
    return manifestSchema.parse(parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Failure(
      "config",
      `${path} does not load. It holds \`test\`, and may hold \`expect\`, \`setup\` and \`ci\`.\n${cause}`,
    );
  }
}

async function readTask(folder: string, warn: Warn): Promise<EvalTask> {
  const id = basename(folder);
  if (!TASK_ID.test(id)) throw new Failure("config", `Rename the task ${folder}: a name ${TASK_ID_RULE}.`);
  const missing = [MANIFEST, "issue.md", "repo/", "hidden/"].filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) throw new Failure("config", `The task ${folder} lacks ${missing.join(" and ")}. Add that.`);

  const { test, expect, ...commands } = await readManifest(join(folder, MANIFEST));
  const { title, body } = await readLocalIssue(join(folder, "issue.md"));
  // With no heading, the title is the file's name.
  if (body === "" && title === "issue")
    throw new Failure("config", `${join(folder, "issue.md")} is empty. Say in it what should change.`);
  const parts = ["repo", "hidden", "fix"].map((name) => join(folder, name));
  const files = await Promise.all(parts.map(async (part) => existsSync(part) && (await digestOfFolder(part))));
  return {
    id,
    issue: { title, body },
    digest: jsonDigest([test, expect, commands, title, body, files]),
    commands,
    tree: (git) => repositoryTree(git, join(folder, "repo"), warn),
    hidden: { files: overlayOf(join(folder, "hidden")), command: test, expect },
    fix: existsSync(join(folder, "fix")) ? overlayOf(join(folder, "fix")) : null,
  };
}

/** The tasks in a folder, in the order of their names, or the one task that the folder is. */
export async function readTaskFolder(folder: string, warn: Warn): Promise<EvalTask[]> {
  const isTask = (path: string) => [MANIFEST, "issue.md", "hidden"].some((name) => existsSync(join(path, name)));
  if (existsSync(join(folder, MANIFEST))) return [await readTask(folder, warn)];
  const names = (await readdir(folder)).sort(new Intl.Collator("en", { numeric: true }).compare);
  const tasks = [];
  for (const path of names.map((name) => join(folder, name)).filter(isTask)) tasks.push(await readTask(path, warn));
  if (tasks.length > 0) return tasks;
  throw new Failure(
    "config",
    `${folder} holds no task. Each is a folder with ${MANIFEST}, issue.md, repo/ and hidden/.`,
  );
}

import { existsSync } from "node:fs";
import { lstat, readdir, readFile, readlink, rm } from "node:fs/promises";
import { devNull } from "node:os";
import { basename, join, relative, sep } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { applyChanges, changesBetween } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { readLocalIssue } from "../../trackers/local/issues.js";
import { jsonDigest, TASK_ID, TASK_ID_RULE, type EvalTask, type Overlay } from "./task.js";

const MANIFEST = "task.yml";

const manifestSchema = z.strictObject({
  test: z.string().min(1),
  expect: z.string().min(1).optional(),
  setup: z.string().optional(),
  ci: z.string().optional(),
});

/** Leaves out the user's git config, whose ignore rules and line endings would make a task differ between machines. */
async function treeOfFolder(git: Git, folder: string, flags: string[]): Promise<string> {
  const index = join(git.dir, "folder-index");
  const env = { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  await rm(index, { force: true });
  await git.text(["add", "--all", ...flags], { env, cwd: folder, settings: [`core.excludesFile=${devNull}`] });
  return git.text(["write-tree"], { env });
}

/** npm leaves every `.gitignore` out of a package, so a task may spell it without the dot. */
async function repositoryTree(git: Git, folder: string): Promise<string> {
  const tree = await treeOfFolder(git, folder, []);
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
    return changesBetween(git, empty, await treeOfFolder(git, folder, ["--force"]));
  };
}

/** Hashes only what git stores: a link's target, or a file's bytes and executable bit. */
async function digestOfFile(path: string): Promise<string> {
  const stats = await lstat(path);
  return jsonDigest(stats.isFile() ? [stats.mode & 0o100, await readFile(path, "base64")] : await readlink(path));
}

export async function digestOfFolder(folder: string): Promise<string> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((entry) => entry.isFile() || entry.isSymbolicLink())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !path.split(sep).includes(".git"));
  const files = [];
  for (const path of paths.sort()) files.push([path, await digestOfFile(join(folder, path))]);
  return jsonDigest(files);
}

async function readManifest(path: string): Promise<z.infer<typeof manifestSchema>> {
  try {
    return manifestSchema.parse(parse(await readFile(path, "utf8")));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Failure(
      "config",
      `${path} does not load. It holds \`test\`, and may hold \`expect\`, \`setup\` and \`ci\`.\n${cause}`,
    );
  }
}

async function readTask(folder: string): Promise<EvalTask> {
  const id = basename(folder);
  if (!TASK_ID.test(id)) throw new Failure("config", `Rename the task ${folder}: a name ${TASK_ID_RULE}.`);
  const missing = [MANIFEST, "issue.md", "repo/", "hidden/"].filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) throw new Failure("config", `The task ${folder} lacks ${missing.join(" and ")}. Add that.`);

  const { test, expect, ...commands } = await readManifest(join(folder, MANIFEST));
  const { title, body } = await readLocalIssue(join(folder, "issue.md"));
  const parts = ["repo", "hidden", "fix"].map((name) => join(folder, name));
  const files = await Promise.all(parts.map(async (part) => existsSync(part) && (await digestOfFolder(part))));
  return {
    id,
    issue: { title, body },
    digest: jsonDigest([test, expect, commands, title, body, files]),
    commands,
    tree: (git) => repositoryTree(git, join(folder, "repo")),
    hidden: { files: overlayOf(join(folder, "hidden")), command: test, expect },
    fix: existsSync(join(folder, "fix")) ? overlayOf(join(folder, "fix")) : null,
  };
}

/** The tasks in a folder, in the order of their names, or the one task that the folder is. */
export async function readTaskFolder(folder: string): Promise<EvalTask[]> {
  const isTask = (path: string) => [MANIFEST, "issue.md", "hidden"].some((name) => existsSync(join(path, name)));
  if (existsSync(join(folder, MANIFEST))) return [await readTask(folder)];
  const names = (await readdir(folder)).sort(new Intl.Collator("en", { numeric: true }).compare);
  const tasks = [];
  for (const path of names.map((name) => join(folder, name)).filter(isTask)) tasks.push(await readTask(path));
  if (tasks.length > 0) return tasks;
  throw new Failure(
    "config",
    `${folder} holds no task. Each is a folder with ${MANIFEST}, issue.md, repo/ and hidden/.`,
  );
}

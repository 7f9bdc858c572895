import { posix } from "node:path";
import { Failure } from "../base/failure.js";
import type { Git } from "./git.js";

const LINK_MODE = "120000";

interface LinkedFiles {
  /** Blob ids, by path from the repository's root. */
  files: Map<string, string>;
  /** The links that lead to nothing in the commit. */
  broken: string[];
}

/** The files under a folder as a checkout shows them: a link stands for the file or the folder that it leads to. */
export async function filesThroughLinks(git: Git, treeish: string, folder = ""): Promise<LinkedFiles> {
  const found: LinkedFiles = { files: new Map(), broken: [] };

  async function visit(top: string, tree: string, linksFollowed: number): Promise<void> {
    const entries = await git.listTree(tree);
    for (const entry of entries.filter(({ type }) => type === "blob")) {
      const path = top === "" ? entry.path : `${top}/${entry.path}`;
      const target = entry.mode === LINK_MODE ? await git.object(`${treeish}:${path}`) : entry;
      if (target === null) found.broken.push(path);
      else if (target.type === "blob") found.files.set(path, target.id);
      // Links between folders can form a loop, so only one level of linked folders is followed.
      else if (target.type === "tree" && target.id !== tree && linksFollowed === 0) await visit(path, target.id, 1);
    }
  }

  const start = await git.object(`${treeish}:${folder}`);
  if (start?.type === "tree") await visit(folder, start.id, 0);
  return found;
}

/** The contents of the files that lie directly in a folder, by path. */
export async function readThroughLinks(git: Git, commit: string, folder: string): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  for (const [path, id] of (await filesThroughLinks(git, commit, folder)).files) {
    const blob = posix.dirname(path) === folder ? await git.object(id) : null;
    if (blob) contents.set(path, blob.content);
  }
  return contents;
}

/**
 * Throws for a broken link whose path `matters`. It would otherwise look like a missing file, and the run would go on
 * without the rules in it.
 */
export async function refuseBrokenLinks(git: Git, commit: string, folder: string, matters: (path: string) => boolean) {
  const path = (await filesThroughLinks(git, commit, folder)).broken.find(matters);
  if (path === undefined) return;
  const advice = `Point it at a file that is committed here, or put ${posix.basename(path)} itself there.`;
  throw new Failure("config", `${path} is a link that leads outside the repository, or to nothing. ${advice}`);
}

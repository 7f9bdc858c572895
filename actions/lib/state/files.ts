// Reads the state branch's files. A job fetches a remote's branch with its folders only, so a file comes when it is read.
import { posix } from "node:path";
import { Failure } from "../base/failure.js";
import type { Git } from "../git/git.js";
import { RemoteBranches } from "../git/remote-branches.js";
import { STATE_BRANCH } from "../run/names.js";

/** A branch with up to this many files comes in one fetch, since a second round trip would cost more than they do. */
const FEW_FILES = 200;
const OF_A_RUN = /^runs\/(.+)\.json$|^traces\/([^/]+)\//s;

function filesIn(listing: string[]): { id: string; path: string }[] {
  return listing.flatMap((entry) => {
    const [, id, path] = /^\d+ blob (\w+)\t(.+)$/s.exec(entry) ?? [];
    return id && path ? [{ id, path }] : [];
  });
}

async function fetchFiles(git: Git, ids: string[]): Promise<void> {
  const remote = git.origin?.remote;
  if (remote && ids.length > 0) await new RemoteBranches(git, remote).fetchFiles(STATE_BRANCH, [...new Set(ids)]);
}

/** Taking such a file for absent would start a run over, or overwrite the file. */
const notSent = (path: string) =>
  new Failure("network", `The remote did not send ${path} of the ${STATE_BRANCH} branch.`);

/** Whether the commit has the file, and the repository does not yet. It starts no git process. */
async function isMissing(git: Git, commit: string, path: string): Promise<boolean> {
  if (!git.origin?.remote) return false;
  const { dir, base } = posix.parse(path);
  const folder = await git.object(`${commit}:${dir}`);
  const isListed =
    folder?.type === "tree" && ["644", "755"].some((mode) => folder.content.includes(`100${mode} ${base}\0`));
  return isListed && (await git.resolve(`${commit}:${path}`)) === null;
}

/** The files at `paths`, and what their reader will most likely want next: the top-level files, and their runs' others. */
async function withLikelyNext(git: Git, commit: string, paths: string[]): Promise<string[]> {
  const ids = paths.flatMap((path) => OF_A_RUN.exec(path)?.slice(1).find(Boolean) ?? []);
  // Listing a long past takes as long as a fetch does.
  const listsAll = ids.length > 0 || (await git.resolve(`${commit}:archive`)) === null;
  const scope = listsAll ? ["-r", commit] : [commit, "--", ".", ...paths];
  const listing = await git.fields(["ls-tree", "-z", "--full-tree", ...scope]);
  if (listing.length <= FEW_FILES) return listing;
  const marks = [...paths.map((path) => `\t${path}`), ...ids.flatMap((id) => [`/${id}/`, `/${id}.`])];
  // Traces are large, and few jobs read one.
  const wantsTraces = paths.some((path) => path.startsWith("traces/"));
  return listing.filter(
    (entry) =>
      !entry.includes("/") ||
      (marks.some((mark) => entry.includes(mark)) && (wantsTraces || !entry.includes("\ttraces/"))),
  );
}

/** Fetches those of the files that are not here yet, in one round trip. */
export async function fetchMissing(git: Git, commit: string, paths: string[]): Promise<void> {
  const missing: string[] = [];
  for (const path of paths) if (await isMissing(git, commit, path)) missing.push(path);
  if (missing.length === 0) return;
  const wanted = filesIn(await withLikelyNext(git, commit, missing));
  const ids: string[] = [];
  for (const { id } of wanted) if ((await git.resolve(id)) === null) ids.push(id);
  await fetchFiles(git, ids);
  for (const path of missing) if (await isMissing(git, commit, path)) throw notSent(path);
}

export async function readFile(git: Git, commit: string, path: string): Promise<Buffer | null> {
  await fetchMissing(git, commit, [path]);
  return git.readFile(commit, path);
}

/** The objects that are here, by id. */
async function contentsOf(git: Git, ids: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (ids.length === 0) return contents;
  const output = await git.bytes(["cat-file", "--batch=%(objectsize)"], { input: `${ids.join("\n")}\n` });
  let offset = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", offset) + 1;
    const size = Number(output.toString("ascii", offset, start));
    if (!Number.isNaN(size)) contents.set(id, output.subarray(start, start + size));
    offset = Number.isNaN(size) ? start : start + size + 1;
  }
  return contents;
}

/** The files in a folder by path, with `deep` at any depth. It takes one fetch at most, however many there are. */
export async function readFolder(
  git: Git,
  commit: string,
  folder: string,
  { deep = false } = {},
): Promise<Map<string, Buffer>> {
  // Most folders that a job asks for do not exist, and this check starts no git process.
  if ((await git.resolve(`${await git.treeOf(commit)}:${folder}`)) === null) return new Map();
  const files = filesIn(await git.fields(["ls-tree", deep ? "-rz" : "-z", "--full-tree", commit, "--", `${folder}/`]));
  const ids = files.map(({ id }) => id);
  const here = await contentsOf(git, ids);
  const missing = ids.filter((id) => !here.has(id));
  await fetchFiles(git, missing);
  const fetched = await contentsOf(git, missing);
  return new Map(
    files.map(({ id, path }) => {
      const content = here.get(id) ?? fetched.get(id);
      if (!content) throw notSent(path);
      return [path, content];
    }),
  );
}

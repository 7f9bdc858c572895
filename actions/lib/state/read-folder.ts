import type { Git } from "../git/git.js";

/** The files in a folder, with `deep` at any depth, by path, read in two git processes however many they are. */
export async function readFolder(
  git: Git,
  commit: string,
  folder: string,
  { deep = false } = {},
): Promise<Map<string, Buffer>> {
  // Most folders that a job asks for do not exist, and this answer starts no process.
  if ((await git.resolve(`${await git.treeOf(commit)}:${folder}`)) === null) return new Map();
  const entries = await git.fields(["ls-tree", deep ? "-rz" : "-z", "--full-tree", commit, "--", `${folder}/`]);
  const blobs = entries.flatMap((entry) => {
    const [, object, path] = /^\d+ blob (\w+)\t(.+)$/s.exec(entry) ?? [];
    return object && path ? [{ object, path }] : [];
  });
  if (blobs.length === 0) return new Map();
  const input = blobs.map(({ object }) => `${object}\n`).join("");
  const output = await git.bytes(["cat-file", "--batch=%(objectsize)"], { input });

  const files = new Map<string, Buffer>();
  let offset = 0;
  for (const { path } of blobs) {
    const start = output.indexOf("\n", offset) + 1;
    const end = start + Number(output.toString("ascii", offset, start));
    files.set(path, output.subarray(start, end));
    offset = end + 1;
  }
  return files;
}

/** A bare repository's refs, read from its files: most requests want only these, and git is slow to start. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A push may delete a ref, or its folder, at any moment. */
function unlessGone(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    return otherwise;
  }
}

const textOf = (gitDir, path) => unlessGone(() => readFileSync(join(gitDir, path), "utf8").trimEnd(), "");

function looseRefs(gitDir, folder) {
  return unlessGone(() => readdirSync(join(gitDir, folder), { withFileTypes: true }), []).flatMap((entry) => {
    const ref = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return looseRefs(gitDir, ref);
    return ref.endsWith(".lock") ? [] : [[ref, textOf(gitDir, ref)]];
  });
}

/** `[ref, id]` in the order of the names. */
export function readRefs(gitDir) {
  const loose = looseRefs(gitDir, "refs").filter(([, id]) => id !== "");
  const packed = [...textOf(gitDir, "packed-refs").matchAll(/^(\w+) (.+)$/gm)].map(([, id, ref]) => [ref, id]);
  return [...new Map([...packed, ...loose])].sort(([a], [b]) => (a < b ? -1 : 1));
}

export const headOf = (gitDir) => textOf(gitDir, "HEAD").replace("ref: ", "");

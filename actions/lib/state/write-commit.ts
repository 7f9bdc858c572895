import { randomUUID } from "node:crypto";
import { AUTHOR } from "../git/commits.js";
import type { Git } from "../git/git.js";

const SCRATCH_REF = "refs/harness/unused";
const SMALL_IMPORT = 20;

/** Every commit of Harness's has this trailer, so a commit without it is a person's. */
const WRITE_TRAILER = "\n\nWrite: ";
/**
 * Marks a commit whose `tally.json` is up to date. An earlier release, or a person, changes runs without updating it.
 */
const TALLY_TRAILER = "\nTally: in step\n";

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/**
 * Makes a commit with one git process, touching only the folders that change and moving no ref. A null file is deleted.
 */
export function writeCommit(
  git: Git,
  parent: string | null,
  files: Map<string, string | null>,
  subject: string,
  { tallied = false } = {},
) {
  const input = [
    `commit ${SCRATCH_REF}\nmark :1\n`,
    `committer ${AUTHOR.name} <${AUTHOR.email}> ${Math.floor(Date.now() / 1000)} +0000\n`,
    // Without the random id, two writers that make the same change in the same second would make the same commit, and
    // both would believe that they won.
    data(`${subject}${WRITE_TRAILER}${randomUUID()}${tallied ? TALLY_TRAILER : "\n"}`),
    parent === null ? "" : `from ${parent}\n`,
    ...[...files].map(([path, text]) =>
      text === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
    ),
    `\nget-mark :1\nreset ${SCRATCH_REF}\n`,
  ];
  // Git unpacks a small import at once, so compressing it wastes time, above all when `runs/` is a long listing.
  const settings = files.size <= SMALL_IMPORT ? ["pack.compression=0"] : [];
  return git.text(["fast-import", "--quiet"], { input: input.join(""), settings });
}

/** What a commit's message says of how it was made. */
export interface Trailers {
  byHand: boolean;
  tallied: boolean;
}

export async function readTrailers(git: Git, commit: string): Promise<Trailers> {
  const text = (await git.object(commit))?.content.toString() ?? "";
  return { byHand: !text.includes(WRITE_TRAILER), tallied: text.endsWith(TALLY_TRAILER) };
}

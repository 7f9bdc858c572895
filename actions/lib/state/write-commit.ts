import { randomUUID } from "node:crypto";
import { AUTHOR } from "../git/commits.js";
import type { Git } from "../git/git.js";

const SCRATCH_REF = "refs/harness/unused";
const SMALL_IMPORT = 20;

const TRAILER = "\n\nWrite: ";
/** An earlier release, like a person, changes runs and leaves `tally.json` as it was. */
const TALLIED = "\nTally: in step\n";

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** Makes one commit in one git process, touching only the folders that change and moving no ref. Null deletes. */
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
    // Two writers that made the same change in the same second must not both believe that they won.
    data(`${subject}${TRAILER}${randomUUID()}${tallied ? TALLIED : "\n"}`),
    parent === null ? "" : `from ${parent}\n`,
    ...[...files].map(([path, text]) =>
      text === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
    ),
    `\nget-mark :1\nreset ${SCRATCH_REF}\n`,
  ];
  // Git unpacks a small import at once, so compressing it, with the long list that `runs/` can be, is time lost.
  const settings = files.size <= SMALL_IMPORT ? ["pack.compression=0"] : [];
  return git.text(["fast-import", "--quiet"], { input: input.join(""), settings });
}

/** What a commit's message says of how it was made. */
export interface Making {
  byHand: boolean;
  tallied: boolean;
}

export async function makingOf(git: Git, commit: string): Promise<Making> {
  const text = (await git.object(commit))?.content.toString() ?? "";
  return { byHand: !text.includes(TRAILER), tallied: text.endsWith(TALLIED) };
}

// Which past commits could be tasks, as far as can be told without running anything.
import { addedLines, readChange, type ChangedFile } from "../../../evidence/change.js";
import type { Git } from "../../../git/git.js";

/** A change of more than this is several issues' work. */
const MOST_SOURCE_FILES = 15;
const MOST_SOURCE_LINES = 400;
const MOST_MERGED_COMMITS = 15;

export const SKIP_REASONS = {
  no_source: "no change to source code",
  no_tests: "no change to tests",
  too_large: "too large for one issue",
  no_request: "the message says too little",
  unnamed: "the tests need a new name or text that the request does not give",
  new_file: "the tests are inside a new source file",
  no_setup: "setup fails, or CI passes no test",
  no_proof: "no test fails before the change and passes after it, with the earlier dependencies",
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

/** One change to the branch: a commit, or a merge with all that it brought in. */
export interface PastChange {
  commit: string;
  parent: string;
  date: string;
  /** The commit's message and then, oldest first, those of the commits that it merged. */
  messages: string[];
  files: ChangedFile[];
}

/** A file such as a workflow or a linter's config is nothing that a test depends on. */
const isSource = ({ role, path }: ChangedFile) => role === "source" && !path.startsWith(".");

function isTooLarge({ files, messages }: PastChange): boolean {
  const sources = files.filter(isSource);
  const lines = sources.flatMap((file) => addedLines(file, "source")).length;
  return sources.length > MOST_SOURCE_FILES || lines > MOST_SOURCE_LINES || messages.length > MOST_MERGED_COMMITS + 1;
}

export function reasonToSkip(change: PastChange): SkipReason | null {
  const { files } = change;
  const addsTests = (file: ChangedFile) => addedLines(file, "test").length > 0;
  if (!files.some(isSource)) return "no_source";
  if (!files.some((file) => file.role === "test" || addsTests(file))) return "no_tests";
  if (isTooLarge(change)) return "too_large";
  return files.some((file) => isSource(file) && file.kind === "added" && addsTests(file)) ? "new_file" : null;
}

/** Newest first, along first parents. A merge that is too large, such as a release's, is followed by its own changes. */
export async function* pastChanges(git: Git, range: string): AsyncGenerator<PastChange> {
  const list = (format: string, ...args: string[]) =>
    git.text(["rev-list", "--no-commit-header", "--encoding=UTF-8", `--format=${format}`, ...args, "--"]);
  for (const line of (await list("%cs %H %P", "--first-parent", range)).split("\n")) {
    const [date = "", commit = "", parent, merged] = line.split(" ");
    // The first commit has no parent, and nor has the oldest of a shallow clone.
    if (!parent) continue;
    const own = await list("%B", "--max-count=1", commit);
    const brought = merged ? await list("%B%x00", "--no-merges", "--reverse", `${parent}..${commit}`) : "";
    const messages = [own, ...brought.split("\0")].map((message) => message.trim()).filter(Boolean);
    const change = { commit, parent, date, messages, files: await readChange(git, parent, commit) };
    yield change;
    if (merged && isTooLarge(change)) yield* pastChanges(git, `${parent}..${merged}`);
  }
}

// Reverts each hunk of source by itself, to find the parts of a change that no check depends on.
import { changesBetween } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Proof } from "../run/evidence-schema.js";
import { codeOf, commitWith, rewritten, withHunks, type ChangedFile, type Hunk } from "./change.js";
import type { Checks } from "./checks.js";
import { isImport } from "./source-text.js";
import { brokenBy, patienceFor, testsIn, type Suite } from "./suites.js";

const DEFINITION = /^(export |pub(\(\w+\))? |async |static )*(def|class|function|func|fn|const|let|var|type|struct)\b/;

/** No test can notice a hunk that only changes layout or imports, or that removes what nothing uses any more. */
function changesBehaviour(file: ChangedFile, hunk: Hunk): boolean {
  const [old = [], next = []] = [codeOf(file.old, "source", hunk.old), codeOf(file.new, "source", hunk.new)].map(
    (lines) => lines.filter((line) => !isImport(line)),
  );
  const squeezed = (lines: string[]) => lines.join("").replace(/\s|[,;](?=\s*([)\]}]|$))/g, "");
  return squeezed(old) !== squeezed(next) && !(next.length === 0 && DEFINITION.test(old[0] ?? ""));
}

function partsOf(files: ChangedFile[]) {
  const parts = files
    .filter(({ role, kind }) => role === "source" && kind !== "deleted")
    .flatMap((file) =>
      file.hunks.filter((hunk) => changesBehaviour(file, hunk)).map((hunk, rank) => ({ file, hunk, rank })),
    );
  // Each file gets a turn before any gets a second, in case time runs out.
  return parts.sort((a, b) => a.rank - b.rank);
}

function placeOf(file: ChangedFile, { new: { from, to } }: Hunk): string {
  const first = file.new.code.findIndex((line, index) => index >= from && index < to && line !== "");
  return `${file.path}:${(first < 0 ? from : first) + 1}`;
}

interface UndoRequest {
  git: Git;
  checks: Checks;
  base: string;
  head: string;
  files: ChangedFile[];
  /** In the order in which they are tried. */
  suites: Suite[];
  budgetMs: number;
}

/** Null when there is only one part, since the proof has already been run without it. */
export async function undoEachPart({
  git,
  checks,
  base,
  head,
  files,
  suites,
  budgetMs,
}: UndoRequest): Promise<Proof["undo"]> {
  const parts = partsOf(files);
  if (parts.length < 2) return null;
  const deadline = Date.now() + budgetMs;
  const undoing = await changesBetween(git, head, base);

  async function isNoticed(file: ChangedFile, hunk: Hunk): Promise<boolean | null> {
    const others = file.hunks.filter((other) => other !== hunk);
    const changes =
      file.kind === "added"
        ? undoing.filter(({ path }) => path === file.path)
        : [await rewritten(git, file, withHunks(file, others))];
    const commit = await commitWith(git, head, changes);
    for (const suite of suites) {
      const [left, hang] = [deadline - Date.now(), patienceFor(suite)];
      if (left < suite.durationMs) return null;
      const variant = await checks.trial(commit, suite.steps, Math.min(left, hang));
      if (variant.steps.some(({ timedOut }) => timedOut)) return hang < left || null;
      const tests = testsIn(variant);
      const fails = ([name, status]: [string, string]) => status === "passed" && tests.get(name) === "failed";
      if (brokenBy(suite, variant).length > 0 || [...suite.tests].some(fails)) return true;
    }
    return false;
  }

  const undo = { noticed: 0, unnoticed: [] as string[], not_tried: [] as string[] };
  for (const { file, hunk } of parts) {
    const noticed = Date.now() < deadline ? await isNoticed(file, hunk) : null;
    if (noticed) undo.noticed += 1;
    else (noticed === null ? undo.not_tried : undo.unnoticed).push(placeOf(file, hunk));
  }
  return undo;
}

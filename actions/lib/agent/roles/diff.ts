import { bytesOf } from "../../model/chat.js";
import { bulkKindOf } from "../code/bulk.js";
import { foldBulk, patchesOf, type FoldedPatch } from "../code/patches.js";
import type { AgentContext } from "../context.js";
import { promptBytes } from "../history.js";
import { promptText, quote } from "../prompt-text.js";
import { joinSections } from "./sections.js";

/** Every conversation pays for the diff, however large the model's context. */
const MAX_DIFF_BYTES = 400_000;
const MAX_WIDE_BYTES = 24_000;
const MAX_CUT_LIST = 4_000;
const MAX_FOLDED = 8_000;
const SHORTEST_USEFUL_PART = 1_000;

export interface Diff {
  text: string;
  /** The same with more lines around each change. It is shown if it is short. */
  wide?: string;
  /** What `git diff` takes to show it again. */
  range: string;
}

const UNREAD =
  "Nobody has read those, and a name does not prove that a program wrote a file. Open any that the rest of the change " +
  "does not account for.";

function foldedSection(folded: FoldedPatch[]): string {
  // If the list is cut, what has something to look at stays.
  const ranked = folded.toSorted((a, b) => Number(b.details.length > 0) - Number(a.details.length > 0));
  const lines = ranked.flatMap(({ heading, details }) => [heading, ...details]);
  return quote(`Left out of the diff, as bulk (${folded.length})`, [{ exact: lines.join("\n") }], MAX_FOLDED);
}

/**
 * The diff, in half of the context that `rest` leaves free. The other half is for the files that the agent reads. Small
 * files go in first, so that one large file cannot crowd out the others.
 */
export async function diffSection(context: AgentContext, diff: Diff, rest: string, title = "Diff"): Promise<string> {
  const { patches, folded } = await foldBulk(context, diff.text);
  const bulk = foldedSection(folded);
  const maxBytes = Math.min(MAX_DIFF_BYTES, (promptBytes(context.model) - bytesOf(rest + bulk)) / 2);
  const wider = new Map(patchesOf(diff.wide ?? "").map(({ path, text }) => [path, text]));
  const wide = patches.map(({ path, text }) => ({ path, text: (!bulkKindOf(path) && wider.get(path)) || text }));
  const hasRoom = bytesOf(wide) <= Math.min(MAX_WIDE_BYTES, maxBytes / 2);
  const sized = (hasRoom ? wide : patches).map(({ path, text }) => {
    const visible = promptText({ exact: text });
    return { path, text: visible, bytes: bytesOf(visible) };
  });

  const cut = new Set<(typeof sized)[number]>();
  let left = maxBytes;
  for (const patch of sized.toSorted((a, b) => a.bytes - b.bytes)) {
    if (patch.bytes <= left) left -= patch.bytes;
    else cut.add(patch);
  }
  const whole = sized.filter((patch) => !cut.has(patch)).map(({ text }) => text);
  const shown = quote(title, [{ exact: whole.join("") }]);
  if (cut.size + folded.length === 0) return shown || "The diff is empty.";

  const [next] = cut;
  const partLength = next ? Math.floor((left * next.text.length) / next.bytes) : 0;
  const names = [...cut].map(({ path }) => path).join("\n");
  return joinSections([
    shown,
    next && partLength >= SHORTEST_USEFUL_PART
      ? quote("Part of one more file's diff", [{ exact: next.text }], partLength)
      : "",
    quote(`Cut from the diff, for lack of room (${cut.size} of ${sized.length})`, [{ exact: names }], MAX_CUT_LIST),
    bulk,
    bulk && UNREAD,
    `To read what is not shown, run \`git diff ${diff.range} -- path\`, or use read_file.`,
  ]);
}

import { bytesOf, type ChatModel } from "../../model/chat.js";
import { promptBytes } from "../history.js";
import { promptText, quote } from "../prompt-text.js";
import { joinSections } from "./sections.js";

/** Every conversation pays for the diff, however large the model's context. */
const MAX_DIFF_BYTES = 400_000;
const MAX_CUT_LIST = 4_000;
const SHORTEST_USEFUL_PART = 1_000;

interface Patch {
  name: string;
  text: string;
  bytes: number;
}

function patchesOf(diff: string): Patch[] {
  return diff.split(/(?<=\n)(?=diff --git )/).map((patch) => {
    const header = /^(?:diff --git )?(.*)/.exec(patch)![1]!;
    const text = promptText({ exact: patch });
    return { name: /^a\/(.+) b\/\1$/.exec(header)?.[1] ?? header, text, bytes: bytesOf(text) };
  });
}

/**
 * The diff, in half of the context that `rest` leaves free. The other half is for the files that the agent reads. Small
 * files go in first, so that one generated file cannot crowd out the others.
 */
export function diffSection(diff: string, baseCommit: string, model: ChatModel, rest: string): string {
  const maxBytes = Math.min(MAX_DIFF_BYTES, (promptBytes(model) - bytesOf(rest)) / 2);
  const patches = patchesOf(diff);
  const cut = new Set<Patch>();
  let left = maxBytes;
  for (const patch of patches.toSorted((a, b) => a.bytes - b.bytes)) {
    if (patch.bytes <= left) left -= patch.bytes;
    else cut.add(patch);
  }
  const whole = patches.filter((patch) => !cut.has(patch)).map(({ text }) => text);
  const shown = quote("Diff", [{ exact: whole.join("") }]);
  const [next] = cut;
  if (!next) return shown || "The diff is empty.";

  const partLength = Math.floor((left * next.text.length) / next.bytes);
  const names = [...cut].map(({ name }) => name).join("\n");
  return joinSections([
    shown,
    partLength >= SHORTEST_USEFUL_PART ? quote("Part of one more file's diff", [{ exact: next.text }], partLength) : "",
    quote(`Cut from the diff, for lack of room (${cut.size} of ${patches.length})`, [{ exact: names }], MAX_CUT_LIST),
    `To read what was cut, run \`git diff ${baseCommit} HEAD -- path\`, or use read_file.`,
  ]);
}

// Whoever wrote something that no agent gets is told so. A notice names the text and never quotes it, since it may be hidden.
import { hiddenIn, type Passage } from "./prompt-text.js";

/** What `clip` leaves in a text. */
const CUT = /^\[… (\d+) characters cut …\]$/gm;

/** `place` names the passages, as in "the issue". */
export function hiddenTextNotices(place: string, passages: readonly Passage[]): string[] {
  const kinds = hiddenIn(passages);
  if (kinds.length === 0) return [];
  return [
    `No agent read these parts of ${place}, which a rendered page hides: ${kinds.join("; ")}. ` +
      "If one matters, write it as plain text or in a code block.",
  ];
}

/** `texts` are as a limit has left them. */
export function cutTextNotices(place: string, texts: readonly string[]): string[] {
  const count = texts.flatMap((text) => [...text.matchAll(CUT)]).reduce((sum, [, cut]) => sum + Number(cut), 0);
  if (count === 0) return [];
  return [
    `No agent read ${count} characters from the middle of ${place}, because of a limit on length. If they matter, shorten the text.`,
  ];
}

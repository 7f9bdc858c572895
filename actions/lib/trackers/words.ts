import { createHash } from "node:crypto";

/** A checksum of a text's words. It ignores what a change of markup can change: punctuation, order and repetition. */
export function wordsIn(markdown: string): string {
  const words = new Set(markdown.replace(/&#?\w+;|<\/?(p|br|pre|code) ?\/?>/g, " ").match(/[\p{L}\p{N}]+/gu));
  for (const markup of ["p", "br", "pre", "code"]) words.delete(markup);
  return createHash("sha256")
    .update([...words].sort().join(" "))
    .digest("hex")
    .slice(0, 8);
}

/** Keeps the head and the tail of a long text, and says how much is missing between them. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const gap = (count: number) => `\n[… ${count} characters cut …]\n`;
  const kept = Math.max(0, maxLength - gap(text.length).length);
  const head = text.slice(0, Math.floor(kept / 3)).replace(/[\uD800-\uDBFF]$/, "");
  const tail = text.slice(text.length - (kept - head.length)).replace(/^[\uDC00-\uDFFF]/, "");
  return head + gap(text.length - head.length - tail.length) + tail;
}

const MOST_NAMES = 10;

/** Lists the first few names, and says how many more there are. */
export function someOf(names: string[]): string {
  return (
    names.slice(0, MOST_NAMES).join(", ") + (names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "")
  );
}

/** Quotes a text, if it needs quoting, so that bash reads it as one word. */
export function shellWord(text: string): string {
  return /^[\w./@:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The source of a regular expression that matches the text, however its words are spaced or wrapped. */
export function literalPattern(text: string): string {
  return text
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+");
}

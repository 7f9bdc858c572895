/** The source of a regular expression that matches the text, however its words are spaced or wrapped. */
export function literalPattern(text: string): string {
  return text
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+");
}

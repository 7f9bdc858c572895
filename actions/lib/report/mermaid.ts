import { oneLine } from "./escape.js";

/**
 * Text for a quoted label. Mermaid finds directives, Markdown, HTML, icons and formulas even there, so all punctuation
 * that could start one is written as an entity, as is the space that would make a statement of "direction TB".
 */
export function mermaidText(text: string, maxLength: number): string {
  const syntax = /[!-&(-+:-@[-`{-~]|(?<=direction)\s/gi;
  // Mermaid looks for `$$` and its own entity placeholders after resolving entities, so a word joiner splits them.
  const parted = oneLine(text, maxLength).replace(/\$(?=\$)|ﬂ(?=°)|¶(?=ß)/g, "$&\u2060");
  return parted.replace(syntax, (char) => `#${char.charCodeAt(0)};`);
}

/** `config` names no theme, so that the diagram follows the reader's light or dark one. */
export function diagram(config: object, lines: string[]): string {
  return ["```mermaid", `%%{init: ${JSON.stringify(config)}}%%`, ...lines, "```"].join("\n");
}

/** Not `trim()`: to it, some bytes of a UTF-8 character look like spaces. */
export function squeeze(line: string): string {
  return line.replace(/[ \t]+/g, " ").replace(/^ | $/g, "");
}

/** The first two places where `wanted` stands as whole lines, if spaces and tabs are overlooked. */
export function findLoosely(lines: string[], wanted: string[]): number[] {
  const framed = (some: string[]) => `\n${some.map(squeeze).join("\n")}\n`;
  const text = framed(lines);
  const needle = framed(wanted);
  const first = needle.trim() === "" ? -1 : text.indexOf(needle);
  if (first === -1) return [];
  const offsets = [first, text.indexOf(needle, first + 1)].filter((offset) => offset !== -1);
  return offsets.map((offset) => text.slice(0, offset).split("\n").length - 1);
}

/** Indents `lines` as the file does, going by how `quoted` differs from `actual`. Null when that takes a guess. */
export function reindent(lines: string[], quoted: string[], actual: string[]): string[] | null {
  const indents = new Map<string, string>();
  for (const [index, line] of quoted.entries()) {
    if (squeeze(line) === "") continue;
    const indent = indentOf(actual[index]!);
    if ((indents.get(indentOf(line)) ?? indent) !== indent) return null;
    indents.set(indentOf(line), indent);
  }
  const result = lines.map((line, index) => {
    const unchanged = quoted[index] === line ? index : quoted.indexOf(line);
    return actual[unchanged] ?? shift(line, indents);
  });
  return result.every((line) => line !== null) ? result : null;
}

function shift(line: string, indents: Map<string, string>): string | null {
  if (squeeze(line) === "" || [...indents].every(([from, to]) => from === to)) return line;
  const [nearest] = [...indents].filter(([from]) => line.startsWith(from)).sort(([a], [b]) => b.length - a.length);
  if (!nearest) return null;
  const [from, to] = nearest;
  const shifted = to + line.slice(from.length);
  const mixesTabsAndSpaces = indentOf(shifted) !== to && new Set(indentOf(shifted)).size > 1;
  return mixesTabsAndSpaces ? null : shifted;
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)![0];
}

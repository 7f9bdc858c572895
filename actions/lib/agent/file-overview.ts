const MAX_LINES = 300;
const MAX_DEPTH = 4;

/** Lists the paths down to `depth`, and counts the files in each folder there. */
function listTo(depth: number, files: readonly string[]): string[] {
  const folder = new RegExp(`^(?:[^/]*/){${depth}}`);
  const counts = new Map<string, number>();
  for (const file of files) {
    const entry = folder.exec(file)?.[0] ?? file;
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  return [...counts].map(([entry, count]) => (entry.endsWith("/") ? `${entry} (${count} files)` : entry));
}

/** A repository's layout in a bounded number of lines, as deep as they allow. */
export function fileOverview(files: readonly string[]): string {
  let lines = files;
  for (let depth = MAX_DEPTH; depth >= 1 && lines.length > MAX_LINES; depth--) lines = listTo(depth, files);
  const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more`] : [];
  return [...lines.slice(0, MAX_LINES), ...rest].join("\n");
}

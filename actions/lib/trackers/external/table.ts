import type { PhrasingContent, Table } from "mdast";

/** In characters of its tree. To repeat a longer cell could turn a small table into a vast text. */
const LONGEST_REPEATED = 300;

export interface MergedCell {
  children: PhrasingContent[];
  columns: number;
  rows: number;
}

/**
 * Markdown has no merged cells, and no table without a header. So a cell is repeated in each row that it covers, empty
 * cells keep the others under their headings, and the first row is the header. No cell covers a column past `widest`.
 */
export function tableOf(cellsByRow: MergedCell[][], widest = Infinity): Table {
  const grid = cellsByRow.map((): (PhrasingContent[] | undefined)[] => []);
  cellsByRow.forEach((cells, top) => {
    let left = 0;
    for (const { children, columns, rows } of cells) {
      while (grid[top]![left]) left++;
      const isLong = rows > 1 && JSON.stringify(children).length > LONGEST_REPEATED;
      const repeated: PhrasingContent[] = isLong ? [{ type: "text", value: "(as above)" }] : children;
      for (const row of grid.slice(top, top + rows))
        for (let at = left; at < Math.min(left + columns, widest); at++) row[at] = at === left ? repeated : [];
      grid[top]![left] = children;
    }
  });
  return {
    type: "table",
    children: grid.map((row) => ({
      type: "tableRow",
      children: Array.from(row, (children = []) => ({ type: "tableCell", children })),
    })),
  };
}

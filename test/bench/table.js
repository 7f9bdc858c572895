const HEADINGS = ["figure", "value", "target", "holds", "note"];

const numberText = (value) =>
  value.toLocaleString("en-US", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function cellsOf({ name, value, unit = "", target = "", holds, note = "" }) {
  const shown = typeof value === "number" ? numberText(value) : String(value);
  return [name, `${shown} ${unit}`.trim(), target, holds === undefined ? "" : holds ? "yes" : "NO", note];
}

export function table(figures) {
  const rows = [HEADINGS, ...figures.map(cellsOf)];
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row) => row.map((cell, column) => cell.padEnd(widths[column])).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

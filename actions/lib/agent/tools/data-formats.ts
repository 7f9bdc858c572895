import { extname } from "node:path";

export const FORMAT_NAMES = ["json", "yaml", "csv"] as const;
export type Format = (typeof FORMAT_NAMES)[number];

export function formatOf(path: string): Format | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return extension === "yml" ? "yaml" : FORMAT_NAMES.find((name) => name === extension);
}

export async function parseData(text: string, format: Format): Promise<unknown> {
  if (format === "json") return JSON.parse(text);
  if (format === "csv") {
    const { parse } = await import("csv-parse/sync");
    return parse(text, { columns: true, group_columns_by_name: true, skip_empty_lines: true });
  }
  const { parseAllDocuments } = await import("yaml");
  const documents = parseAllDocuments(text, { merge: true }).map((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() as unknown;
  });
  return documents.length > 1 ? documents : (documents[0] ?? null);
}

export async function printData(value: unknown, format: Format): Promise<string> {
  if (format === "json") return `${JSON.stringify(value, null, 2)}\n`;
  if (format === "yaml") return (await import("yaml")).stringify(value);
  const { stringify } = await import("csv-stringify/sync");
  const rows = (Array.isArray(value) ? value : [value]).map((row: unknown) =>
    typeof row === "object" && row !== null ? (row as Record<string, unknown>) : [row],
  );
  const cast = { boolean: String };
  if (rows.every(Array.isArray)) return stringify(rows, { cast });
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cells = rows.map((row) => columns.map((column): unknown => Reflect.get(row, column)));
  return stringify([columns, ...cells], { cast });
}

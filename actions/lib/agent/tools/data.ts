import { extname } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { readTextFile, writeTextFile } from "./text-file.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate, recordWrites, type Location } from "./workspace-path.js";

const FORMAT_NAMES = ["json", "yaml", "csv"] as const;
type Format = (typeof FORMAT_NAMES)[number];

function formatOf(path: string): Format | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return extension === "yml" ? "yaml" : FORMAT_NAMES.find((name) => name === extension);
}

async function parseData(text: string, format: Format): Promise<unknown> {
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

async function printData(value: unknown, format: Format): Promise<string> {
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

const schema = z.object({
  path: z.string(),
  query: z.string().optional(),
  to: z.enum(FORMAT_NAMES).optional(),
  output: z.string().optional(),
});

export function dataTool(context: ToolContext): Tool<z.infer<typeof schema>> {
  const { workbench, permissions } = context;
  return {
    name: "data",
    description: "Query (JMESPath) or convert JSON, YAML, CSV. output: file to write.",
    schema,
    async run({ path, query, to, output }) {
      if (output && permissions.unlisted === "deny") {
        throw new ToolError("DENIED", "This role is read-only. Leave output out.");
      }
      const data = await load(await locate(workbench, path));
      const value = query ? await explained("Correct the JMESPath query", () => select(data, query)) : data;
      const format = to ?? formatOf(output ?? "") ?? "json";
      const text = await explained(`Choose a format other than ${format}`, () => printData(value, format));
      const rounded = holdsRoundedInteger(value) ? "[Integers above 2^53 were rounded. Use a script for them.]\n" : "";
      if (!output) {
        const shown = clip(text, MAX_OUTPUT - 200);
        return rounded + shown + (shown === text ? "" : "[For the cut part, narrow query, as in [100:200].]");
      }
      const file = await locate(workbench, output);
      await writeTextFile(file, text);
      return `${rounded}Wrote ${file.relative}.${await recordWrites(context, [file.relative])}`;
    },
  };
}

async function load(file: Location): Promise<unknown> {
  const format = formatOf(file.relative);
  if (!format) throw new ToolError("INVALID_INPUT", "Name a .json, .yaml, .yml or .csv file, or use read_file.");
  const bytes = await readTextFile(file);
  return explained(`${file.relative} is not valid ${format}; look at it with read_file`, () =>
    parseData(new TextDecoder("utf-8", { fatal: true }).decode(bytes), format),
  );
}

async function select(data: unknown, query: string): Promise<unknown> {
  const { default: jmespath } = await import("jmespath");
  return (jmespath.search(data, query) as unknown) ?? null;
}

function holdsRoundedInteger(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(holdsRoundedInteger);
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

async function explained<T>(advice: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new ToolError("INVALID_INPUT", `${advice}: ${messageOf(error)}`);
  }
}

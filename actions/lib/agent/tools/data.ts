import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { FORMAT_NAMES, formatOf, parseData, printData } from "./data-formats.js";
import { recordWrites } from "./left-out.js";
import { readTextFile, writeTextFile } from "./text-file.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate, type Location } from "./workspace-path.js";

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

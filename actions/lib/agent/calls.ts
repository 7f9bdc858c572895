import { isDeepStrictEqual } from "node:util";
import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import type { Reply, ToolCall } from "../model/chat.js";
import type { ToolSchema } from "./tools/tool.js";

export interface OfferedTool {
  name: string;
  description: string;
  schema: z.ZodType;
  parameters: ToolSchema;
}

/**
 * A call that is ready to run, or has a `problem` to tell the model. Either way its name and arguments are well formed,
 * since servers refuse a history that holds a malformed call.
 */
export type Call = ToolCall & ({ problem: null; value: unknown } | { problem: string });

const CUT_OFF =
  "Your reply hit the length limit. Think less, repeat nothing, and write a large file in several smaller edits.";

/** Matches each call in a reply to a tool, and repairs and validates its arguments. */
export function readCalls({ toolCalls, finishReason }: Reply, tools: readonly OfferedTool[]): Call[] {
  return toolCalls.map((call) => {
    const mayBeCut = call === toolCalls.at(-1) || parseJson(call.arguments) === undefined;
    return readCall(call, tools, (finishReason === "length" && mayBeCut) || endsInString(call.arguments));
  });
}

/** Some providers report a normal finish for a reply that was cut off. Repairing it would write half a file. */
function endsInString(json: string): boolean {
  const strings =
    /^\W*'/.test(json) && !/^[^']*"/.test(json) ? /'[^'\\]*(?:\\.[^'\\]*)*(')?/gs : /"[^"\\]*(?:\\.[^"\\]*)*(")?/gs;
  const last = [...json.matchAll(strings)].at(-1);
  return last !== undefined && last[1] === undefined;
}

/** What to tell a model whose reply holds no call. */
export function nudge(reply: Reply, submitName: string): string {
  if (reply.finishReason === "length") return CUT_OFF;
  if (/<tool_call>|<arg_key>|DSML|<(?:invoke |function=)/.test(reply.content)) {
    return "You wrote a tool call as text, so nothing was run. Send it as a real tool call.";
  }
  return `Your reply held no tool call. Go on with a tool, or finish with ${submitName}.`;
}

function readCall(written: ToolCall, tools: readonly OfferedTool[], cutOff: boolean): Call {
  const words: string[] = written.name.replace(/<[^<>]*>/g, " ").match(/[\w-]+/g) ?? [];
  const tool = tools.find(({ name }) => name === words.find((word) => word !== "functions")?.toLowerCase());
  const blank = { id: written.id, name: tool?.name ?? words[0]?.slice(0, 64) ?? "unknown", arguments: "{}" };
  if (cutOff) return { ...blank, problem: `This call was cut off, and was not run. ${CUT_OFF}` };
  if (!tool) return { ...blank, problem: `No such tool. Call one of: ${tools.map(({ name }) => name).join(", ")}.` };

  const repaired = repairArguments(written.arguments, tool.parameters);
  if (!repaired) return { ...blank, problem: "The arguments are not one JSON object. Send the call again." };
  const call = { ...blank, arguments: JSON.stringify(repaired) };
  const parsed = tool.schema.safeParse(repaired);
  if (parsed.success) return { ...call, problem: null, value: parsed.data };
  return { ...call, problem: `Mend the arguments and send the whole call again.\n${z.prettifyError(parsed.error)}` };
}

/** Keys that models wrap the real arguments in. */
const WRAPPERS = ["arguments", "parameters", "args", "input"];

/** The arguments that the model meant, not yet validated. Null when finding them would take a guess. */
export function repairArguments(text: string, schema: ToolSchema): Record<string, unknown> | null {
  const value = coerce(unwrap(text, schema), schema);
  return isObject(value) ? value : null;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON, or with `repair` when it cannot be made into JSON. */
function parseJson(text: string, { repair = false } = {}): unknown {
  try {
    return JSON.parse(repair ? jsonrepair(text) : text);
  } catch {
    return undefined;
  }
}

/** The complete objects that stand side by side in the text. */
function objectsIn(text: string): unknown[] {
  const objects: unknown[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/gs)) {
    if (token === "{" && depth++ === 0) start = index;
    if (token === "}" && --depth === 0) objects.push(parseJson(text.slice(start, index + 1)));
  }
  return objects;
}

/** Parses JSON, and repairs it if need be. Several objects in a row are accepted only if they are identical. */
function decode(text: string): unknown {
  const parsed = parseJson(text.trim() || "{}");
  if (parsed !== undefined || endsInString(text)) return parsed;
  const [first, ...copies] = text.trimStart().startsWith("[") ? [] : objectsIn(text);
  if (copies.length === 0) return parseJson(text, { repair: true });
  return copies.every((copy) => isDeepStrictEqual(copy, first)) ? first : undefined;
}

function unwrap(value: unknown, schema: ToolSchema): unknown {
  const object = typeof value === "string" ? decode(value) : value;
  if (!isObject(object) || Object.keys(object).some((key) => schema.properties?.[key])) return object;
  const wrapper = WRAPPERS.find((key) => key in object);
  return wrapper ? unwrap(object[wrapper], schema) : object;
}

/** Converts a string to the schema's type. Where text is allowed it stays text, since a file may look like JSON. */
function fromString(text: string, schema: ToolSchema): unknown {
  if (schema.enum) return schema.enum.find((option) => String(option).toLowerCase() === text.toLowerCase()) ?? text;
  if (schema.type === undefined || [schema.type].flat().includes("string")) return text;
  const value = /^\s*(\[\s*)?\{\s*["']/.test(text) ? decode(text) : parseJson(text);
  const wantsStructure = schema.type === "array" || schema.type === "object";
  return value === undefined || wantsStructure !== (typeof value === "object") ? text : value;
}

function coerce(written: unknown, schema: ToolSchema = {}): unknown {
  const value = typeof written === "string" ? fromString(written, schema) : written;
  if (Array.isArray(value)) return value.map((item) => coerce(item, schema.items));
  if (!isObject(value)) return value;
  const entries = Object.entries(value)
    .filter(([key, item]) => item !== null || !schema.properties?.[key])
    .map(([key, item]) => [key, coerce(item, schema.properties?.[key] ?? schema.additionalProperties)]);
  return Object.fromEntries(entries);
}

import { isDeepStrictEqual } from "node:util";
import { jsonrepair } from "jsonrepair";
import type { ToolSchema } from "./tool-schema.js";

const WRAPPERS = ["arguments", "parameters", "args", "input"];

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function repairJson(text: string): unknown {
  try {
    return JSON.parse(jsonrepair(text));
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

function decode(text: string): unknown {
  const parsed = parseJson(text.trim() || "{}");
  if (parsed !== undefined) return parsed;
  const [first, ...copies] = text.trimStart().startsWith("[") ? [] : objectsIn(text);
  if (copies.length === 0) return repairJson(text);
  return copies.every((copy) => isDeepStrictEqual(copy, first)) ? first : undefined;
}

function unwrap(value: unknown, schema: ToolSchema): unknown {
  const object = typeof value === "string" ? decode(value) : value;
  if (!isObject(object) || Object.keys(object).some((key) => schema.properties?.[key])) return object;
  const wrapper = WRAPPERS.find((key) => key in object);
  return wrapper ? unwrap(object[wrapper], schema) : object;
}

/** Text stays text wherever the schema allows text: a file's content may well look like JSON. */
function fromString(text: string, schema: ToolSchema): unknown {
  if (schema.enum) return schema.enum.find((option) => String(option).toLowerCase() === text.toLowerCase()) ?? text;
  if (schema.type === undefined || [schema.type].flat().includes("string")) return text;
  const value = /^\s*(\[\s*)?\{\s*["']/.test(text) ? decode(text) : parseJson(text);
  const wantsStructure = schema.type === "array" || schema.type === "object";
  return value === undefined || wantsStructure !== (typeof value === "object") ? text : value;
}

function conform(written: unknown, schema: ToolSchema = {}): unknown {
  const value = typeof written === "string" ? fromString(written, schema) : written;
  if (Array.isArray(value)) return value.map((item) => conform(item, schema.items));
  if (!isObject(value)) return value;
  const entries = Object.entries(value)
    .filter(([key, item]) => item !== null || !schema.properties?.[key])
    .map(([key, item]) => [key, conform(item, schema.properties?.[key] ?? schema.additionalProperties)]);
  return Object.fromEntries(entries);
}

/** The object that a model meant, still to be validated, or null when that would be a guess. */
export function repairArguments(text: string, schema: ToolSchema): Record<string, unknown> | null {
  const value = conform(unwrap(text, schema), schema);
  return isObject(value) ? value : null;
}

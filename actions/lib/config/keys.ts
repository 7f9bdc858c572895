import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { configSchema } from "./schema.js";

export type Path = readonly PropertyKey[];

/** The type under a key's default and optional wrappers. */
export function bare(schema: unknown): unknown {
  if (schema instanceof z.ZodPipe) return bare(schema.out);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? bare(schema.unwrap()) : schema;
}

export function schemaAt(path: Path): z.ZodType | undefined {
  return path.reduce<z.ZodType | undefined>(childSchema, configSchema);
}

function childSchema(schema: unknown, key: PropertyKey): z.ZodType | undefined {
  const parent = bare(schema);
  if (parent instanceof z.ZodArray) return parent.element as z.ZodType;
  if (parent instanceof z.ZodRecord) return parent.valueType as z.ZodType;
  if (parent instanceof z.ZodObject && Object.hasOwn(parent.shape, key)) return parent.shape[String(key)] as z.ZodType;
  return undefined;
}

/** Whether a key holds a shell command. `""` is how to ask for none. */
export function isCommandKey(path: Path): boolean {
  return path[0] === "projects" ? path[2] === "setup" || path[2] === "ci" : path.at(-1) === "command";
}

export function nameOf(path: Path): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").slice(1);
}

function keysIn(section: Path): string[] {
  const schema = bare(schemaAt(section));
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

/** In a path, it stands for any item of a list or entry of a map. */
const ANY = "*";

function pathsUnder(section: Path): Path[] {
  const schema = bare(schemaAt(section));
  if (schema instanceof z.ZodArray || schema instanceof z.ZodRecord) return pathsUnder([...section, ANY]);
  return keysIn(section).flatMap((key) => [[...section, key], ...pathsUnder([...section, key])]);
}

function placeOf(home: Path): string {
  const entry = home.indexOf(ANY);
  if (entry === -1) return home.length > 0 ? `under ${nameOf(home)}` : "at the top level";
  const inner = home.slice(entry + 1);
  return `${inner.length > 0 ? `under ${nameOf(inner)} ` : ""}in an entry of ${nameOf(home.slice(0, entry))}`;
}

/** What to do about a key that its section does not have. */
export function adviceOnUnknown(section: Path, key: string): string {
  // A fallback repeats its role's keys, and is seldom the place that was meant.
  const everyPath = pathsUnder([]).filter((path) => path.at(-2) !== "fallback");
  if (key.includes(".") && schemaAt([...section, ...key.split(".")])) return "Write each part as a nested key.";
  if (/^(api_?key|key|token)$/i.test(key) && keysIn(section).includes("api_key_env")) {
    return "Keep the key in a secret, and name its variable in api_key_env.";
  }

  const homes = (name: string | undefined) => {
    const all = everyPath.filter((path) => path.at(-1) === name).map((path) => path.slice(0, -1));
    const near = all.filter((home) => section.every((step, depth) => home[depth] === step || home[depth] === ANY));
    const found = near.length > 0 ? near : all;
    const plain = found.filter((home) => !home.includes(ANY));
    return (plain.length > 0 ? plain : found).map(placeOf).join(" or ");
  };
  const sibling = nearest(key, keysIn(section));
  const isSlip = sibling !== undefined && distance(key, sibling) === 1;
  // A list's entries share many words with the sections, which are seldom what was meant.
  if (!sibling && section.some((step) => typeof step === "number") && !homes(key).includes("entry")) {
    return `The keys here are ${keysIn(section).join(", ")}.`;
  }
  if (homes(key) && !isSlip) return `Move it: it belongs ${homes(key)}.`;
  if (sibling) return `Did you mean ${sibling}?`;

  const cousin = nearest(
    key,
    everyPath.map((path) => String(path.at(-1))),
  );
  return cousin ? `Did you mean ${cousin}, ${homes(cousin)}?` : `The keys here are ${keysIn(section).join(", ")}.`;
}

export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/[-_ ]/g, "");
  const gap = (candidate: string) => distance(plain(word), plain(candidate));
  const [best] = candidates.toSorted((a, b) => gap(a) - gap(b));
  return best !== undefined && gap(best) <= Math.max(2, best.length / 3) && gap(best) < best.length ? best : undefined;
}

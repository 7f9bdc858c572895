import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { configSchema } from "./schema.js";

export type Path = readonly PropertyKey[];

/** The type under a key's default and optional wrappers. */
export function unwrapped(schema: unknown): unknown {
  if (schema instanceof z.ZodPipe) return unwrapped(schema.out);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrapped(schema.unwrap()) : schema;
}

export function schemaAt(path: Path): z.ZodType | undefined {
  return path.reduce<z.ZodType | undefined>(childSchema, configSchema);
}

function childSchema(schema: unknown, key: PropertyKey): z.ZodType | undefined {
  const parent = unwrapped(schema);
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
  const schema = unwrapped(schemaAt(section));
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

/** A path segment that stands for any item of a list or any entry of a map. */
const ANY = "*";

function pathsUnder(section: Path): Path[] {
  const schema = unwrapped(schemaAt(section));
  if (schema instanceof z.ZodArray || schema instanceof z.ZodRecord) return pathsUnder([...section, ANY]);
  return keysIn(section).flatMap((key) => [[...section, key], ...pathsUnder([...section, key])]);
}

function placeOf(parent: Path): string {
  const entry = parent.indexOf(ANY);
  if (entry === -1) return parent.length > 0 ? `under ${nameOf(parent)}` : "at the top level";
  const inner = parent.slice(entry + 1);
  return `${inner.length > 0 ? `under ${nameOf(inner)} ` : ""}in an entry of ${nameOf(parent.slice(0, entry))}`;
}

/** What to do about a key that its section does not have. */
export function adviceOnUnknown(section: Path, key: string): string {
  // A fallback repeats its role's keys, and is seldom the place that was meant.
  const everyPath = pathsUnder([]).filter((path) => path.at(-2) !== "fallback");
  if (key.includes(".") && schemaAt([...section, ...key.split(".")])) return "Write each part as a nested key.";
  if (/^(api_?key|key|token)$/i.test(key) && keysIn(section).includes("api_key_env")) {
    return "Keep the key in a secret, and name its variable in api_key_env.";
  }

  /** Says in words where a key of this name belongs. Empty if the schema has no such key. */
  const whereItBelongs = (name: string | undefined) => {
    const all = everyPath.filter((path) => path.at(-1) === name).map((path) => path.slice(0, -1));
    const near = all.filter((parent) =>
      section.every((step, depth) => parent[depth] === step || parent[depth] === ANY),
    );
    const found = near.length > 0 ? near : all;
    const plain = found.filter((parent) => !parent.includes(ANY));
    return (plain.length > 0 ? plain : found).map(placeOf).join(" or ");
  };
  const sibling = nearest(key, keysIn(section));
  const isTypo = sibling !== undefined && distance(key, sibling) === 1;
  // The entries of a list share many key names with the sections, so advice to move the key there is seldom right.
  if (!sibling && section.some((step) => typeof step === "number") && !whereItBelongs(key).includes("entry")) {
    return `The keys here are ${keysIn(section).join(", ")}.`;
  }
  if (whereItBelongs(key) && !isTypo) return `Move it: it belongs ${whereItBelongs(key)}.`;
  if (sibling) return `Did you mean ${sibling}?`;

  const everyKey = everyPath.map((path) => String(path.at(-1)));
  const similarKey = nearest(key, everyKey);
  return similarKey
    ? `Did you mean ${similarKey}, ${whereItBelongs(similarKey)}?`
    : `The keys here are ${keysIn(section).join(", ")}.`;
}

/** The candidate that the word is probably a misspelling of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/[-_ ]/g, "");
  const distanceTo = (candidate: string) => distance(plain(word), plain(candidate));
  const [best] = candidates.toSorted((a, b) => distanceTo(a) - distanceTo(b));
  return best !== undefined && distanceTo(best) <= Math.max(2, best.length / 3) && distanceTo(best) < best.length
    ? best
    : undefined;
}

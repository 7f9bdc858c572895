// Reads and edits parsed YAML by path. Edits return copies, because an alias puts one object in several places.
import type { Path } from "./keys.js";

export function isMap(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, key) => Reflect.get(Object(value) as object, key), root);
}

/** If a section along the path is not a map, it is left as it is, for the schema to refuse. */
export function withValue(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const map = root ?? {};
  return isMap(map) ? { ...map, [key]: withValue(map[key], rest, value) } : root;
}

export function withoutKey(root: unknown, [key, ...rest]: Path): unknown {
  if (Array.isArray(root)) return root.map((item: unknown, index) => (index === key ? withoutKey(item, rest) : item));
  if (!isMap(root) || key === undefined || !Object.hasOwn(root, key)) return root;
  if (rest.length > 0) return { ...root, [key]: withoutKey(root[key], rest) };
  return Object.fromEntries(Object.entries(root).filter(([name]) => name !== key));
}

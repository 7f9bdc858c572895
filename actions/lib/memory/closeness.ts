import { pathMatcher } from "../git/path-patterns.js";

/** Matching slows steeply with each wildcard, and a model may have written the pattern. */
const MOST_WILDCARDS = 4;

/** A file, a folder or a pattern. */
export interface Place {
  path: string;
  /** The folders before the first wildcard. */
  fixed: string[];
  matches: ((path: string) => boolean) | null;
}

export function placeOf(written: string): Place {
  const parts = written
    .trim()
    .replace(/(:\d+)+(-\d+)?$/, "")
    .split(/[/\\]/)
    .filter((part) => part !== "" && part !== ".");
  const path = parts.join("/");
  const wild = parts.findIndex((part) => /[*?{]/.test(part));
  if (wild === -1) return { path, fixed: parts, matches: null };
  const isTame = (path.match(/\*+|[{(]/g) ?? []).length <= MOST_WILDCARDS;
  return { path, fixed: parts.slice(0, wild), matches: isTame ? pathMatcher([path]) : () => false };
}

function covers(outer: Place, inner: Place): boolean {
  return outer.matches ? outer.matches(inner.path) : inner.path.startsWith(`${outer.path}/`);
}

/** 1 for the same place, less the further one lies inside the other, and 0 for places that are apart. */
export function closeness(one: Place, other: Place): number {
  if (one.path === "" || other.path === "") return 0;
  if (one.path === other.path) return 1;
  if (!covers(one, other) && !covers(other, one)) return 0;
  return 1 / (2 + 2 * Math.abs(one.fixed.length - other.fixed.length));
}

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { valueOf, type Scope } from "./expressions.js";

type Entry = Record<string, unknown>;

/** GitHub's own limit. */
const MOST_ENTRIES = 256;

const entries = z.array(z.record(z.string(), z.unknown())).default([]);
const matrixSchema = z.object({ include: entries, exclude: entries }).catchall(z.array(z.unknown()));

/** A matrix's entries, as GitHub forms them. Null when another job computes it. */
export function matrixEntries(written: unknown, scope: Scope): Entry[] | null {
  if (written === undefined) return [{}];
  const whole = z.record(z.string(), z.unknown()).safeParse(valueOf(written, scope)).data;
  const expanded = whole && Object.entries(whole).map(([key, values]) => [key, valueOf(values, scope)]);
  const matrix = matrixSchema.safeParse(expanded && Object.fromEntries(expanded)).data;
  if (!matrix) return null;

  const { include, exclude, ...axes } = matrix;
  const agrees = (entry: Entry, other: Entry, keys: string[]) =>
    keys.every((key) => isDeepStrictEqual(entry[key], other[key]));
  let product: Entry[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    product = product
      .flatMap((entry) => values.map((value) => ({ ...entry, [key]: value })))
      .slice(0, MOST_ENTRIES * 4);
  }
  const kept = product.filter((entry) => !exclude.some((other) => agrees(entry, other, Object.keys(other))));
  const added = include.filter((extra) => {
    const shared = Object.keys(extra).filter((key) => key in axes);
    const extended = kept.filter((entry) => agrees(entry, extra, shared));
    for (const entry of extended) Object.assign(entry, extra);
    return extended.length === 0;
  });
  return [...kept, ...added];
}

import { ISSUE_SUBTYPES, ISSUE_TYPES, type Analysis } from "./protocol.js";
import type { Run } from "./schema.js";

type Kind = Pick<Analysis, "type" | "subtype">;

/** What the `[TAG]`s of a title say, as in `[DEV][FIX]` or `[DEV/FIX]`. */
export function tagsIn(title: string): Partial<Kind> {
  const tags = [...title.matchAll(/(?<![\p{L}\p{N}_`])[[【]([^[\]【】]*)[\]】]/gu)].flatMap(([, inside = ""]) =>
    inside.split(/[/:,|]/).map((tag) => tag.trim().toUpperCase().replace(/[_ ]/, "-")),
  );
  const first = <T extends string>(known: readonly T[]) => tags.flatMap((tag) => known.filter((one) => one === tag))[0];
  return { type: first(ISSUE_TYPES), subtype: first(ISSUE_SUBTYPES) };
}

/** A tag in the title wins over the analyst, and holds without one. */
export function typeOf(run: Pick<Run, "title" | "analysis">): Analysis["type"] {
  return tagsIn(run.title).type ?? run.analysis?.type ?? "DEV";
}

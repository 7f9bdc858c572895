import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Failure } from "../run/failure.js";
import type { Decision } from "../run/protocol.js";
import { SCHEMA_VERSION, type Run } from "../run/schema.js";
import type { StateDraft } from "../state/draft.js";

export const KNOWLEDGE_FOLDER = "memory/decisions";

/** A page that has reached this takes no further run. */
const FULL_PAGE_BYTES = 200_000;
const MOST = { decisions: 30, text: 600, title: 120, files: 12, path: 200 };

const entrySchema = z.looseObject({
  issue_id: z.string(),
  trace_id: z.string(),
  /** The run succeeded. */
  settled: z.boolean(),
  title: z.string(),
  url: z.string().nullable().default(null),
  finished_at: z.string(),
  decisions: z.array(z.looseObject({ text: z.string(), files: z.array(z.string()).default([]) })),
});

export const pageSchema = z.looseObject({ schema_version: z.literal(SCHEMA_VERSION), runs: z.array(entrySchema) });

export type KnowledgeEntry = z.infer<typeof entrySchema>;
type Page = z.infer<typeof pageSchema>;

function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

function entryOf(run: Run, decisions: Decision[]): KnowledgeEntry {
  const settled = run.status === "succeeded";
  // A decision that names no file is about those that the run changed in the end.
  const changed = (settled && run.review_history.at(-1)?.files_affected) || [];
  const filesByText = new Map<string, string[]>();
  for (const { text, files } of decisions) {
    const line = shorten(text.trim().replace(/\s+/g, " "), MOST.text);
    if (line !== "") filesByText.set(line, [...(filesByText.get(line) ?? []), ...files]);
  }
  const bounded = (files: string[]) => [...new Set(files)].filter(({ length }) => length <= MOST.path);
  return {
    issue_id: run.issue_id,
    trace_id: run.trace_id,
    settled,
    title: shorten(run.title, MOST.title),
    url: run.pr_url ?? run.report_url,
    finished_at: run.finished_at ?? run.started_at,
    decisions: [...filesByText]
      .slice(0, MOST.decisions)
      .map(([text, files]) => ({ text, files: bounded(files.length > 0 ? files : changed).slice(0, MOST.files) })),
  };
}

/** A run's id picks one of 256 series of pages, so that a write reads a page or two however many runs there are. */
async function pageFor(draft: StateDraft, id: string): Promise<{ path: string; page: Page }> {
  const series = createHash("sha256").update(id).digest("hex").slice(0, 2);
  const pathOf = (number: number) => `${KNOWLEDGE_FOLDER}/${series}-${number}.json`;
  let roomy: { path: string; page: Page } | undefined;
  for (let number = 1; ; number++) {
    const path = pathOf(number);
    let page: Page | null;
    try {
      page = await draft.document(path, pageSchema);
    } catch (error) {
      // A page that cannot be read is left for a person to mend, and must not cost the run its write.
      if (error instanceof Failure) continue;
      throw error;
    }
    if (page === null) return roomy ?? { path, page: { schema_version: SCHEMA_VERSION, runs: [] } };
    if (page.runs.some(({ issue_id }) => issue_id === id)) return { path, page };
    if (Buffer.byteLength(JSON.stringify(page, null, 2)) < FULL_PAGE_BYTES) roomy ??= { path, page };
  }
}

/**
 * Adds to the decisions of a run. They are not recalled until it succeeds: call this in that write too, even with none.
 * They then replace those that its issue left before.
 */
export async function keepDecisions(draft: StateDraft, run: Run, decisions: Decision[]): Promise<void> {
  // An analysis that ends in questions has only guessed at their answers.
  if (run.analysis?.go === false && run.plan === null) return;
  const { path, page } = await pageFor(draft, run.issue_id);
  const earlier = page.runs.filter(({ issue_id }) => issue_id === run.issue_id);
  const own = earlier.find(({ trace_id }) => trace_id === run.trace_id);
  const entry = { ...own, ...entryOf(run, [...(own?.decisions ?? []), ...decisions]) };
  const runs = [
    ...page.runs.filter((other) => !earlier.includes(other) || (other.settled && !entry.settled && other !== own)),
    ...(entry.decisions.length > 0 ? [entry] : []),
  ];
  if (!isDeepStrictEqual(runs, page.runs)) draft.putDocument(path, { ...page, runs });
}

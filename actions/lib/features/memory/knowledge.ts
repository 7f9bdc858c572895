import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { pullFromUrl } from "../../run/follow-up.js";
import type { Decision } from "../../run/protocol.js";
import { SCHEMA_VERSION, type Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { StateDraft } from "../../state/draft.js";
import type { StateView } from "../../state/view.js";
import { documentsIn, pastRuns } from "../past-runs.js";

const KNOWLEDGE_FOLDER = "memory/decisions";

/** No run is added to a page that has reached this size. */
const FULL_PAGE_BYTES = 200_000;
const MOST = { decisions: 30, text: 600, title: 120, files: 12, path: 200 };

const entrySchema = z.looseObject({
  issue_id: z.string(),
  title: z.string(),
  url: z.string().nullable().default(null),
  finished_at: z.string(),
  decisions: z.array(z.looseObject({ text: z.string(), files: z.array(z.string()).default([]) })),
  /** The pull request of the issue's later run. If that closes unmerged, this entry counts again. */
  replaced_by: z.number().int().optional(),
});

const pageSchema = z.looseObject({ schema_version: z.literal(SCHEMA_VERSION), runs: z.array(entrySchema) });

type StoredEntry = z.infer<typeof entrySchema>;
type Page = z.infer<typeof pageSchema>;

/** `unmerged`: its pull request is still open. */
export type KnowledgeEntry = StoredEntry & { unmerged: boolean };

export const pullOfEntry = ({ url }: StoredEntry) => pullFromUrl(url)?.number;

/** A dropped entry stays in its page, since a closed pull request can be reopened. */
function counts(entry: StoredEntry, closed: ReadonlySet<number | undefined>): boolean {
  return !closed.has(pullOfEntry(entry)) && (entry.replaced_by === undefined || closed.has(entry.replaced_by));
}

export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** A decision that names no file is linked to the files that the run changed. */
function entryOf(run: Run, decisions: Decision[]): StoredEntry {
  const changed = run.review_history.at(-1)?.files_affected ?? [];
  const filesByText = new Map<string, string[]>();
  for (const { text, files } of decisions) {
    const line = shorten(text.trim().replace(/\s+/g, " "), MOST.text);
    if (line !== "") filesByText.set(line, [...(filesByText.get(line) ?? []), ...files]);
  }
  const bounded = (files: string[]) => [...new Set(files)].filter(({ length }) => length <= MOST.path);
  return {
    issue_id: run.issue_id,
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
  let firstWithSpace: { path: string; page: Page } | undefined;
  for (let number = 1; ; number++) {
    const path = pathOf(number);
    let page: Page | null;
    try {
      page = await draft.document(path, pageSchema);
    } catch (error) {
      // A damaged page is left for a person to fix, and must not make the run's write fail.
      if (error instanceof Failure) continue;
      throw error;
    }
    if (page === null) return firstWithSpace ?? { path, page: { schema_version: SCHEMA_VERSION, runs: [] } };
    if (page.runs.some(({ issue_id }) => issue_id === id)) return { path, page };
    if (Buffer.byteLength(JSON.stringify(page, null, 2)) < FULL_PAGE_BYTES) firstWithSpace ??= { path, page };
  }
}

/**
 * Stores a run's decisions as lasting knowledge, replacing any earlier ones from its issue. Call it with all of the
 * decisions, in the write in which the run succeeds. It ignores a run that has not succeeded, whose decisions are not
 * final.
 */
export async function keepDecisions(draft: StateDraft, run: Run, decisions: Decision[]): Promise<void> {
  if (run.status !== "succeeded") return;
  const entry = entryOf(run, decisions);
  const { path, page } = await pageFor(draft, run.issue_id);
  const pull = pullOfEntry(entry);
  const closed = new Set(draft.queue.closed_pulls);
  // A pull request that was last seen open is no longer followed now, so Harness would never learn that it closed.
  const open = (await draft.view.queue()).pulls.find(({ issue_id }) => issue_id === run.issue_id)?.number;
  const runs = page.runs.flatMap((other) => {
    if (other.issue_id !== run.issue_id) return [other];
    const mayReturn = pull !== undefined && ![pull, open].includes(pullOfEntry(other));
    return mayReturn && (other.replaced_by === pull || counts(other, closed)) ? [{ ...other, replaced_by: pull }] : [];
  });
  if (entry.decisions.length > 0) runs.push(entry);
  if (!isDeepStrictEqual(runs, page.runs)) draft.putDocument(path, { ...page, runs });
}

/** Every entry, whether or not it counts. A damaged page is reported and skipped. */
export async function storedEntries({ log }: Pick<Host, "log">, view: StateView): Promise<StoredEntry[]> {
  const warn = (problem: string) => log.warn(`Some past decisions are left out. ${problem}`);
  return (await documentsIn(view, KNOWLEDGE_FOLDER, pageSchema, warn)).flatMap(({ runs }) => runs);
}

/** The repository's lasting knowledge, without that of pull requests that were closed unmerged. */
export async function readKnowledge(host: Pick<Host, "log">, view: StateView): Promise<KnowledgeEntry[]> {
  const entries = await storedEntries(host, view);
  const { pulls, closed_pulls } = await view.queue();
  // An earlier release kept no list, so the runs are read until a sweep has made one.
  const runs = closed_pulls === undefined && entries.some(pullOfEntry) ? await pastRuns(view, host.log) : [];
  const closed = new Set(closed_pulls ?? runs.flatMap(({ pull }) => (pull?.state === "closed" ? [pull.number] : [])));
  const open = new Set<number | undefined>(pulls.map(({ number }) => number));
  return entries
    .filter((entry) => counts(entry, closed))
    .map((entry) => ({ ...entry, unmerged: open.has(pullOfEntry(entry)) }));
}

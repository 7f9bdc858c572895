import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readText } from "../../base/text-files.js";
import type { Config } from "../../config/schema.js";
import type { Run } from "../../run/schema.js";
import type { Host, Machine } from "../../runtime/host.js";
import type { TrackerHost } from "../../runtime/trackers.js";
import type { StateView } from "../../state/view.js";
import { partOf, recordsAmong, traceOf } from "./entry.js";
import { readMemory } from "./held.js";
import { sentIndex } from "./on-state.js";
import { parsed, snapshotPath, type JournalRecord } from "./record.js";
import {
  blocksOf,
  brief,
  emptyIndex,
  indexOf,
  indexSchema,
  merge,
  PENDING,
  pendingChange,
  type IndexChange,
  type IndexLine,
  type RunIndex,
} from "./run-index.js";
import { ageOf, FRESH_MS, parseSnapshot, type Snapshot } from "./snapshot.js";

/** The three stored forms of a run's memory, from the least trusted to the most. */
interface Tiers {
  /** The local file, and the copy on the state branch or in a backend. */
  snapshots: string[];
  index: string | null;
  journal: JournalRecord[];
}

interface Restored {
  source: "snapshot" | "index" | "journal";
  index: RunIndex;
  /** By record name. A record that the journal has lost is rebuilt from the index or the snapshot. */
  changes: Map<string, IndexChange>;
  /** Where the work stopped, if the snapshot is still current. */
  context: string[];
  /** The tiers that have to be written again. */
  needsRewrite: { index: boolean; snapshot: boolean };
  warnings: string[];
}

type Blocks = Record<string, IndexLine[]>;

function freshSnapshot(run: Run, texts: string[], now: Date): Snapshot | undefined {
  return texts
    .flatMap((text) => parseSnapshot(text) ?? [])
    .filter((snapshot) => snapshot.trace_id === run.trace_id && ageOf(snapshot, now) < FRESH_MS)
    .sort((a, b) => b.at.localeCompare(a.at))[0];
}

function standIn(name: string, blocks: Blocks, todos: RunIndex["todos"]): IndexChange {
  const texts = (title: string) =>
    (blocks[title] ?? []).filter(({ record }) => record === name).map(({ text }) => text);
  const pairs = texts("Identifiers").map((text) => text.split(/ = (.*)/s, 2) as [string, string?]);
  return {
    name,
    summary: texts("Checkpoint")[0] ?? null,
    decisions: texts("Decisions").map((text) => ({ text, files: [] })),
    todos: todos.filter(({ record }) => record === name),
    done: [],
    constraints: texts("Constraints"),
    identifiers: Object.fromEntries(pairs.map(([key, value = ""]) => [key, value])),
  };
}

/** The lines that no record supports. A line that was since pruned, ticked off or replaced is still supported. */
function unsupportedLines(blocks: Blocks, changes: IndexChange[]): string[] {
  const claims = (of: Blocks) =>
    Object.entries(of).flatMap(([title, lines]) => lines.map(({ text }) => `${title}: ${brief(text)}`));
  const supported = new Set(changes.flatMap((change) => claims(blocksOf(merge(emptyIndex(""), change)))));
  return claims(blocks).filter((claim) => !supported.has(claim));
}

/** Restores from the snapshot, or else the index, or else the journal, and keeps only what the journal supports. */
export function restore(run: Run, tiers: Tiers, now: Date): Restored {
  const warnings: string[] = [];
  const snapshot = freshSnapshot(run, tiers.snapshots, now);
  const isSnapshotDamaged = tiers.snapshots.some((text) => parseSnapshot(text) === null);
  if (isSnapshotDamaged) warnings.push("A snapshot cannot be read, and is passed over.");
  const found = parsed(tiers.index, indexSchema);
  const stored = found?.trace_id === run.trace_id ? found : null;

  const own = tiers.journal.filter(({ trace_id, name }) => trace_id === run.trace_id && run.journal.includes(name));
  const changes = new Map<string, IndexChange>(own.map((record) => [record.name, record]));
  const lost = run.journal.filter((name) => !changes.has(name));
  const fallback = stored ? blocksOf(stored) : (snapshot?.blocks ?? {});
  for (const name of lost) changes.set(name, standIn(name, fallback, stored?.todos ?? []));
  if (lost.length > 0)
    warnings.push(`The journal lacks ${lost.join(", ")}. What a lower tier holds of that is kept, unchecked.`);

  const index = indexOf(run, changes);
  const known = [...changes.values(), pendingChange(run)];
  const dropped = (tier: string, blocks: Blocks) =>
    unsupportedLines(blocks, known).map(
      (claim) => `Dropped from the ${tier}, since the journal does not say it. ${claim}`,
    );
  const inSnapshot = dropped("snapshot", snapshot?.blocks ?? {});
  if (snapshot?.isIntact === false) inSnapshot.push("Dropped the snapshot's context and asks, which were edited.");
  const inIndex = dropped("index", stored ? blocksOf(stored) : {});
  const isIndexWrong = run.journal.length > 0 && !isDeepStrictEqual(stored, index);
  warnings.push(...inSnapshot, ...inIndex);
  if (isIndexWrong && inIndex.length === 0)
    warnings.push(`The index is ${stored ? "incomplete" : "missing or damaged"}, and is rebuilt from the journal.`);

  // If any part of the snapshot is wrong, its context is not trusted either.
  const isCurrent = inSnapshot.length === 0 && snapshot?.records === run.journal.length;
  return {
    source: snapshot ? "snapshot" : stored ? "index" : "journal",
    index,
    changes,
    context: isCurrent && snapshot.rounds === run.usage.rounds ? snapshot.context : [],
    needsRewrite: { index: isIndexWrong, snapshot: isSnapshotDamaged || inSnapshot.length > 0 },
    warnings,
  };
}

export function recoverySummary({ source, index, warnings }: Restored): string {
  const counts = [
    `checkpoint ${index.checkpoint?.record ?? PENDING}`,
    `decisions ${index.decisions.length}`,
    `open TODOs ${index.todos.filter(({ done }) => !done).length}`,
    `constraints ${index.constraints.length}`,
    `warnings ${warnings.length}`,
  ];
  return `memory restored from the ${source}: ${counts.join(", ")}`;
}

export function localSnapshot({ home }: Machine, id: string): string | null {
  return home ? join(home.own, snapshotPath(id)) : null;
}

/** Reads the three tiers, and restores the run's memory from them. It changes nothing. */
export async function recoverMemory(host: TrackerHost & Pick<Host, "log">, config: Config, view: StateView, run: Run) {
  const id = run.issue_id;
  const file = localSnapshot(host.machine, id);
  const [local, kept, { held, lost, problems, ignored }] = await Promise.all([
    // A file that cannot be read counts as a damaged one.
    file && readText(file).catch(() => ""),
    view.file(snapshotPath(id)),
    readMemory(host, config, view, run, (key) => traceOf(key) === run.trace_id),
  ]);
  for (const text of ignored) host.log.warn(`${id}: ${text}`);
  const [index, snapshot] = ["index", "snapshot"].map((part) => held.find(({ key }) => partOf(key) === part));
  const isRecordLost = lost.some((key) => partOf(key) === "record");
  const journal = held.flatMap((entry) => recordsAmong([entry]).map((record) => ({ record, backend: entry.backend })));
  const tiers = {
    snapshots: [local, kept ?? snapshot?.text ?? null].filter((copy) => copy !== null).map(String),
    index: index?.text ?? (isRecordLost ? await sentIndex(view, id) : null),
    journal: journal.map(({ record }) => record),
  };
  const restored = restore(run, tiers, new Date());
  restored.warnings.unshift(...problems);
  return { restored, journal };
}

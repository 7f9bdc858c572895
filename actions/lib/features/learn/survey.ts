// Finds out which finished runs have something that the learner has not read.
import { createHash } from "node:crypto";
import type { Log } from "../../report/log.js";
import { pullFromUrl } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { hasEnded } from "../../run/transitions.js";
import type { StateView } from "../../state/view.js";
import type { ListedPull } from "../../trackers/github/pull-history.js";
import type { SeenPull } from "../follow-up/pull-states.js";
import { pastRuns } from "../past-runs.js";
import type { Bookmark, Mark } from "./bookmark.js";
import type { Feedback, FeedbackReader } from "./feedback.js";

const MOST_RUNS = 500;
const LISTED_PAGES = 5;
/** At about five requests each, under a third of the hourly rate limit of a job's token. */
const MOST_PULLS = 60;

export interface StudiedRun {
  run: Run;
  /** The run as it is now, or as it was last read if it was not looked at. */
  mark: Mark;
  /** Since the learner last read the run, it has finished, been merged or closed, or had a word from a maintainer. */
  isNew: boolean;
  /** Set if its pull request was read. */
  pull?: SeenPull & { feedback: Feedback[] };
}

export interface SurveySources {
  /** Null with no GitHub. */
  reader: FeedbackReader | null;
  /** For work that has no pull request. */
  isMerged(run: Run): Promise<boolean>;
}

const endOf = (run: Run) => run.finished_at ?? run.started_at;
const numberOf = (run: Run) => pullFromUrl(run.pr_url)?.number;
const hashOf = (feedback: Feedback[]) =>
  feedback.length === 0 ? "" : createHash("sha256").update(JSON.stringify(feedback)).digest("hex").slice(0, 16);

/** Each issue's latest finished run, the newest first. */
export async function finishedRuns(view: StateView, log: Log): Promise<Run[]> {
  const ended = (await pastRuns(view, log, MOST_RUNS)).filter((run) => hasEnded(run.status));
  const latest = new Map(ended.reverse().map((run) => [run.issue_id, run]));
  return [...latest.values()]
    .reverse()
    .sort((a, b) => endOf(b).localeCompare(endOf(a)))
    .slice(0, MOST_RUNS);
}

/** Adds what the run's pull request says now. */
export async function withPull(studied: StudiedRun, reader: FeedbackReader | null): Promise<StudiedRun> {
  const { run, mark } = studied;
  const number = numberOf(run);
  if (reader === null || number === undefined) return studied;
  const { details, feedback, isWhole } = await reader.read(run, number);
  const updated = isWhole ? (details?.updatedAt ?? "") : null;
  return {
    ...studied,
    mark: { ...mark, fate: details?.state ?? mark.fate, updated, said: hashOf(feedback) },
    pull: { id: run.issue_id, number, details, feedback },
  };
}

/** A pull request that is not listed has been quiet for long, unless the repository is very busy. */
function mayHaveChanged({ fate, updated }: Mark, listed: ListedPull | undefined): boolean {
  if (updated === null) return true;
  return listed ? listed.updatedAt !== updated || listed.state !== fate : fate === "open";
}

function hasNews(before: Mark, { fate, said }: Mark): boolean {
  return (fate !== before.fate && fate !== "open") || (said !== before.said && said !== "");
}

/** Looks at `runs` until `maxNew` of them are new. The others keep their marks, and so wait for the next time. */
export async function survey(runs: Run[], read: Bookmark["read"], sources: SurveySources, maxNew: number) {
  const { reader } = sources;
  const markOf = (run: Run) => (read[run.issue_id]?.ended === endOf(run) ? read[run.issue_id] : undefined);
  const [unread, readBefore] = [runs.filter((run) => !markOf(run)), runs.filter(markOf)];
  const numbers = readBefore.flatMap((run) => numberOf(run) ?? []);
  const listed = reader && numbers.length > 0 ? await reader.github.changedPulls(numbers, LISTED_PAGES) : [];

  const all: StudiedRun[] = [];
  const left = { runs: maxNew, pulls: MOST_PULLS };
  for (const run of [...unread, ...readBefore]) {
    const before = markOf(run);
    const mark = before ?? { ended: endOf(run), fate: run.pull?.state ?? null, updated: null, said: "" };
    const number = reader ? numberOf(run) : undefined;
    const isDue =
      number === undefined ||
      mayHaveChanged(
        mark,
        listed.find((pull) => pull.number === number),
      );
    let studied: StudiedRun = { run, mark, isNew: false };
    if (isDue && left.runs > 0 && (number === undefined || left.pulls-- > 0)) {
      if (number !== undefined) studied = await withPull(studied, reader);
      else if (mark.fate !== "merged" && (await sources.isMerged(run))) studied.mark = { ...mark, fate: "merged" };
      studied.isNew = before === undefined || hasNews(before, studied.mark);
      left.runs -= Number(studied.isNew);
    }
    all.push(studied);
  }
  return all;
}

/** The bookmark's `read` once the new runs have been read. Entries for runs that are now too old are dropped. */
export function marksAfter(read: Bookmark["read"], all: StudiedRun[]): Bookmark["read"] {
  const marked = all.filter(({ run, mark, isNew }) => isNew || read[run.issue_id]?.ended === mark.ended);
  return Object.fromEntries(marked.map(({ run, mark }) => [run.issue_id, mark]));
}

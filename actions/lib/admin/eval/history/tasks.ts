import { join } from "node:path";
import { z } from "zod";
import { Failure } from "../../../base/failure.js";
import { someOf } from "../../../base/text.js";
import { readChange, withoutSource } from "../../../evidence/change.js";
import { isTestPath } from "../../../evidence/test-paths.js";
import { failureOf, passedTests } from "../../../features/repair/trial.js";
import { changesBetween } from "../../../git/commits.js";
import type { Git } from "../../../git/git.js";
import { oneLine } from "../../../report/escape.js";
import type { Log } from "../../../report/log.js";
import { counted } from "../../../report/wording.js";
import type { Judge } from "../judge.js";
import { readStored, writeAtomically } from "../results.js";
import { copyObjects, jsonDigest, type EvalTask, type Overlay } from "../task.js";
import { PreparedTask, type EvalContext } from "../trial.js";
import { pastChanges, reasonToSkip, SKIP_REASONS, type PastChange, type SkipReason } from "./commits.js";
import { requestOf, ungivenNames, type PastRequest, type ReadIssue } from "./request.js";

/** After this many, older commits are unlikely to set up either. */
const MOST_BROKEN_IN_A_ROW = 8;
const LONGEST_SLUG = 40;

const builtSchema = z.object({
  request: z.object({ title: z.string(), body: z.string(), issue: z.number().nullable() }),
  fail_to_pass: z.array(z.string()),
  pass_to_pass: z.array(z.string()),
});
const skipSchema = z.object({ skipped: z.enum(Object.keys(SKIP_REASONS) as SkipReason[]), detail: z.string() });
const findingSchema = z.union([builtSchema, skipSchema]);

type Built = z.infer<typeof builtSchema>;
type Skip = z.infer<typeof skipSchema>;

export interface HistorySearch {
  /** The user's repository, which is only read. */
  git: Git;
  tip: string;
  wanted: number;
  readIssue: ReadIssue;
  /** Keeps what was found out about each commit. */
  dir: string;
  jobs: number;
  /** No commit is tried after this time, in milliseconds since the epoch. */
  deadline: number;
  log: Log;
  signal: AbortSignal;
}

export interface HistorySummary {
  wanted: number;
  /** How many commits were looked at. */
  commits: number;
  skipped: Partial<Record<SkipReason, number>>;
  /** Why the search ended with fewer tasks than were wanted. */
  ended: "history" | "shallow" | "no_setup" | "time" | "interrupted" | null;
  tasks: { task: string; commit: string; issue: number | null; fail_to_pass: number; pass_to_pass: number }[];
}

/** Agents see the id, so it holds nothing of the commit's hash. */
function idOf({ commit, date }: PastChange, { title }: PastRequest): string {
  const slug = title
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join("-")
    .slice(0, LONGEST_SLUG)
    .replace(/-$/, "");
  return [date, slug, parseInt(jsonDigest(commit).slice(0, 4), 16)].filter(Boolean).join("-");
}

/** An agent cannot know which packages the hidden tests use, so a task must work with the earlier manifests. */
function fixOf({ files }: PastChange): Overlay {
  const changes = files.filter(({ role }) => role === "source" || role === "docs");
  const kept = changes.map(({ path, kind, mode, object }) => ({ path, kind, mode, object }));
  return () => Promise.resolve(kept);
}

async function taskOf(source: Git, change: PastChange, built: Built): Promise<EvalTask> {
  const [before, after] = [await source.treeOf(change.parent), await source.treeOf(change.commit)];
  const { title, body } = built.request;
  return {
    id: idOf(change, built.request),
    issue: { title, body },
    digest: jsonDigest([change.commit, built]),
    commands: {},
    tree: (git) => copyObjects(source, git, [before, after]).then(() => before),
    hidden: {
      mustPass: [...built.fail_to_pass, ...built.pass_to_pass],
      // Every test becomes the commit's, since one that an agent wrote could weaken a hidden test or clash with it.
      files: async (git, _, work) =>
        changesBetween(git, work, await withoutSource(git, work, await readChange(git, work, after), ["test"])),
    },
    fix: fixOf(change),
  };
}

/** Cargo's and pytest's. They are part of the fix's own comments, so another solution would not have them. */
function isDocTest(name: string): boolean {
  const file = /^(\S+\.(py|rst|md|txt))::/.exec(name)?.[1];
  return file === undefined ? /^\S+ doc > /.test(name) : !isTestPath(file);
}

/** Each side is run twice, and a test counts only if its two results agree. */
async function measure(judge: Judge, change: PastChange, request: PastRequest): Promise<Built | Skip> {
  const base = await judge.baseCi();
  if (passedTests(base) === 0) return { skipped: "no_setup", detail: failureOf(base) ?? "CI runs no test." };
  const fix = await judge.patchOf(fixOf(change));
  const noProof = (detail: string): Skip => ({ skipped: "no_proof", detail });
  const before = await judge.runTests("", 0);
  if (before.isGreen) return noProof("The commit's tests pass without its change.");
  const after = await judge.runTests(fix, 0);
  const passing = [...after.passed].filter((name) => !isDocTest(name)).sort();
  if (passing.every((name) => before.passed.has(name))) return noProof(after.output);

  const [beforeAgain, afterAgain] = [await judge.runTests("", 0), await judge.runTests(fix, 0)];
  const steady = passing.filter(
    (name) => afterAgain.passed.has(name) && before.passed.has(name) === beforeAgain.passed.has(name),
  );
  const fail_to_pass = steady.filter((name) => !before.passed.has(name));
  if (fail_to_pass.length === 0) return noProof("The tests that the change seems to mend are flaky.");
  return { request, fail_to_pass, pass_to_pass: steady.filter((name) => before.passed.has(name)) };
}

async function examine(context: EvalContext, search: HistorySearch, change: PastChange): Promise<Built | Skip> {
  const { git, log, signal } = search;
  const request = await requestOf(git, change, search.readIssue);
  if (request === null) return { skipped: "no_request", detail: "" };
  const names = await ungivenNames(git, change, request);
  if (names.length > 0) return { skipped: "unnamed", detail: someOf(names) };

  log.info(`Testing ${change.commit.slice(0, 8)}: ${oneLine(request.title, 80)}`);
  const task = await taskOf(git, change, { request, fail_to_pass: [], pass_to_pass: [] });
  try {
    return await PreparedTask.with(context, task, ({ judge }) => measure(judge!, change, request));
  } catch (error) {
    if (!signal.aborted && (!(error instanceof Failure) || error.code === "config")) throw error;
    return { skipped: "no_setup", detail: (error as Error).message };
  }
}

/** The newest commits that make valid tasks. What was found out about a commit is kept, so a search resumes. */
export async function tasksFromHistory(context: EvalContext, search: HistorySearch) {
  const { git, wanted, log, signal } = search;
  const tasks: EvalTask[] = [];
  const summary: HistorySummary = { wanted, commits: 0, skipped: {}, ended: null, tasks: [] };
  const pathOf = ({ commit }: PastChange) => join(search.dir, `${commit}.json`);
  const store = (change: PastChange, finding: Built | Skip) =>
    writeAtomically(pathOf(change), `${JSON.stringify(finding, null, 2)}\n`);
  /** The machine or the network may be at fault for these, so they are stored only once an older commit has worked. */
  const broken: [PastChange, Skip][] = [];

  function countSkip(reason: SkipReason): void {
    summary.commits += 1;
    summary.skipped[reason] = (summary.skipped[reason] ?? 0) + 1;
  }

  /** Null when it was not found out in time. */
  async function findingOf(change: PastChange): Promise<Built | Skip | null> {
    const stored = await readStored(pathOf(change), findingSchema);
    if (stored || Date.now() >= search.deadline) return stored;
    const finding = await examine(context, search, change);
    if (signal.aborted) return null;
    const name = change.commit.slice(0, 8);
    if (!("skipped" in finding) || finding.skipped !== "no_setup") await store(change, finding);
    else if (broken.length === 0) log.detail(`${name}: ${SKIP_REASONS.no_setup}`, finding.detail);
    if ("skipped" in finding) log.info(`Skipped ${name}: ${SKIP_REASONS[finding.skipped]}`);
    return finding;
  }

  async function take(change: PastChange, finding: Built | Skip): Promise<void> {
    if (!("skipped" in finding) || finding.skipped === "no_proof")
      for (const entry of broken.splice(0)) await store(...entry);
    if ("skipped" in finding) {
      if (finding.skipped === "no_setup") broken.push([change, finding]);
      return countSkip(finding.skipped);
    }
    const task = await taskOf(git, change, finding);
    const counts = { fail_to_pass: finding.fail_to_pass.length, pass_to_pass: finding.pass_to_pass.length };
    tasks.push(task);
    summary.commits += 1;
    summary.tasks.push({ task: task.id, commit: change.commit, issue: finding.request.issue, ...counts });
    log.info(`[${tasks.length}/${wanted}] ${task.id}: the commit makes ${counted(counts.fail_to_pass, "test")} pass`);
  }

  const changes = pastChanges(git, search.tip);
  async function nextCandidates(count: number): Promise<PastChange[]> {
    const candidates: PastChange[] = [];
    while (candidates.length < count && !signal.aborted) {
      const next = await changes.next();
      if (next.done) break;
      const reason = reasonToSkip(next.value);
      if (reason) countSkip(reason);
      else candidates.push(next.value);
    }
    return candidates;
  }

  while (tasks.length < wanted && summary.ended === null) {
    const batch = await nextCandidates(Math.min(search.jobs, wanted - tasks.length));
    const findings = await Promise.all(batch.map(findingOf));
    for (const [index, finding] of findings.entries()) if (finding) await take(batch[index]!, finding);
    if (signal.aborted) summary.ended = "interrupted";
    else if (findings.includes(null)) summary.ended = "time";
    else if (broken.length >= MOST_BROKEN_IN_A_ROW) summary.ended = "no_setup";
    else if (batch.length === 0)
      summary.ended = (await git.text(["rev-parse", "--is-shallow-repository"])) === "true" ? "shallow" : "history";
  }
  return { tasks, summary };
}

// Measures what proves a change: the tests and commands that pass with it, and fail without it.
import { createHash } from "node:crypto";
import type { Config } from "../config/schema.js";
import { changesBetween } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { failingIn } from "../run/amendments.js";
import type { Proof, Witness } from "../run/evidence-schema.js";
import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { headOf } from "../run/transitions.js";
import { commitWith, readChange, withoutSource, type ChangedFile, type Role } from "./change.js";
import { recordResults, type Checks } from "./checks.js";
import { RERUN_MS } from "./ci-steps.js";
import { durationOf, resultByExitCode, testsOf, withRerun, type CiRun } from "./ci-table.js";
import { checkEdits, flagsIn } from "./flags.js";
import { withNewNames } from "./renamed-tests.js";
import { copiedNames } from "./shortcuts.js";
import { brokenBy, ciSuite, criterionSuite, patienceFor, testsIn, type Suite } from "./suites.js";
import { isTestPath } from "./test-paths.js";
import { undoEachPart } from "./undo.js";
import { changedTestFinder, witnessesIn, type Witnesses } from "./witnesses.js";

export interface ProofParts {
  git: Git;
  checks: Checks;
  config: Config;
}

const MOST_NAMES = 200;
const SHORTEST_UNDO_MS = 60_000;
const REFACTOR = /\b(refactor|clean ?up|tidy|simplif|deduplicat|reorgani[sz])|\bno (change (in|of) )?behaviou?r/i;

/** The issue decides this, and not the executor, who would gain by it. */
function isRefactor({ title, body, plan }: Run, before: CheckResult[]): boolean {
  return REFACTOR.test(title) || (before.every(({ passed }) => passed) && REFACTOR.test(`${body}\n${plan?.summary}`));
}

function kindOf(run: Run, files: ChangedFile[], before: CheckResult[], { tests, checks }: Witnesses): Proof["kind"] {
  const has = (role: Role) => files.some((file) => file.role === role);
  if (!has("source") && !has("manifest")) return has("test") ? "tests" : "docs";
  if (tests.length + checks.length > 0) return "proven";
  if (!has("source") && has("test")) return "tests";
  return isRefactor(run, before) ? "refactor" : "unproven";
}

/** A test that is proof in any suite is proof, and it is weak only if it is weak in all. */
function merged(all: Witnesses[]): Witnesses {
  const strongest = (witnesses: Witness[]) => {
    const sorted = witnesses.toSorted((a, b) => Number(a.weak) - Number(b.weak));
    return [...new Map(sorted.toReversed().map((witness) => [witness.name, witness])).values()].reverse();
  };
  const tests = strongest(all.flatMap((each) => each.tests));
  const proving = new Set(tests.map(({ name }) => name));
  const rest = (key: "guards" | "hollow" | "skipped") =>
    [...new Set(all.flatMap((each) => each[key]))].filter((name) => !proving.has(name)).slice(0, MOST_NAMES);
  // CI's exit code adds nothing to a test or a criterion that is named.
  const named = all.flatMap((each) => each.checks).filter(({ name }) => name !== "CI");
  const checks = strongest(named.length + tests.length > 0 ? named : all.flatMap((each) => each.checks));
  return {
    tests: tests.slice(0, MOST_NAMES),
    checks,
    guards: rest("guards"),
    hollow: rest("hollow"),
    skipped: rest("skipped"),
  };
}

/**
 * Runs a suite on a variant. A failure must happen twice, since luck is no proof. `confirmed` holds the tests that have
 * already done so there, and gains this suite's.
 */
async function confirmedTrial({ checks, config }: ProofParts, commit: string, suite: Suite, confirmed: Set<string>) {
  const newlyFailing = (run: CiRun) =>
    [...testsIn(run)].flatMap(([name, status]) =>
      status === "failed" && suite.tests.get(name) !== "failed" ? name : [],
    );
  const first = await checks.trial(commit, suite.steps, patienceFor(suite) + RERUN_MS);
  const isInDoubt =
    newlyFailing(first).some((name) => !confirmed.has(name)) ||
    brokenBy(suite, first).some((step) => testsOf(step, "failed").length === 0);
  if (!isInDoubt || durationOf(first.steps) > RERUN_MS || config.ci.retries === 0) return first;
  const both = withRerun(first, await checks.trial(commit, suite.steps, RERUN_MS));
  for (const name of newlyFailing(both)) confirmed.add(name);
  return both;
}

/** Returns the change that writes down the proof, and what else a reader should know about the diff. */
export async function measureProof(parts: ProofParts, run: Run): Promise<(run: Run) => void> {
  const { git, checks, config } = parts;
  const [base, head] = [run.base_commit, headOf(run)];
  const commands = commandsOf(criteriaOf(run));
  const measured = [
    await git.treeOf(base),
    await git.treeOf(head),
    criteriaOf(run).map(({ id, command }) => [id, command]),
  ];
  const key = createHash("sha256").update(JSON.stringify(measured)).digest("hex").slice(0, 16);
  if (run.proof?.key === key) return () => {};

  const started = Date.now();
  const files = await readChange(git, base, head);
  // After a later request, the issue's examples may no longer hold.
  const issue = run.follow.asked?.length || run.follow.current ? "" : `${run.title}\n${run.body}`;
  const flags = flagsIn(files, { issue, commands, copied: await copiedNames(git, base, files, issue) });
  const edits = await checkEdits(git, run, files, flags);
  const before = await checks.runCommands(base, commands, { baseline: true });
  const hasSource = files.some(({ role }) => role === "source");
  // The new tests may need a new package. Other changes of a manifest are part of what has to be proved.
  const needsPackages = hasSource && flags.some(({ kind }) => kind === "dependency");
  const without = await withoutSource(
    git,
    base,
    files,
    needsPackages ? ["test", "docs", "manifest"] : ["test", "docs"],
  );
  const tree = await git.treeOf(without);
  const isWhole = tree === (await git.treeOf(head));

  const ci = await checks.ciRuns(head);
  const onWork = testsIn(ci?.work);
  const onBase = withNewNames(testsIn(ci?.base), onWork);
  const facts = { onBase, onWork, codeOf: changedTestFinder(files) };
  const suites: Suite[] = [];
  const witnesses: Witnesses[] = [];
  const withoutResults: CheckResult[] = [];
  const confirmed = new Set<string>();
  for (const { command, passed } of before) {
    const suite = await criterionSuite(checks, run, command);
    suites.push(suite);
    // A guard can only become proof through a new test, and CI's results show those.
    if (passed && (without === base || facts.onWork.size > 0)) continue;
    const trial = isWhole ? null : await confirmedTrial(parts, without, suite, confirmed);
    witnesses.push(witnessesIn(suite, trial, facts));
    if (trial && (without !== base || brokenBy(suite, trial).length === 0))
      withoutResults.push(resultByExitCode(command, tree, trial));
  }
  if (ci) {
    const suite = ciSuite(ci.work);
    suites.push(suite);
    const isBase =
      !files.some(({ role }) => role === "test") &&
      [...suite.tests.keys()].every((name) => onBase.get(name) === suite.tests.get(name));
    if (!isBase)
      witnesses.push(
        witnessesIn(suite, isWhole ? null : await confirmedTrial(parts, without, suite, confirmed), facts),
      );
  }

  const found = merged(witnesses);
  const kind = kindOf(run, files, before, found);
  const budgetMs = config.ci.undo_ms ?? Math.max(SHORTEST_UNDO_MS, durationOf(ci?.work.steps ?? []));
  const undo = kind === "proven" ? await undoEachPart({ git, checks, base, head, files, suites, budgetMs }) : null;
  const isTestable = hasSource && (facts.onWork.size > 0 || files.some(({ role }) => role === "test"));
  const proof = { key, kind, is_testable: isTestable, ...found, undo, duration_ms: Date.now() - started };
  return (saved) => {
    recordResults(criteriaOf(saved), "before", before);
    recordResults(criteriaOf(saved), "without_change", withoutResults);
    Object.assign(saved, { proof, flags, check_edits: edits });
  };
}

/** Runs commands on the base's source with the work's tests. Empty if the work changes no test. */
export async function withoutChange(git: Git, checks: Checks, base: string, work: string, commands: string[]) {
  const commit = await withoutSource(git, base, await readChange(git, base, work), ["test"]);
  return commit === base ? [] : checks.runCommands(commit, commands, { baseline: true });
}

/** For work that passes its checks: the criteria that pass only because their tests were rewritten since the commit `since`. */
export async function rewrittenCriteria(git: Git, checks: Checks, run: Run, since: string): Promise<Criterion[]> {
  const head = headOf(run);
  const undo = (await changesBetween(git, head, since)).filter(
    ({ path, kind }) => kind === "edited" && isTestPath(path),
  );
  if (undo.length === 0) return [];
  const criteria = criteriaOf(run);
  const results = await checks.runCommands(await commitWith(git, head, undo), commandsOf(criteria), { baseline: true });
  return failingIn(results, criteria);
}

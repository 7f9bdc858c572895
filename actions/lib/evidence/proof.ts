import { z } from "zod";
import { applyChanges, changesBetween, commitTree, type Change } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { failingIn } from "../run/amendments.js";
import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { headOf, setNotice } from "../run/transitions.js";
import { recordResults, type Checks } from "./checks.js";
import { isInvoked, isTestPath } from "./test-paths.js";

const NOTHING_PROVED =
  "Every command is a guard: it passes without this change too. The checks show that nothing broke, not that " +
  "anything is new.";

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string()) });

async function packageScripts(git: Git, commit: string, path: string): Promise<string> {
  try {
    const manifest: unknown = JSON.parse(new TextDecoder().decode((await git.readFile(commit, path)) ?? undefined));
    return Object.values(scriptsSchema.parse(manifest).scripts).join("\n");
  } catch {
    return "";
  }
}

/** Changes that could make a check pass without the work being right. */
async function checkEdits(git: Git, run: Run, changes: Change[]): Promise<Run["check_edits"]> {
  const scripts = [...commandsOf(criteriaOf(run)), run.plan?.ci_command ?? ""];
  if (isInvoked("package.json", scripts)) scripts.push(await packageScripts(git, run.base_commit, "package.json"));
  if (isInvoked("Makefile", scripts)) scripts.push(String((await git.readFile(run.base_commit, "Makefile")) ?? ""));

  const edits: Run["check_edits"] = [];
  for (const { path, kind } of changes) {
    if (isTestPath(path) && kind !== "added") {
      edits.push({ path, change: kind === "deleted" ? "test_deleted" : "test_edited" });
    } else if (isInvoked(path, scripts) && (!isTestPath(path) || path.endsWith("conftest.py"))) {
      const scriptsAt = (commit: string) => packageScripts(git, commit, path);
      const harmless =
        path.endsWith("package.json") && (await scriptsAt(run.base_commit)) === (await scriptsAt(headOf(run)));
      if (!harmless) edits.push({ path, change: "invoked" });
    }
  }
  return edits;
}

/**
 * Runs the new tests on the base's source. This exposes a check that failed on the base only because its test file was
 * missing, or whose test is empty.
 */
export async function withoutChange(
  git: Git,
  checks: Checks,
  base: string,
  changes: Change[],
  before: CheckResult[],
): Promise<CheckResult[]> {
  const tests = changes.filter(({ path }) => isTestPath(path));
  if (tests.length === 0) return [];
  const commit = await commitTree(git, await applyChanges(git, base, tests), [base], "The new tests alone", new Date());
  return checks.runCommands(commit, commandsOf(before.filter(({ passed }) => !passed)), { baseline: true });
}

/** Measures how much the passing checks prove, and returns the change that writes it down. */
export async function measureProof(git: Git, checks: Checks, measured: Run): Promise<(run: Run) => void> {
  const changes = await changesBetween(git, measured.base_commit, headOf(measured));
  const before = await checks.runCommands(measured.base_commit, commandsOf(criteriaOf(measured)), { baseline: true });
  const alone = await withoutChange(git, checks, measured.base_commit, changes, before);
  const edits = await checkEdits(git, measured, changes);
  return (run) => {
    const criteria = criteriaOf(run);
    recordResults(criteria, "before", before);
    recordResults(criteria, "without_change", alone);
    run.check_edits = edits;
    const proves = criteria.some((criterion) => (criterion.without_change ?? criterion.before)?.passed === false);
    setNotice(run, NOTHING_PROVED, before.length > 0 && !proves);
  };
}

/** For work that passes its checks: the criteria that pass only because their tests were rewritten since the commit `since`. */
export async function rewrittenCriteria(git: Git, checks: Checks, run: Run, since: string): Promise<Criterion[]> {
  const head = headOf(run);
  const undo = (await changesBetween(git, head, since)).filter(
    ({ path, kind }) => kind === "edited" && isTestPath(path),
  );
  if (undo.length === 0) return [];
  const commit = await commitTree(git, await applyChanges(git, head, undo), [head], "The old tests", new Date());
  const criteria = criteriaOf(run);
  const results = await checks.runCommands(commit, commandsOf(criteria), { baseline: true });
  return failingIn(results, criteria);
}

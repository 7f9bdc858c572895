import { posix } from "node:path";
import { z } from "zod";
import type { AgentContext, AgentOutcome } from "../../agent/context.js";
import { runLoop } from "../../agent/loop.js";
import { quote } from "../../agent/prompt-text.js";
import { fileOverview } from "../../agent/roles/files.js";
import { guideSection, joinSections } from "../../agent/roles/sections.js";
import { shellWord, someOf } from "../../base/text.js";
import { countOf, testsOf, type CiRun } from "../../evidence/ci-table.js";
import { sourceText, type Commands } from "../../run/check-commands.js";
import { invocationsIn, labelOf, runsTests, scriptOf, stepsOf, wordsOf, type Step } from "../../workspace/shell.js";
import { withProposal, type CommandSearch } from "./settle.js";
import { afterBreaking, failureOf, hasRunTests, passedTests, tryCommands, type CommandTrial } from "./trial.js";

const HIDES_FAILURE =
  /\|\||[^&>|]&\s*($|\n)|\bset \+[eo]|\b(exit 0|trap|if|while|until)\b|(^|[\s;(])! |passWithNoTests|--exit-zero|failure\.?ignore|--fail-never|\s-fn\b|\bmake\b.* (-i|--ignore-errors)\b/i;
const EDITS_FILES = /^(rm|mv|truncate|patch|sed( -\w+)* -i\S*|git (rm|mv|apply|checkout|stash)|find .* -delete)( |$)/;
const FILTERS_BY_VARIABLE = /\b(PYTEST_ADDOPTS|GOFLAGS|MOCHA_OPTIONS|GTEST_FILTER)=/;

/**
 * For each test runner: its name in a command, its options that select tests, and the argument that means "all paths".
 * That argument is null for a runner that takes no paths.
 */
const RUNNERS: [name: RegExp, filters: RegExp, allPaths: string | null][] = [
  [/\bpy\.?test$/, /^(-k|-m|--deselect|--ignore(-glob)?)$/, ""],
  [/\bunittest( discover)?$/, /^(-k|-p|--pattern)$/, ""],
  [/^node .*--test$/, /^--test-(name|skip)-pattern$/, ""],
  [
    /\b(jest|mocha|vitest( run)?|bun test)$/,
    /^(-t|-g|-f|--grep|--testNamePattern|--testPath\w+|--exclude|--ignore)$/,
    "",
  ],
  [/^(npm|pnpm|yarn)( run)? test$/, /^(-t|-g|--grep|--test\w+Pattern\w*|--test-name-pattern)$/, ""],
  [/^go test$/, /^--?(run|skip)$/, "./..."],
  [/^cargo test$/, /^--(skip|test|bin)$/, ""],
  [/\bmvnw?$/, /^(-Dtest|-D(excludedG|g)roups|-pl)$/, null],
  [/\bgradlew?$/, /^--tests$/, null],
  [/^ctest$/, /^(-R|-E|-L|-LE|--(tests|exclude)-regex)$/, null],
];
const TAKES_VALUE =
  /^(-[cpnrsow]|--(config|require|import|loader|rootdir|features|manifest-path|exclude|cov|ui|reporter)|-tags)$/;

/** The step without any option or path that selects among the runner's tests. */
function withoutFilters(step: Step): Step {
  const words = wordsOf(step.command);
  for (let length = words.length; length > 0; length--) {
    const [, filters, allPaths] = RUNNERS.find(([name]) => name.test(words.slice(0, length).join(" "))) ?? [];
    if (!filters) continue;
    const isFilter = (word = "") => filters.test(word.replace(/=.*/s, ""));
    const rest = words.slice(length).filter((word, index, all) => {
      const previous = all[index - 1] ?? "";
      if (isFilter(word) || filters.test(previous)) return false;
      return allPaths === null || word.startsWith("-") || TAKES_VALUE.test(previous);
    });
    const whole = [...words.slice(0, length), ...rest, allPaths ?? ""].join(" ").trim();
    return { ...step, command: step.command.replace(words.join(" "), () => whole) };
  }
  return step;
}

const ranCount = (run: CiRun | null) => (run ? countOf(run, "passed") + countOf(run, "failed") : 0);
const greenSteps = ({ ci }: CommandTrial) =>
  ci?.steps
    .filter(({ exitCode }) => exitCode === 0)
    .flatMap(({ step }) => stepsOf(step.command))
    .map(({ command }) => command) ?? [];

const SUITE_FILE = /([._-](test|spec)\.\w+|(^|\/)test_[^/]*\.py)$/;
const MOST_BROKEN_FILES = 500;

/**
 * The test files that the commands never run. If the commands name some test files, or a folder of them, the other test
 * files are broken on purpose to see whether the result changes.
 */
async function skippedTestFiles(
  { project, measure }: CommandSearch,
  trial: CommandTrial,
  steps: Step[],
): Promise<string[]> {
  const words = invocationsIn(trial.commands.ci ?? "")
    .flat()
    .map((word) => posix.normalize(word).replace(/\/$/, ""));
  const files = project.find(SUITE_FILE);
  const mentioned = files.filter((path) => words.some((word) => `/${path}`.endsWith(`/${word}`)));
  const named =
    mentioned.length > 0 ? mentioned : files.filter((path) => words.some((word) => path.startsWith(`${word}/`)));
  const extensions = named.map((path) => posix.extname(path));
  const others = files
    .filter((path) => !named.includes(path) && extensions.includes(posix.extname(path)))
    .slice(0, MOST_BROKEN_FILES);
  if (others.length === 0) return [];
  const hasTestResults = ranCount(trial.ci) > 0;
  const nonFailingSteps = steps.map((step) =>
    hasTestResults ? { ...step, command: `{\n${step.command}\n} || :` } : step,
  );
  const listOthers = `printf '%s\\0' ${others.map(shellWord).join(" ")}`;
  const broken = await measure(trial.commands, afterBreaking(listOthers, nonFailingSteps));
  const errorCount = (run: CiRun) => run.steps.flatMap(({ results }) => results?.errors ?? []).length;
  const outcome = (run: CiRun | null) =>
    run && [countOf(run, "passed"), countOf(run, "failed"), errorCount(run)].join();
  const isUnnoticed = hasTestResults
    ? outcome(broken) === outcome(trial.ci)
    : broken?.steps.every(({ exitCode }) => exitCode === 0);
  return isUnnoticed ? others : [];
}

/** Checks a proposal without running it. Lines taken from the repository's own CI are exempt. */
function objectionToText({ ci, setup }: Commands, inferred: CommandTrial[]): string | null {
  const linesOf = (script: string | null) => stepsOf(script ?? "").flatMap((step) => [...step.context, step.command]);
  const inferredLines = new Set(inferred.flatMap(({ commands }) => linesOf(commands.ci)));
  const lines = linesOf(ci).filter((line) => !inferredLines.has(line));
  const hiding = lines.find((line) => HIDES_FAILURE.test(line) || FILTERS_BY_VARIABLE.test(line));
  if (hiding) return `This could hide a failure or leave tests out: ${hiding}`;
  const edit = invocationsIn([setup, ...lines].join("\n"))
    .map((words) => words.join(" "))
    .find((line) => EDITS_FILES.test(line));
  return edit ? `The commands must check the repository as it is, and this changes its files: ${edit}` : null;
}

/** Checks a proposal by its results on the base, with its test filters and without them. */
async function objectionToRun(
  search: CommandSearch,
  trial: CommandTrial,
  failed: CommandTrial,
  inferred: CommandTrial[],
): Promise<string | null> {
  const { commands, ci } = trial;
  if (trial.ignoresTests) return "It still passes when every test file is broken, so it does not run the tests.";
  if (!ci || !hasRunTests(trial))
    return `It ran none of the repository's tests on the base.\n\n${failureOf(trial) ?? ""}`;
  const hidden = ci.steps.find((step) => step.exitCode === 0 && testsOf(step, "failed").length > 0);
  if (hidden) return `This hides a failure, since it exits with 0 while tests fail: ${labelOf(hidden.step)}`;
  const isBetter = passedTests(trial) > passedTests(failed) || greenSteps(trial).length > greenSteps(failed).length;
  if (!isBetter) {
    const score = (each: CommandTrial) => `tests: ${passedTests(each)}, steps: ${greenSteps(each).length}`;
    const passing = `What passes with it (${score(trial)}) must exceed what passed before (${score(failed)}).`;
    return `It does no better on the base. ${passing} Keep each step that passes.\n\n${failureOf(trial) ?? ""}`;
  }
  if (commands.sources.ci.kind !== "model") return null;

  const steps = stepsOf(commands.ci ?? "");
  const dropped = greenSteps(failed).find(
    (command) => !runsTests(command) && !steps.some((step) => step.command === command),
  );
  if (dropped) return `This check passes on the base, so keep it as it is: ${dropped}`;
  const unfilteredSteps = steps.map(withoutFilters);
  const isFiltered = unfilteredSteps.some((step, index) => step.command !== steps[index]?.command);
  const unfiltered = isFiltered ? await search.measure(commands, scriptOf(unfilteredSteps)) : null;
  const earlier = inferred
    .flatMap((each) => each.ci?.steps ?? [])
    .map((step) => ranCount({ steps: [step], flaky: [] }));
  const collected = Math.max(ranCount(unfiltered), ...earlier);
  if (collected > ranCount(ci))
    return `It runs ${ranCount(ci)} of the ${collected} tests that the runner collects. Leave none out.`;
  const skipped = await skippedTestFiles(search, trial, steps);
  return skipped.length > 0 ? `It does not run these test files: ${someOf(skipped)}. Leave none out.` : null;
}

const MAX_FAILURE = 16_000;

const proposalSchema = z.object({
  setup: z.string().describe("All of setup, as bash. Empty for none."),
  ci: z.string().describe("All of CI, as bash, one check a line. Empty to give up."),
});

/** The agent is not shown the issue, whose author could otherwise choose what runs with network access. */
function repairPrompt({ repository }: AgentContext, failed: CommandTrial): string {
  const section = (title: string, part: "setup" | "ci") => {
    const source = failed.commands.sources[part];
    const origin = source.kind === "config" ? "set in the config, and not yours to change" : sourceText(source);
    return quote(title, [`(${origin})`, { exact: failed.commands[part] ?? "(none)" }]);
  };
  const failure = failureOf(failed) ?? "They run none of the repository's tests.";
  return joinSections([
    guideSection(repository.guide),
    quote("Files", [{ exact: fileOverview(repository.files) }]),
    section("Setup", "setup"),
    section("CI", "ci"),
    quote("What happened on the untouched base", [{ output: failure }], MAX_FAILURE),
    "Find commands that work.",
  ]);
}

/** Has a model propose commands, a bounded number of times, until a proposal works on the base. Null if none does. */
export async function repairCommands(
  search: CommandSearch,
  failed: CommandTrial,
  inferred: CommandTrial[],
  converse: (runAgent: (context: AgentContext) => Promise<AgentOutcome<object>>) => Promise<AgentOutcome<object>>,
): Promise<CommandTrial | null> {
  const tried = new Set(inferred.map(({ commands }) => JSON.stringify([commands.setup, commands.ci])));
  let proven: CommandTrial | null = null;
  async function objectionTo(proposal: { setup: string | null; ci: string | null }): Promise<string | null> {
    const commands = withProposal(failed.commands, proposal);
    const text = JSON.stringify([commands.setup, commands.ci]);
    if (tried.has(text)) return "Harness has tried exactly these commands.";
    tried.add(text);
    const refusal = objectionToText(commands, inferred);
    if (refusal) return refusal;
    const trial = await tryCommands(commands, search);
    const objection = await objectionToRun(search, trial, failed, inferred);
    if (objection === null) proven = trial;
    return objection;
  }
  search.log.info("The inferred commands do not all work on the base, so an agent looks for others.");
  await converse((context) =>
    runLoop(context, {
      opening: repairPrompt(context, failed),
      submission: {
        name: "submit_commands",
        description: "Submit setup and CI. Harness runs them, and tells you if it refuses them.",
        schema: proposalSchema,
        objection: ({ setup, ci }) =>
          ci.trim() === "" ? null : objectionTo({ setup: setup.trim() || null, ci: ci.trim() }),
      },
    }),
  );
  return proven;
}

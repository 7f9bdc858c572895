import { isDeepStrictEqual } from "node:util";
import { runAnalyst, type AnalysisRequest } from "../agent/roles/analyst.js";
import { runPlanner } from "../agent/roles/planner.js";
import { Failure } from "../base/failure.js";
import { recordResults } from "../evidence/checks.js";
import { baseOutput, brokenCommandJudge } from "../evidence/faulty-commands.js";
import { recoverEarlierWork, startFromEarlierWork } from "../features/earlier-work.js";
import { trustedComments } from "../features/issue-comments.js";
import { pinLinkedLogs } from "../features/linked-logs.js";
import { pinLinkedPages } from "../features/linked-pages.js";
import { chooseProfile, type ProfileSets } from "../features/profiles/choose.js";
import { requireOwnTip } from "../features/publish/pull-request.js";
import { BaseCommands, redBaseFailure, type BaseCommandParts } from "../features/repair/base-commands.js";
import { failingParts, failureOf, hasRunTests, isUnusable, type CommandTrial } from "../features/repair/trial.js";
import { Reproduction } from "../features/reproduction.js";
import { questionsText } from "../report/progress.js";
import { splitNotice } from "../report/split.js";
import { approvalText } from "../report/sprints.js";
import { coverageProblems, finalAnalysis, goText, specsCoveredBy, typeOf } from "../run/analysis.js";
import { isProposed } from "../run/check-commands.js";
import { planProblems } from "../run/plan-rules.js";
import type { Plan } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import { assignSprints } from "../run/sprints.js";
import { commandsOf, criteriaOf, newTask } from "../run/tasks.js";
import { addMilestone, addNotice, enterPhase } from "../run/transitions.js";
import type { Host } from "../runtime/host.js";
import { requireModels } from "../runtime/settings.js";
import { runsTests } from "../workspace/shell.js";
import type { Executor } from "./executor.js";

interface PlanParts extends BaseCommandParts, Pick<Host, "tracker" | "github" | "secrets"> {
  executor: Executor;
  profiles: () => Promise<ProfileSets>;
}

/** The plan stage: analysis, profile, plan and approval. Each is saved, so a resumed run does only what is left. */
export async function plan(parts: PlanParts): Promise<void> {
  const { repo, config, writer, executor, profiles } = parts;
  if (writer.run.plan === null) {
    requireGo(writer.run);
    await requireOwnTip(repo.branches, writer.run);
    // The analyst may plan too, so it gets the likeliest profile. The files that it names then settle the choice.
    const likeliest = await chooseProfile(repo.git, profiles, config, { ...writer.run, analysis: null });
    writer.set({ profile: likeliest });
    // Setup and the base's CI run beside the analyst. If either fails, `settle` says so.
    const commands = new BaseCommands(parts);
    const setUp = commands.requireSetup();
    setUp.then(() => commands.runCiEarly()).catch(() => {});
    // A program that cannot run stops the run before any model call is paid for.
    if (config.agents.executor.command) await setUp.then(() => executor.outsideProgram());

    // Even a stage that stops waits for setup, since a model may be repairing it and that cost has to be saved.
    const earlierWork = await analyseOnce(parts, setUp).finally(() => setUp.catch(() => {}));
    requireGo(writer.run);
    const profile = await chooseProfile(repo.git, profiles, config, writer.run);
    writer.set({ profile });
    const hasNewProfile = profile?.source === "repository" && !isDeepStrictEqual(profile, likeliest);
    await makePlan(parts, await commands.settle(), earlierWork, hasNewProfile);
  }
  if (writer.run.phase !== "planning") return;
  if (config.plan.approval !== "none" && writer.run.approval === null)
    throw new Failure("approval", approvalText(writer.run, config.plan.approval));
  await writer.save("approved", (run) => enterPhase(run, "executing", new Date()));
}

/** Returns the work that an earlier attempt left, if there is any. */
async function analyseOnce(parts: PlanParts, setUp: Promise<void>): Promise<string | null> {
  const { repo, github, config, writer } = parts;
  const needsAnalysis = writer.run.analysis === null;
  const comments = needsAnalysis && config.agents.analyst.enabled ? await trustedComments(parts) : [];
  await pinLinkedLogs(github, repo.url, writer);
  if (needsAnalysis)
    await pinLinkedPages(
      parts,
      comments.map(({ text }) => text),
    );
  const earlierWork = await recoverEarlierWork(repo, writer);
  if (needsAnalysis && config.agents.analyst.enabled) await analyse(parts, comments, setUp);
  return earlierWork;
}

function requireGo({ analysis }: Run): void {
  if (analysis?.go === false) throw new Failure("question", questionsText(analysis));
}

/** The analyst's turn. Its result is saved before anything acts on it, so that it is paid for once. */
async function analyse(
  { writer, checks, agents }: PlanParts,
  comments: AnalysisRequest["comments"],
  setUp: Promise<void>,
) {
  const { run: analysed } = writer;
  const reproduction = new Reproduction(checks, analysed.base_commit, setUp);
  const info = { role: "analyst", purpose: "analysis", commit: analysed.base_commit } as const;
  const outcome = await agents.read(info, (context) =>
    runAnalyst(reproduction.watch(context), { run: analysed, comments, judge: (found) => reproduction.judge(found) }),
  );
  if (outcome.kind === "stopped") {
    const advice = "With a model that cannot do this, set agents.analyst.enabled to false.";
    throw new Failure("protocol", `The analyst gave no usable analysis. ${outcome.reason} ${advice}`);
  }

  const now = new Date();
  const analysis = finalAnalysis(outcome.value, writer.run, now, reproduction.experiments);
  const { split, repositories } = analysis.scope;
  await writer.save("analysis", (run) => {
    run.analysis = analysis;
    addMilestone(run, "analysis", now);
    if (!analysis.go) return;
    if (split.length > 1) addNotice(run, splitNotice(run));
    if (repositories.length > 0)
      addNotice(
        run,
        `Harness changes only this repository. These would have to change too: ${repositories.join(", ")}.`,
      );
  });
  writer.say(`analysed as ${analysis.type}/${analysis.subtype}: ${goText(analysis)}`);
}

const MOST_BASE_FAILURES = 50;
const ONLY_GUARDS =
  "Every command already passes on the base, so none can show that the work was done. Add one that fails now and " +
  "passes after the change. If the issue changes no behaviour (a pure refactor), submit the same plan again.";
const NO_CI = "No CI command was found on the base, so only the criteria were checked. Set ci.command to add one.";
const NO_TESTS = "CI ran no tests on the base. If the repository has some, set ci.command to what runs them.";
const PROPOSED = "A model proposed the setup or CI command, and Harness proved it on the base. See that it is right.";
const UNSANDBOXED = "Commands ran without a sandbox (sandbox.mode is none).";

/** The planner says that an issue is about the failing CI by making the CI command a criterion. */
function mendsCi({ tasks }: Plan, command: string): boolean {
  return commandsOf(tasks.flatMap((task) => task.acceptance_criteria)).some((own) => own.trim() === command.trim());
}

/** The analyst has not seen CI on the base, so a test in its plan could be one that is known to fail. */
function objectionToAnalysts({ tasks }: Plan, trial: CommandTrial, hasNewProfile: boolean): string | null {
  if (tasks.length > 1) return "It has more than one task.";
  if (hasNewProfile) return "It was made without the profile for these files.";
  const usesTests = commandsOf(tasks.flatMap((task) => task.acceptance_criteria)).some(runsTests);
  return isUnusable(trial) || (usesTests && failureOf(trial) !== null) ? "CI fails on the base." : null;
}

/** The planner's turn, unless the analyst's plan will do. Each task's acceptance commands are run on the base, and saved with the plan. */
async function makePlan(
  parts: Pick<PlanParts, "machine" | "secrets" | "config" | "writer" | "checks" | "agents">,
  trial: CommandTrial,
  earlierWork: string | null,
  hasNewProfile: boolean,
): Promise<void> {
  const { config, writer, checks, agents } = parts;
  const { base_commit: base, title, body } = writer.run;
  const specs = writer.run.analysis?.specs ?? [];

  const { setup, ci, ...origin } = trial.commands;
  const failure = failureOf(trial);
  const ciFailure = failure === null ? null : { output: failure, blocks: isUnusable(trial) };
  const ignoresBrokenCi = (proposal: Plan) => isUnusable(trial) && !mendsCi(proposal, ci ?? "");
  const onBase = ({ tasks }: Plan) =>
    checks.runCommands(base, commandsOf(criteriaOf({ tasks: tasks.map(newTask) })), { baseline: true });

  const newJudge = () => {
    let askedForProof = false;
    const objectToBroken = brokenCommandJudge();
    return async (proposal: Plan) => {
      if (typeOf(writer.run) === "RESEARCH") for (const task of proposal.tasks) task.task_type = "research";
      const problems = [...planProblems(proposal), ...coverageProblems(proposal, specs)];
      if (problems.length > 0) return problems.join("\n");
      if (ignoresBrokenCi(proposal)) return null;
      const before = await onBase(proposal);
      if (askedForProof || before.length === 0 || before.some(({ passed }) => !passed))
        return objectToBroken(before.filter(({ command }) => command !== ci?.trim()));
      askedForProof = true;
      return [ONLY_GUARDS, ...before.map(baseOutput)].join("\n\n");
    };
  };
  const request = { issue: { title, body }, analysed: writer.run, commands: { setup, ci }, ciFailure };
  const offered = structuredClone(writer.run.analysis?.plan);
  const objection = offered && (objectionToAnalysts(offered, trial, hasNewProfile) ?? (await newJudge()(offered)));
  if (objection)
    writer.say(`asking the planner, since the analyst's plan will not do. ${objection.split(/(?<=\.)\s/)[0]}`);
  const outcome =
    offered && !objection
      ? ({ kind: "submitted", value: offered } as const)
      : await agents.read({ role: "planner", purpose: "plan", commit: base }, (context) =>
          runPlanner(context, { ...request, judge: newJudge() }),
        );
  if (outcome.kind === "stopped") throw new Failure("protocol", `The planner gave no usable plan. ${outcome.reason}`);

  if (ignoresBrokenCi(outcome.value)) throw redBaseFailure(writer.run, trial);

  const { summary, constraints, decisions, tasks, sprints }: Plan = outcome.value;
  const before = await onBase(outcome.value);
  await writer.save("plan", (run) => {
    run.plan = { summary, constraints, decisions, setup_command: setup, ci_command: ci, origin };
    if (ciFailure?.blocks === false) run.plan.base_failures = failingParts(trial).slice(0, MOST_BASE_FAILURES);
    delete run.analysis?.plan;
    run.tasks = tasks.map(newTask);
    run.sprints = assignSprints(run.tasks, config.plan.sprint_size, sprints);
    if (earlierWork) startFromEarlierWork(run, earlierWork);
    for (const criterion of criteriaOf(run)) criterion.spec = specsCoveredBy(criterion, specs).join(", ") || null;
    recordResults(criteriaOf(run), "before", before);
    for (const notice of requireModels(parts, config).notices) addNotice(run, notice);
    if (origin.sources.ci.kind !== "config" && !hasRunTests(trial) && !isUnusable(trial))
      addNotice(run, ci === null ? NO_CI : NO_TESTS);
    if (isProposed(origin)) addNotice(run, PROPOSED);
    if (config.sandbox.mode === "none") addNotice(run, UNSANDBOXED);
    addMilestone(run, "plan", new Date());
    if (config.plan.approval === "none") enterPhase(run, "executing", new Date());
  });
  writer.say(`planned ${tasks.length === 1 ? "one task" : `${tasks.length} tasks`}: ${summary}`);
}

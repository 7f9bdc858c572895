import { runAnalyst, type AnalysisRequest } from "../agent/roles/analyst.js";
import { runPlanner } from "../agent/roles/planner.js";
import { holdsImages } from "../agent/roles/sections.js";
import { Failure } from "../base/failure.js";
import { configFor } from "../config/projects.js";
import { recordResults, runChecks } from "../evidence/checks.js";
import { chooseProfile } from "../features/profiles/choose.js";
import { ownTip } from "../features/publish/commits.js";
import { baseCommands, redBase, requireSetup } from "../features/repair/base-commands.js";
import { failingIn, failureOf, hasRunTests, isUnusable } from "../features/repair/trial.js";
import { planText, questionsText } from "../report/progress.js";
import { coverageProblems, settle, specsCoveredBy, typeOf, verdictOf } from "../run/analysis.js";
import { isProposed } from "../run/check-commands.js";
import type { Plan } from "../run/protocol.js";
import { commandsOf, criteriaOf, freezeTask } from "../run/tasks.js";
import { addMilestone, addNotice, enterPhase } from "../run/transitions.js";
import { whileReading } from "../runtime/agent-runner.js";
import type { Job } from "../runtime/run-writer.js";
import { requireModels } from "../runtime/settings.js";
import { pinLinkedLogs } from "./linked-logs.js";
import { outsideProgram } from "./outside-executor.js";
import { assignSprints, planProblems } from "./plan-rules.js";

const MOST_AUTHORS_CHECKED = 20;
const NOT_DISCUSSION = /^\s*(<!-- harness:|\/harness\b)/;

/** What people with write access have said on the issue, less the replies that the run has adopted. */
async function trustedComments({ host: { github }, run }: Job): Promise<AnalysisRequest["comments"]> {
  if (github === null || run.issue_number === null) return [];
  const adopted = new Set(run.clarifications.flatMap(({ replies }) => replies.map(({ text }) => text.trim())));
  const said = (await github.comments(run.issue_number)).flatMap(({ author, byApp, body }) =>
    author === null || byApp || NOT_DISCUSSION.test(body) || adopted.has(body.trim()) ? [] : [{ author, text: body }],
  );
  const writers = new Set<string>();
  const latestFirst = [...new Set(said.map(({ author }) => author).reverse())];
  for (const author of latestFirst.slice(0, MOST_AUTHORS_CHECKED)) {
    if (await github.canWrite(author)) writers.add(author);
  }
  return said.filter(({ author }) => writers.has(author));
}

/** The analyst's turn. Its result is saved before anything acts on it, so that it is paid for once. */
export async function analyse(job: Job): Promise<void> {
  const request = { run: job.run, comments: await trustedComments(job) };
  const seat = { role: "analyst", purpose: "analysis", commit: job.run.base_commit } as const;
  const outcome = await whileReading(job, seat, (context) => runAnalyst(context, request));
  if (outcome.kind === "stopped") {
    const advice = "With a model that cannot do this, set agents.analyst.enabled to false.";
    throw new Failure("protocol", `The analyst gave no usable analysis. ${outcome.reason} ${advice}`);
  }

  const now = new Date();
  const analysis = settle(outcome.value, job.run, now);
  const { split, repositories } = analysis.scope;
  await job.save("analysis", (run) => {
    run.analysis = analysis;
    addMilestone(run, "analysis", now);
    if (!analysis.go) return;
    if (split.length > 1) addNotice(run, `The analyst would split this issue into: ${split.join("; ")}.`);
    if (repositories.length > 0)
      addNotice(
        run,
        `Harness changes only this repository. These would have to change too: ${repositories.join(", ")}.`,
      );
  });
  job.say(`analysed as ${analysis.type}/${analysis.subtype}: ${verdictOf(analysis)}`);
}

const MOST_BASE_FAILURES = 50;
const ONLY_GUARDS =
  "Every command already passes on the base, so none can show that the work was done. Add one that fails now and " +
  "passes after the change. If the issue changes no behaviour (a pure refactor), submit the same plan again.";
const IMAGES_UNREAD = "The issue holds images, and no agent read them. Whatever only they show may have been missed.";
const NO_CI = "No CI command was found on the base, so only the criteria were checked. Set ci.command to add one.";
const NO_TESTS = "CI ran no tests on the base. If the repository has some, set ci.command to what runs them.";
const PROPOSED = "A model proposed the setup or CI command, and Harness proved it on the base. See that it is right.";
const UNSANDBOXED = "Commands ran without a sandbox (sandbox.mode is none).";

/** The planner says that an issue is about the failing CI by making the CI command a criterion. */
function mendsCi({ tasks }: Plan, command: string): boolean {
  return commandsOf(tasks.flatMap((task) => task.acceptance_criteria)).some((own) => own.trim() === command.trim());
}

/** The planner's turn: tasks whose acceptance commands are frozen, each first run on the base. */
export async function makePlan(job: Job): Promise<void> {
  const { host } = job;
  const config = configFor(job.config, job.run);
  const { base_commit: base, title, body } = job.run;
  const specs = job.run.analysis?.specs ?? [];
  const trial = await baseCommands(job);
  const { setup, ci, ...origin } = trial.commands;
  const failure = failureOf(trial);
  const ciFailure = failure === null ? null : { output: failure, blocks: isUnusable(trial) };
  const isBesideThePoint = (proposal: Plan) => isUnusable(trial) && !mendsCi(proposal, ci ?? "");
  const onBase = ({ tasks }: Plan) =>
    runChecks(job, base, commandsOf(criteriaOf({ tasks: tasks.map(freezeTask) })), { baseline: true });

  let askedForProof = false;
  const judge = async (proposal: Plan) => {
    if (typeOf(job.run) === "RESEARCH") for (const task of proposal.tasks) task.task_type = "research";
    const problems = [...planProblems(proposal), ...coverageProblems(proposal, specs)];
    if (problems.length > 0) return problems.join("\n");
    if (isBesideThePoint(proposal)) return null;
    const before = await onBase(proposal);
    if (askedForProof || before.length === 0 || before.some(({ passed }) => !passed)) return null;
    askedForProof = true;
    return ONLY_GUARDS;
  };
  const outcome = await whileReading(job, { role: "planner", purpose: "plan", commit: base }, (context) =>
    runPlanner(context, { issue: { title, body }, analysed: job.run, commands: { setup, ci }, ciFailure, judge }),
  );
  if (outcome.kind === "stopped") throw new Failure("protocol", `The planner gave no usable plan. ${outcome.reason}`);

  if (isBesideThePoint(outcome.value)) throw redBase(job, trial);

  const { summary, constraints, decisions, tasks } = outcome.value;
  const before = await onBase(outcome.value);
  await job.save("plan", (run) => {
    run.plan = { summary, constraints, decisions, setup_command: setup, ci_command: ci, origin };
    if (ciFailure?.blocks === false) run.plan.base_failures = failingIn(trial).slice(0, MOST_BASE_FAILURES);
    run.tasks = tasks.map(freezeTask);
    assignSprints(run.tasks, config.plan.sprint_size);
    for (const criterion of criteriaOf(run)) criterion.spec = specsCoveredBy(criterion, specs).join(", ") || null;
    recordResults(criteriaOf(run), "before", before);
    for (const notice of requireModels(host, config).notices) addNotice(run, notice);
    if (origin.sources.ci.kind !== "config" && !hasRunTests(trial) && !isUnusable(trial))
      addNotice(run, ci === null ? NO_CI : NO_TESTS);
    if (isProposed(origin)) addNotice(run, PROPOSED);
    if (holdsImages(body)) addNotice(run, IMAGES_UNREAD);
    if (config.sandbox.mode === "none") addNotice(run, UNSANDBOXED);
    addMilestone(run, "plan", new Date());
    if (config.plan.approval === "none") enterPhase(run, "executing", new Date());
  });
  job.say(`planned ${tasks.length === 1 ? "one task" : `${tasks.length} tasks`}: ${summary}`);
}

function requireGo({ run: { analysis } }: Job): void {
  if (analysis?.go === false) throw new Failure("question", questionsText(analysis));
}

/** The plan stage: analysis, profile, plan and approval. Each is saved, so a resumed run does only what is left. */
export async function plan(job: Job): Promise<void> {
  if (job.run.plan === null) {
    requireGo(job);
    // What would stop the run anyway is found before a model is paid.
    await ownTip(job.host.branches, job.run);
    await requireSetup(job);
    await outsideProgram(job);
    await pinLinkedLogs(job);
    if (job.run.analysis === null && job.config.agents.analyst.enabled) await analyse(job);
    requireGo(job);

    const profile = await chooseProfile(job);
    job.run.profile = profile;
    job.claim.defer((run) => void (run.profile = profile));
    await makePlan(job);
  }
  if (job.run.phase !== "planning") return;
  if (job.config.plan.approval === "required" && job.run.approval === null)
    throw new Failure("approval", planText(job.run));
  await job.save("approved", (run) => enterPhase(run, "executing", new Date()));
}

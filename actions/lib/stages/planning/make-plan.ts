import { runPlanner } from "../../agent/roles/planner.js";
import { holdsImages } from "../../agent/roles/sections.js";
import { Failure } from "../../base/failure.js";
import { configFor } from "../../config/projects.js";
import { coverageProblems, specsCoveredBy, typeOf } from "../../run/analysis.js";
import { isProposed } from "../../run/check-commands.js";
import { planProblems } from "../../run/plan-check.js";
import type { Plan } from "../../run/protocol.js";
import { assignSprints } from "../../run/sprints.js";
import { commandsOf, criteriaOf, freezeTask } from "../../run/tasks.js";
import { addMilestone, addNotice, enterPhase } from "../../run/transitions.js";
import { recordResults, runChecks } from "../evidence/checks.js";
import { requireModels } from "../host/settings.js";
import { whileReading } from "../job/conversation.js";
import type { Job } from "../job/job.js";
import { failingIn, failureOf, hasRunTests, isUnusable } from "../repair/trial.js";
import { baseCommands, redBase } from "./base-commands.js";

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

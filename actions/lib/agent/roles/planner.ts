import { planSchema, type Plan } from "../../run/protocol.js";
import type { Run, Task } from "../../run/schema.js";
import { liveTasks } from "../../run/tasks.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import { runLoop } from "../loop.js";
import { quote } from "../prompt-text.js";
import { diffSection } from "./diff.js";
import { codeSections } from "./files.js";
import {
  analysisSection,
  commandsSection,
  constraintsSection,
  experimentsSection,
  guideSection,
  illustratedParts,
  issueSection,
  joinSections,
  rejectionSection,
  replyTexts,
  roundsSection,
  specsSection,
  taskSection,
} from "./sections.js";

interface PlanRequest {
  issue: { title: string; body: string };
  analysed?: Pick<Run, "analysis" | "clarifications">;
  commands: { setup: string | null; ci: string | null };
  /** How CI fails on the base, when it does, and whether that leaves no test running. */
  ciFailure?: { output: string; blocks: boolean } | null;
  replan?: { run: Run; blocked: Task; diff: string };
  /** Why the plan goes back to the planner, or null to take it. */
  judge: (plan: Plan) => Promise<string | null>;
}

const REPLAN =
  "Plan the blocked task again: split it, or change the approach. Submit only new tasks, with new ids. They replace " +
  "the blocked task, and inherit its work and its criteria. If one of its commands is wrong, give that criterion with " +
  "the same description and the right command: an arbiter rules on it. The other tasks stay as they are.";

const SUGGESTED = "Its executor asks for another plan, in its last round above. Follow the advice where it is sound.";

const RED_BASE =
  "If this issue asks to mend that failure, give the CI command, exactly as it is, as a criterion. If the issue is " +
  "about something else, leave it out: Harness then waits for a person to mend CI.";

const KNOWN_FAILURES =
  "Harness knows these failures, and they block nothing. If this issue is about one, give a criterion whose command " +
  "runs that test or step. Otherwise plan nothing for them, and keep them out of every criterion's command.";

async function replanSections(
  context: AgentContext,
  { run, blocked, diff }: NonNullable<PlanRequest["replan"]>,
  before: string,
): Promise<string[]> {
  const tasks = liveTasks(run).map(({ task_id, status, title, depends_on }) => {
    const after = depends_on.length > 0 ? `, after ${depends_on.join(", ")}` : "";
    return `- ${task_id} (${status}${after}): ${title}`;
  });
  const facts = joinSections([
    specsSection(run),
    quote("The plan so far", [run.plan?.summary ?? "", ...tasks]),
    constraintsSection("Constraints", run.plan?.constraints ?? []),
    experimentsSection(run.analysis?.experiments),
    roundsSection(run.recent_rounds),
    taskSection("The blocked task", blocked),
    rejectionSection(blocked.rejection),
  ]);
  const title = "Its work so far, which is in your checkout";
  const work = diff && (await diffSection(context, { text: diff, range: "HEAD^ HEAD" }, before + facts, title));
  return [facts, work, blocked.suggested_replan === "due" ? SUGGESTED : "", REPLAN];
}

export async function runPlanner(context: AgentContext, request: PlanRequest): Promise<AgentOutcome<Plan>> {
  const { issue, analysed, replan, ciFailure } = request;
  const analysis = (analysed ?? replan?.run)?.analysis;
  const { outline, excerpts } = await codeSections(context, issue.title, [
    ...(replan?.blocked.inputs ?? []),
    ...(analysis?.findings ?? []),
    ...[issue.body, ...replyTexts(analysed ?? {})].map((rendered) => ({ rendered })),
    ...(analysis?.experiments ?? []).map(({ output }) => ({ output })),
    ...(analysis?.scope.modules ?? []),
  ]);
  const facts = joinSections([
    guideSection(context.repository.guide),
    ...Object.values(context.briefing),
    outline,
    commandsSection({ setup: request.commands.setup, CI: request.commands.ci }),
    excerpts,
    issueSection(issue),
    analysed ? analysisSection(analysed) : "",
    ...(ciFailure
      ? [
          quote("CI fails before any change", [{ output: ciFailure.output }]),
          ciFailure.blocks ? RED_BASE : KNOWN_FAILURES,
        ]
      : []),
  ]);
  const { sprint_size: size } = context.config.plan;
  const sprints = `With over ${size} tasks, group them in \`sprints\` of at most ${size}, each of which leaves CI passing.`;
  const asked = replan
    ? await replanSections(context, replan, facts)
    : [sprints, "Plan the change that resolves this issue."];
  return runLoop(context, {
    opening: joinSections([facts, ...asked]),
    illustrated: illustratedParts({ ...issue, clarifications: analysed?.clarifications }),
    submission: {
      name: "submit_plan",
      description: "Submit the plan. This ends your work.",
      schema: replan ? planSchema.omit({ sprints: true }) : planSchema,
      async objection(plan) {
        const reason = await request.judge(plan);
        return reason === null ? null : `${reason}\nMend the plan and submit all of it again.`;
      },
    },
  });
}

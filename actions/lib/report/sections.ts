// Sections of the progress comment, the job summary and the pull request's body.
import { DIMENSION_WORDS, goText, riskOf } from "../run/analysis.js";
import { alertsOf } from "../run/metrics.js";
import { DIMENSIONS } from "../run/protocol.js";
import type { Run, Spend } from "../run/schema.js";
import { sprintToApprove } from "../run/sprints.js";
import { withoutSteers } from "../run/steering.js";
import { sharesOf } from "../run/usage.js";
import { CommandBlocks } from "./commands.js";
import { bullets, foldedList, table, type Block } from "./document.js";
import { cell, cellCode, code, inline, oneLine } from "./escape.js";
import { sprintQuestion, tasksToApprove } from "./sprints.js";
import { cost, dotted, duration, withCommas } from "./wording.js";

const MILESTONE_WORDS: Record<string, string> = {
  analysis: "analysed",
  plan: "planned",
  executing: "checked",
  reviewing: "reviewed",
  fixing: "fixed",
  reconciling: "delivered",
};

export function analysisSummary({ analysis, project, profile }: Run): Block {
  if (analysis === null) return null;
  const { type, subtype, scores, risks, specs, scope } = analysis;
  const graded = DIMENSIONS.map((dimension) => {
    const reasons = risks.filter((risk) => risk.dimension === dimension).map(({ reason }) => inline(reason));
    const grade = `${DIMENSION_WORDS[dimension]}: ${scores[dimension]} of 5, ${riskOf(analysis, dimension)} risk`;
    return [grade, ...reasons.filter(Boolean)].join(". ");
  });
  const reach = dotted([
    scope.modules.length > 0 && `scope: ${scope.modules.slice(0, 20).map(code).join(", ")}`,
    `${scope.interface_risk} interface risk`,
    project && `project ${code(project)}`,
    profile && `profile ${code(profile.name)}`,
  ]);
  const rows = [...specs.map(({ id, text }) => `**${id}** ${inline(text)}`), ...graded, reach];
  return foldedList(`Analysis: ${type}/${subtype}, ${goText(analysis)}`, rows);
}

export function milestoneLine({ milestones, started_at, approval }: Run): Block {
  const approved = approval ? [{ words: `approved by ${inline(approval.by)}`, at: approval.at }] : [];
  const reached = milestones.flatMap(({ name, at }) =>
    MILESTONE_WORDS[name] ? [{ words: MILESTONE_WORDS[name], at }] : [],
  );
  const steps = [...reached, ...approved]
    .sort((a, b) => a.at.localeCompare(b.at))
    .map(({ words, at }) => `${words} ${duration(Date.parse(at) - Date.parse(started_at))}`);
  return steps.length === 0 ? null : `<sub>Since the start: ${steps.join(" → ")}</sub>`;
}

export function blockerList(run: Run): Block {
  const items = run.tasks
    .filter(({ status }) => status === "blocked")
    .map(({ task_id, title, replaced_by, rejection, suggested_replan }) => {
      const outcome = replaced_by.length > 0 ? `was replanned as ${replaced_by.map(code).join(", ")}` : "is blocked";
      const cause = suggested_replan && replaced_by.length > 0 ? ", at its executor's suggestion" : "";
      const reason = oneLine(withoutSteers(rejection ?? ""), 240).replace(/ \S{0,40}…$/, " …");
      return `${code(task_id)} (${inline(title, 120)}) ${outcome}${cause}. ${inline(reason)}`;
    });
  return bullets("Blockers", items);
}

/** The plan, or its next sprint, as it is shown to a person who is asked to approve it. */
export function proposedPlan(run: Run): Block[] {
  const commands = new CommandBlocks();
  const next = sprintToApprove(run);
  const rows = tasksToApprove(run).flatMap(({ acceptance_criteria }) =>
    acceptance_criteria.map(({ id, spec, description, command }) => [
      cell(id),
      cell(spec ?? "–"),
      cell(description),
      command ? commands.cell(command) : "_judged by the reviewers_",
    ]),
  );
  return [
    inline(next ? sprintQuestion(run, next) : (run.plan?.summary ?? ""), 2000),
    table(["Id", "Spec", "Criterion", "Command"], rows),
    commands.blocks(),
    bullets("Constraints", run.plan?.constraints.map((constraint) => inline(constraint)) ?? []),
  ];
}

export function alertList(run: Run): Block {
  const items = alertsOf(run).map((alert) => inline(alert));
  return bullets("⚠ Alerts", items);
}

export function noticeList(run: Run): Block {
  const items = run.notices.map((notice) => inline(notice, 1000));
  return bullets("Notices", items);
}

function figures(spend: Spend): string[] {
  const cached = spend.cached_tokens > 0 ? ` (${withCommas(spend.cached_tokens)} cached)` : "";
  return [
    withCommas(spend.calls),
    withCommas(spend.prompt_tokens) + cached,
    withCommas(spend.completion_tokens),
    cost(spend),
  ];
}

export function costTable({ usage }: Run): Block {
  if (usage.calls === 0) return null;
  const roles = sharesOf(usage).map(([caller, spend]) => [
    cell(caller),
    spend.models.map(cellCode).join(", "),
    ...figures(spend),
  ]);
  const total = ["**Total**", "", ...figures(usage)];
  return table(["Role", "Model", "Calls", "Tokens in", "Tokens out", "Cost"], [...roles, total], "Cost");
}

export function escalationList({ escalations }: Run): Block {
  const items = escalations.map(({ task_id, why }) => `${task_id ? code(task_id) : "A fix"}, because ${inline(why)}`);
  return bullets("The stronger model took over from the executor", items);
}

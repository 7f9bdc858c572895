import type { Evaluation } from "../lib/admin/eval/evaluate.js";
import { SKIP_REASONS, type SkipReason } from "../lib/admin/eval/history/commits.js";
import type { HistorySummary } from "../lib/admin/eval/history/tasks.js";
import {
  ARM_NAMES,
  ARMS,
  scoreRows,
  TRIAL_HEADINGS,
  trialCells,
  type Arm,
  type EvalTrial,
  type Score,
} from "../lib/admin/eval/score.js";
import { oneLine } from "../lib/report/escape.js";
import { cost, counted } from "../lib/report/wording.js";
import { aligned, paragraphs } from "./layout.js";

export interface EvalReport extends Evaluation {
  version: string;
  /** Each role's model. The single pass has the executor's. */
  models: Record<string, string>;
  /** Over the tasks that have a result in every arm. */
  scores: Partial<Record<Arm, Score>>;
  folder: string;
  predictions: string[];
  history?: HistorySummary;
}

const WHY_FEWER: Record<NonNullable<HistorySummary["ended"]>, string> = {
  history: "The history has no more.",
  shallow: "The clone is shallow. For more, run `git fetch --unshallow`.",
  no_setup: "Older commits no longer set up or pass a test. For more, set setup.command and ci.command to suit them.",
  time: "The time limit ended the search. Run the command again to go on.",
  interrupted: "The search was interrupted. Run the command again to go on.",
};

export function historyText({ wanted, tasks, commits, skipped, ended }: HistorySummary): string {
  const found = `Built ${tasks.length} of ${counted(wanted, "task")} from ${counted(commits, "commit")}.`;
  const reasons = (Object.keys(SKIP_REASONS) as SkipReason[]).filter((reason) => skipped[reason]);
  const rows = reasons.map((reason) => [`${skipped[reason]} skipped:`, SKIP_REASONS[reason]]);
  return `${found}${ended ? ` ${WHY_FEWER[ended]}` : ""}\n${aligned(rows, Infinity)}`.trim();
}

function modelsText({ version, models, trials }: EvalReport): string {
  const names = [...new Set(Object.values(models))];
  const rolesOf = (name: string) => Object.keys(models).filter((role) => models[role] === name);
  const others = [...new Set(trials.flatMap((trial) => trial.models))].filter((name) => !names.includes(name));
  const named = names.map((name) => `${name} (${rolesOf(name).join(", ")})`).join("; ");
  return `Harness ${version} on ${named}.${others.length > 0 ? ` Also answered: ${others.join(", ")}.` : ""}`;
}

function trialsText(trials: EvalTrial[]): string {
  const rows = trials.map((trial) => [trial.task, ARM_NAMES[trial.arm], ...trialCells(trial)]);
  return aligned([["Task", "Arm", ...TRIAL_HEADINGS], ...rows], Infinity);
}

function scoresText({ scores }: EvalReport): string | null {
  const columns = ARMS.flatMap((arm): [Arm, Score][] => (scores[arm] ? [[arm, scores[arm]]] : []));
  const tasks = columns[0]?.[1].tasks ?? 0;
  if (tasks === 0) return null;
  const heading = `Totals of ${counted(tasks, "task")}${columns.length > 1 ? " with a result in both arms" : ""}:`;
  const note = "A false success is a change that was offered, and fails the hidden tests.";
  return paragraphs([heading, aligned(scoreRows(columns), Infinity), note]);
}

function missingText({ missing }: EvalReport): string {
  const lines = [...new Set(missing.map(({ reason }) => reason))].map((reason) => {
    const tasks = new Set(missing.filter((one) => one.reason === reason).map(({ task }) => task));
    return `  ${oneLine([...tasks].join(", "), 200)}: ${oneLine(reason, 400)}`;
  });
  const cost_usd = missing.reduce((sum, one) => sum + one.cost_usd, 0);
  const spent = cost_usd > 0 ? `, on which ${cost({ cost_usd, unpriced_tokens: 0 })} was spent` : "";
  const heading = `No result yet for ${counted(missing.length, "trial")}${spent}. Run the command again to go on.`;
  return [heading, ...lines].join("\n");
}

export function evalText(report: EvalReport): string {
  return paragraphs([
    modelsText(report),
    report.trials.length > 0 && trialsText(report.trials),
    scoresText(report),
    report.missing.length > 0 && missingText(report),
    [`Results: ${report.folder}`, ...report.predictions.map((path) => `Predictions: ${path}`)].join("\n"),
  ]);
}

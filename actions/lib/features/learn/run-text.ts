// What the learner reads of one run: a digest in its opening, and the rest through a tool.
import { z } from "zod";
import { promptText, quote } from "../../agent/prompt-text.js";
import { labelled } from "../../agent/roles/sections.js";
import { ToolError, type Tool } from "../../agent/tools/tool.js";
import { isRefusal } from "../../base/failure.js";
import { cost, counted, duration } from "../../report/wording.js";
import { textOf } from "../../run/follow-up.js";
import { warningsOf } from "../../run/metrics.js";
import type { Run } from "../../run/schema.js";
import { isSplit } from "../../run/split.js";
import type { Trace } from "../../run/trace.js";
import { parseCommand } from "../commands/verbs.js";
import { shorten } from "../memory/knowledge.js";
import type { StudiedRun } from "./survey.js";

const LONGEST_LINE = 400;
const PAGE = 12_000;

const FATES = { open: "still open", merged: "merged by people", closed: "closed by people, unmerged" };
const SPLIT_FATES = {
  ...FATES,
  closed: "closed because Harness asked for that after the split, which is no rejection",
};

export interface ShownRun extends StudiedRun {
  /** Without their events. An archived run has none. */
  traces: Trace[];
  /** The names of the profiles that its work concerned. */
  profiles: string[];
}

/** Each text is cleaned by itself, so that a comment that one leaves open cannot hide the next. */
const said = (text: string) => promptText({ rendered: text }).trim();
const printed = (output: string) => promptText({ output }).trim();

/** A thread is read from GitHub alone, since the run's copy may hold a stranger's words that a maintainer vouched for. */
function maintainerLines({ run, pull }: ShownRun): string[] {
  const asks = (run.follow.asked ?? []).filter(({ kind }) => kind === "instruction");
  const asked = new Set(asks.map((ask) => textOf(ask).trim()));
  const remarks = (pull?.feedback ?? []).flatMap(({ kind, by, text, place, commit }) => {
    const words = parseCommand(text)?.text ?? text;
    const where = place ? ` on ${place}` : commit ? ` ${commit.slice(0, 7)}` : "";
    return asked.has(words.trim()) || said(words) === "" ? [] : [`maintainer ${by} ${kind}${where}: ${said(words)}`];
  });
  const requests = asks.map(
    (ask) => `maintainer ${ask.messages[0]?.by ?? "unknown"} asked for a fix (${ask.outcome}): ${said(textOf(ask))}`,
  );
  return [...requests, ...remarks];
}

function metricsLine({ usage, metrics, review_history, disputes, escalations, attempt, commands }: Run): string {
  // The config asks for an approval, so it is no sign that anything went wrong.
  const approvals = commands.filter(({ verb, applied }) => verb === "approve" && applied).length;
  const counts: [number, string][] = [
    [usage.calls, "model call"],
    [usage.rounds, "executor round"],
    [metrics.rounds_rejected, "rejected round"],
    [review_history.filter(({ verdict }) => verdict === "FAIL").length, "failed review"],
    [disputes.length, "disputed check"],
    [escalations.length, "escalation"],
    [metrics.protocol_errors, "protocol error"],
    [metrics.interventions - approvals, "human intervention"],
    [approvals, "routine approval"],
    [attempt - 1, "failed attempt"],
  ];
  const figures = counts.filter(([count]) => count > 0).map(([count, name]) => counted(count, name));
  const context = `${Math.round(metrics.peak_context_use * 100)}% of the context at most`;
  return [`${[cost(usage), duration(usage.active_ms), ...figures, context].join(", ")}.`, ...warningsOf(metrics)].join(
    " ",
  );
}

/** Each different error once, with the rounds that had it, the most frequent first. */
function errorLines(traces: Trace[]): string[] {
  const rounds = new Map<string, string[]>();
  for (const { sequence, role, errors } of traces)
    for (const error of errors) rounds.set(error, [...(rounds.get(error) ?? []), `${sequence} (${role})`]);
  return [...rounds]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([error, where]) => `error in trace ${where.slice(0, 5).join(", ")}: ${printed(error)}`);
}

/** The most telling first, since a digest keeps only the start. */
function runLines(shown: ShownRun): string[] {
  const { run, mark, traces } = shown;
  const findings = run.review_history.flatMap(({ feedback }) =>
    feedback.map(({ severity, file, issue, suggestion }) => `finding (${severity}, ${file}): ${issue} ${suggestion}`),
  );
  const slowTasks = run.tasks
    .filter(({ rounds }) => rounds > 1)
    .map(({ title, rounds, rejection }) => `task that took ${rounds} rounds: ${title} ${rejection ?? ""}`);
  const facts = labelled({
    "pull request": mark.fate && (isSplit(run) ? SPLIT_FATES : FATES)[mark.fate],
    title: run.title,
    profiles: shown.profiles.join(", "),
    metrics: metricsLine(run),
    error: isSplit(run) && run.status === "cancelled" ? null : run.error,
  });
  const work = labelled({ plan: run.plan?.summary, files: run.review_history.at(-1)?.files_affected.join(", ") });
  const errors = errorLines(traces);
  return [
    `${run.issue_id}: ${run.status}${isSplit(run) ? ", and left to the sub-issues that the analyst proposed" : ""}`,
    ...facts.map(promptText),
    ...maintainerLines(shown),
    ...errors.slice(0, 2),
    ...[...new Set(findings), ...slowTasks, ...work].map(promptText),
    ...errors.slice(2),
  ];
}

export function runDigest(shown: ShownRun, maxLength: number): string {
  const lines = runLines(shown).map((line) =>
    shorten(line.replace(/\s+/g, " "), Math.min(LONGEST_LINE, maxLength / 3)),
  );
  let room = maxLength;
  const kept = lines.filter((line) => (room -= line.length + 1) >= 0);
  if (kept.length < lines.length) kept.push(`[${counted(lines.length - kept.length, "more line")} in read_run]`);
  return quote(shown.isNew ? "A new run" : "An earlier run", [{ exact: kept.join("\n") }]);
}

/** Later lines are indented, so that no text can pass for an entry of its own. */
const entries = (lines: string[]) => lines.map((line) => line.replaceAll("\n", "\n  ")).join("\n");

const traceLine = ({ sequence, role, schedule, result, model_calls, summary }: Trace) =>
  `trace ${sequence}: ${role}, ${schedule.purpose}, ${counted(model_calls, "model call")}, ${result}: ${printed(summary)}`;

/** The prompts are left out: they are long, and hold what other people wrote. */
function traceText(trace: Trace): string {
  const events = trace.events
    ?.filter(({ type }) => !["system", "user", "reasoning"].includes(type))
    .map(({ type, tool, arguments: args = "", ok, text }) => {
      const what = tool ? `${tool} ${shorten(args, LONGEST_LINE)}${ok ? "" : " failed"}` : type;
      return `${what}: ${shorten(printed(text), ok ? LONGEST_LINE : Infinity)}`;
    });
  return entries([traceLine(trace), ...(events ?? ["Its messages are no longer kept."]), ...errorLines([trace])]);
}

const schema = z.object({
  run: z.string().describe("Its id"),
  trace: z.number().int().optional().describe("A trace's number, for that conversation"),
  commit: z.string().optional().describe("A maintainer's commit or one of Harness's, for its diff"),
  offset: z.number().int().min(0).optional(),
});

export interface RunDetails {
  trace(id: string, sequence: number): Promise<Trace | null>;
  patch(commit: string): Promise<string>;
}

async function detailOf(shown: ShownRun, details: RunDetails, { trace, commit }: z.infer<typeof schema>) {
  const { run, pull, traces } = shown;
  const own = pull ? run.published_commits : [];
  if (commit) {
    const known = [...own, ...(pull?.feedback ?? []).map((remark) => remark.commit)];
    const found = known.find((one) => one?.startsWith(commit));
    if (found) return details.patch(found);
    throw new ToolError("INVALID_INPUT", `${run.issue_id} lists no such commit. Give only \`run\` to list them.`);
  }
  const commits = labelled({ "commits by Harness": own.map((one) => one.slice(0, 7)).join(", ") });
  if (!trace) return entries([...runLines(shown), ...commits, ...traces.map(traceLine)]);
  const found = traces.some(({ sequence }) => sequence === trace) && (await details.trace(run.issue_id, trace));
  if (found) return traceText(found);
  throw new ToolError("INVALID_INPUT", `${run.issue_id} has no trace ${trace}. Give only \`run\` to list its traces.`);
}

export function readRunTool(runs: ShownRun[], details: RunDetails): Tool<z.infer<typeof schema>> {
  return {
    name: "read_run",
    description:
      "Read a run in full: all that maintainers said, and its commits and traces. Or one trace, or one commit.",
    schema,
    async run(args) {
      const shown = runs.find(({ run }) => run.issue_id === args.run);
      if (!shown) throw new ToolError("INVALID_INPUT", "Give the id of a run that you were shown.");
      const text = await detailOf(shown, details, args).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        throw new ToolError("DENIED", error.message);
      });
      const { offset = 0 } = args;
      const [characters, next] = [[...text], offset + PAGE];
      const page = quote("The record", [{ exact: characters.slice(offset, next).join("") }]) || "There is no more.";
      return next < characters.length ? `${page}\n[For more, use offset: ${next}.]` : page;
    },
  };
}

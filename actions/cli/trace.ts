import { Failure } from "../lib/base/failure.js";
import { logText } from "../lib/report/escape.js";
import { counted, dotted, duration } from "../lib/report/wording.js";
import { traceFolder, traceSchema, type Trace, type TraceEvent } from "../lib/run/trace.js";
import { callerName } from "../lib/run/usage.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { Sources } from "./sources.js";

interface TraceOptions {
  round?: string;
  summary?: boolean;
  json?: boolean;
}

const indent = (text: string, depth: number) => text.replace(/^(?=.)/gm, " ".repeat(depth));

function eventText({ at, type, tool, arguments: args, ok, text }: TraceEvent): string {
  const what = tool === undefined ? type : `${ok ? "→" : "✗"} ${tool} ${args}`;
  return `${indent(`${at.slice(11, 19)} ${what}`, 2)}\n${indent(text.trim(), 6)}`;
}

function traceText(trace: Trace, { withEvents }: { withEvents: boolean }): string {
  const { schedule, events } = trace;
  const facts = dotted([
    trace.trace_id,
    `attempt ${schedule.attempt}`,
    `on ${schedule.commit.slice(0, 7)}`,
    counted(trace.model_calls, "model call"),
    trace.models?.join(", ") ?? "",
    duration(Date.parse(trace.finished_at) - Date.parse(trace.started_at)),
    withEvents && events === null && "messages no longer kept",
  ]);
  const lines = [
    `── ${trace.sequence}. ${callerName(trace.role, schedule.escalated ? "escalate" : undefined)}, ${schedule.purpose}: ${trace.result}`,
    indent([facts, trace.summary, ...trace.errors.map((error) => `error: ${error}`)].filter(Boolean).join("\n"), 3),
    ...(trace.steering ?? []).map(({ text, taken, answer }) =>
      indent(`suggested: ${text}\n${taken ? "taken" : "declined"}: ${answer}`, 3),
    ),
    ...(withEvents && events ? ["", ...events.map(eventText)] : []),
  ];
  return logText(lines.join("\n"));
}

export async function trace(terminal: Terminal, target: string, options: TraceOptions): Promise<number> {
  const { round, summary, json } = options;
  const { view, run } = await (await Sources.open(terminal)).find(target);
  const folder = traceFolder(run.issue_id);
  const all: Trace[] = [];
  for (const name of await view.list(folder)) {
    const one = await view.document(`${folder}/${name}`, traceSchema);
    if (one) all.push(summary ? { ...one, events: null } : one);
  }
  const traces = all.filter(
    ({ sequence, trace_id }) => round === undefined || [String(sequence), trace_id].includes(round),
  );
  if (round !== undefined && traces.length === 0) {
    const last = all.at(-1)?.sequence ?? "yet to come";
    throw new Failure("config", `${run.issue_id} has no round ${round}. Its last is ${last}.`);
  }

  const { secrets } = terminal;
  const rounds = traces.map((one) => traceText(one, { withEvents: !summary }));
  if (json) printJson({ issue_id: run.issue_id, traces }, secrets);
  else printText(rounds.join("\n\n") || `${run.issue_id} has no traces.`, secrets);
  return EXIT.succeeded;
}

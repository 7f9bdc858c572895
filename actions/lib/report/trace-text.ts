import type { Trace, TraceEvent } from "../run/trace.js";
import { logText } from "./escape.js";
import { counted, dotted, duration } from "./wording.js";

const indent = (text: string, depth: number) => text.replace(/^(?=.)/gm, " ".repeat(depth));

function eventText({ at, type, tool, arguments: args, ok, text }: TraceEvent): string {
  const what = tool === undefined ? type : `${ok ? "→" : "✗"} ${tool} ${args}`;
  return `${indent(`${at.slice(11, 19)} ${what}`, 2)}\n${indent(text.trim(), 6)}`;
}

/** One round, for a terminal. */
export function traceText(trace: Trace, { withEvents }: { withEvents: boolean }): string {
  const { schedule, events } = trace;
  const facts = dotted([
    trace.trace_id,
    `attempt ${schedule.attempt}`,
    `on ${schedule.commit.slice(0, 7)}`,
    counted(trace.model_calls, "model call"),
    duration(Date.parse(trace.finished_at) - Date.parse(trace.started_at)),
    withEvents && events === null && "messages no longer kept",
  ]);
  const lines = [
    `── ${trace.sequence}. ${trace.role}, ${schedule.purpose}: ${trace.result}`,
    indent([facts, trace.summary, ...trace.errors.map((error) => `error: ${error}`)].filter(Boolean).join("\n"), 3),
    ...(withEvents && events ? ["", ...events.map(eventText)] : []),
  ];
  return logText(lines.join("\n"));
}

import { Failure } from "../lib/base/failure.js";
import { traceText } from "../lib/report/trace-text.js";
import { traceFolder, traceSchema, type Trace } from "../lib/run/trace.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { Sources } from "./sources.js";

export interface TraceOptions {
  round?: string;
  summary?: boolean;
  config?: string;
  json?: boolean;
}

export async function trace(
  terminal: Terminal,
  target: string,
  { round, summary, json }: TraceOptions,
): Promise<number> {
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
    throw new Failure(
      "config",
      `${run.issue_id} has no round ${round}. Its last is ${all.at(-1)?.sequence ?? "yet to come"}.`,
    );
  }

  const { secrets } = terminal.shared;
  const rounds = traces.map((one) => traceText(one, { withEvents: !summary }));
  if (json) printJson({ issue_id: run.issue_id, traces }, secrets);
  else printText(rounds.join("\n\n") || `${run.issue_id} has no traces.`, secrets);
  return EXIT.succeeded;
}

import { z } from "zod";
import type { Run } from "./runner.js";

const entrySchema = z.tuple([z.enum(["start", "end", "error", "passed", "failed", "skipped"]), z.string()]);

/** Reads what the hooks in Node and Python write: a JSON pair on each line, from `start` to `end`. */
export async function* readHookLogs(logs: AsyncIterable<string>): AsyncIterable<Run> {
  for await (const log of logs) {
    const run: Run = { tests: [], errors: [] };
    let unfinished: string | null = null;
    for (const [kind, text] of log.split("\n").flatMap(entriesIn)) {
      if (kind === "start") unfinished = text;
      else if (kind === "end") unfinished = null;
      else if (kind === "error") run.errors.push(text);
      else run.tests.push([text, kind]);
    }
    if (unfinished) run.errors.push(`${unfinished} ended early`);
    yield run;
  }
}

function entriesIn(line: string): z.infer<typeof entrySchema>[] {
  try {
    return [entrySchema.parse(JSON.parse(line))];
  } catch {
    // A runner that is killed may leave half a line.
    return [];
  }
}

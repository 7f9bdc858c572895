import { z } from "zod";

export type TestStatus = "passed" | "failed" | "skipped";

/** The results of one invocation of a test runner. Two tests may have the same name. */
export interface TestRun {
  tests: [name: string, status: TestStatus][];
  errors: string[];
}

export interface Recorded {
  /** The text of each file `logs/KIND.*` in the recording's folder. */
  logs(kind: string): AsyncIterable<string>;
  /** The lines of the command's output that match the runner's `lines`. */
  lines: string[];
  /** The work folder's files that this command wrote. The text is null when a file is too large. */
  written(matches: (path: string) => boolean): AsyncIterable<{ path: string; text: string | null }>;
}

/** How one runner, or one language's runners, are recorded and read. */
export interface TestRunner {
  /** Put in the recording's folder, which commands know as `$HARNESS_RESULTS`. */
  files?: Record<string, string>;
  /** Bash that runs in place of a program on PATH. The real program is `$real`, and runs next unless the shim exits. */
  shims?: Record<string, string>;
  /** Bash that runs before the command. */
  prelude?: string;
  lines?: RegExp;
  read(recorded: Recorded): AsyncIterable<TestRun> | Iterable<TestRun>;
}

const entrySchema = z.tuple([z.enum(["start", "end", "error", "passed", "failed", "skipped"]), z.string()]);

/** Reads what the hooks in Node and Python write: a JSON pair on each line, from `start` to `end`. */
export async function* readHookLogs(logs: AsyncIterable<string>): AsyncIterable<TestRun> {
  for await (const log of logs) {
    const run: TestRun = { tests: [], errors: [] };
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

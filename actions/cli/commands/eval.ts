import { InvalidArgumentError, Option, type Command } from "commander";
import { inProcess } from "../../lib/runtime/terminal/terminal.js";
import type { EvalOptions } from "../eval.js";

function minutes(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

function count(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999.");
}

export function addEval(harness: Command, packageRoot: string): void {
  harness
    .command("eval")
    .description("Score the pipeline on tasks with hidden tests, beside a single pass. Run again, it resumes.")
    .argument("[tasks]", "a folder of tasks, or a SWE-bench JSONL file; by default the 12 that ship with Harness")
    .option(
      "--task <pattern>",
      "run only the tasks of this name or glob; may be repeated",
      (pattern, earlier: string[] = []) => [...earlier, pattern],
    )
    .addOption(new Option("--arm <name>", "run only this side of the comparison").choices(["pipeline", "single"]))
    .option("--out <folder>", "keep the results here", "harness-eval")
    .option("--minutes <number>", "start nothing new after this time", minutes)
    .option("--jobs <number>", "tasks at work at one time", count, 1)
    .option("--verify", "call no model: show that each task fails before its reference fix and passes after")
    .option("--repos <url>", "SWE-bench: the URL or folder that holds each owner/name", "https://github.com")
    .option("--test-command <command>", "SWE-bench: score here, by giving this command each instance's test names")
    .option("--config <file>", "read the models and limits from this file, in place of the defaults")
    .option("--json", "print the report as JSON")
    .action((path: string | undefined, options: EvalOptions) =>
      inProcess(packageRoot, options, async (basics) => (await import("../eval.js")).evalTasks(basics, path, options)),
    );
}

import { z } from "zod";
import { clip } from "../../base/text.js";
import type { CheckResult } from "../../run/schema.js";
import { describeEnd } from "./command-text.js";
import { MAX_OUTPUT, type Tool, type ToolContext } from "./tool.js";

const MAX_HEADING = 300;

export function checkTool({ check }: ToolContext): Tool | null {
  if (!check) return null;
  return {
    name: "check",
    description: "Run this task's acceptance commands.",
    schema: z.object({}),
    async run() {
      const results = await check();
      if (results.length === 0) return "This task has no acceptance commands.";
      const failed = results.filter((result) => !result.passed).length;
      const room = Math.floor((MAX_OUTPUT - MAX_HEADING * (results.length + 1)) / Math.max(1, failed));
      const advice =
        failed > 0 ? " Run a failed command yourself to see more." : " If the task is done, call submit_report.";
      const verdict = `${results.length - failed} of ${results.length} passed.${advice}`;
      return [verdict, ...results.map((result) => describeCheck(result, room))].join("\n");
    },
  };
}

function describeCheck(result: CheckResult, room: number): string {
  const command = clip(result.command, MAX_HEADING - 50);
  if (result.passed) return `PASS${result.flaky ? " (only on a rerun)" : ""}: ${command}`;
  const end = describeEnd({ exitCode: result.exit_code, timedOut: result.timed_out });
  return `FAIL (${end}): ${command}\n${clip(result.output, room)}`;
}

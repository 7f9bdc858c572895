import { z } from "zod";
import type { Workbench } from "../../workspace/workbench.js";
import type { Script } from "../permissions/script.js";
import { describeResult, refuseUnrunnable } from "./command-text.js";
import { installHint } from "./install.js";
import { recordWrites } from "./left-out.js";
import { ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate } from "./workspace-path.js";

const WRITES_OWN_TEXT = ["cat", "echo", "printf", "mkdir", "chmod"];

const schema = z.object({ command: z.string() });

export function runTool(context: ToolContext): Tool<z.infer<typeof schema>> {
  const { workbench, permissions, commandTimeoutMs, signal } = context;
  return {
    name: "run",
    description: "Run a bash command in the repository root.",
    schema,
    async run({ command }) {
      refuseUnrunnable(command);
      const { authorize } = await import("../permissions/authorize.js");
      const script = (await import("../permissions/script.js")).readScript(command);
      await authorize(command, permissions, workbench).catch((error: unknown) => {
        throw error instanceof ToolError
          ? new ToolError(error.code, error.message + installHint(context, script))
          : error;
      });
      const result = await workbench.run(command, {
        timeoutMs: commandTimeoutMs,
        signal,
        shared: true,
        title: command,
      });
      // In `npm install x | tail`, the exit code hides the failure.
      const mayHaveFailed = result.exitCode !== 0 || script.commands.length > 1;
      const hint = mayHaveFailed ? installHint(context, script, result.output) : "";
      const written = result.exitCode === 0 ? await writtenBy(script, workbench) : [];
      return describeResult(result) + hint + (await recordWrites(context, written));
    },
  };
}

/** The files that a command such as `cat >file` wrote in place of write_file. Other programs' output is not meant to stay. */
async function writtenBy({ commands, writes }: Script, workbench: Workbench): Promise<string[]> {
  if (!commands.every(({ words }) => WRITES_OWN_TEXT.includes(words[0]?.value ?? ""))) return [];
  const found = await Promise.allSettled(
    writes.filter(({ known }) => known).map(({ value }) => locate(workbench, value)),
  );
  return found.flatMap((one) => (one.status === "fulfilled" ? [one.value.relative] : []));
}

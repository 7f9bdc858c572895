import { z } from "zod";
import { describeResult, refuseUnrunnable } from "./command-text.js";
import type { Tool, ToolContext } from "./tool.js";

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
      await authorize(command, permissions, workbench);
      const options = { timeoutMs: commandTimeoutMs, signal, shared: true, title: command };
      return describeResult(await workbench.run(command, options));
    },
  };
}

import { z } from "zod";
import { describeResult } from "./command-text.js";
import type { Tool, ToolContext } from "./tool.js";

export function installTool({ workbench, signal }: ToolContext): Tool | null {
  if (!workbench.install) return null;
  return {
    name: "install",
    description: "Install dependencies after you edit a manifest.",
    schema: z.object({}),
    run: async () => describeResult(await workbench.install!(signal)),
  };
}

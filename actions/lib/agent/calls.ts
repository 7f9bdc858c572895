import { z } from "zod";
import type { Reply, ToolCall } from "../model/chat.js";
import { parseJson, repairArguments } from "./argument-repair.js";
import type { ToolSchema } from "./tool-schema.js";

export interface OfferedTool {
  name: string;
  description: string;
  schema: z.ZodType;
  parameters: ToolSchema;
}

/** A call whose name and arguments are well formed enough to send back: servers refuse a history that is not. */
export type Call = ToolCall & ({ problem: null; value: unknown } | { problem: string });

const CUT_OFF =
  "Your reply hit the length limit. Think less, repeat nothing, and write a large file in several smaller edits.";

function readCall(written: ToolCall, tools: readonly OfferedTool[], cutOff: boolean): Call {
  const words: string[] = written.name.replace(/<[^<>]*>/g, " ").match(/[\w-]+/g) ?? [];
  const tool = tools.find(({ name }) => name === words.find((word) => word !== "functions")?.toLowerCase());
  const unread = { id: written.id, name: tool?.name ?? words[0]?.slice(0, 64) ?? "unknown", arguments: "{}" };
  if (cutOff) return { ...unread, problem: `This call was cut off, and was not run. ${CUT_OFF}` };
  if (!tool) return { ...unread, problem: `No such tool. Call one of: ${tools.map(({ name }) => name).join(", ")}.` };

  const repaired = repairArguments(written.arguments, tool.parameters);
  if (!repaired) return { ...unread, problem: "The arguments are not one JSON object. Send the call again." };
  const call = { ...unread, arguments: JSON.stringify(repaired) };
  const parsed = tool.schema.safeParse(repaired);
  if (parsed.success) return { ...call, problem: null, value: parsed.data };
  return { ...call, problem: `Mend the arguments and send the whole call again.\n${z.prettifyError(parsed.error)}` };
}

export function readCalls({ toolCalls, finishReason }: Reply, tools: readonly OfferedTool[]): Call[] {
  return toolCalls.map((call) => {
    const mayBeCut = call === toolCalls.at(-1) || parseJson(call.arguments) === undefined;
    return readCall(call, tools, finishReason === "length" && mayBeCut);
  });
}

/** What to tell a model whose reply holds no call. */
export function nudge(reply: Reply, submitName: string): string {
  if (reply.finishReason === "length") return CUT_OFF;
  if (/<tool_call>|<arg_key>|DSML|<(?:invoke |function=)/.test(reply.content)) {
    return "You wrote a tool call as text, so nothing was run. Send it as a real tool call.";
  }
  return `Your reply held no tool call. Go on with a tool, or finish with ${submitName}.`;
}

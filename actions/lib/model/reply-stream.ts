import { z } from "zod";
import type { Message, ToolCall } from "./chat.js";

const text = z.string().nullish();
const tokens = z.number().int().nonnegative();

const callSchema = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
});
const deltaSchema = z.object({ content: text, reasoning_content: text, tool_calls: z.array(callSchema).nullish() });
const usageSchema = z.object({
  prompt_tokens: tokens.positive(),
  completion_tokens: tokens,
  prompt_tokens_details: z.object({ cached_tokens: tokens.nullish() }).nullish(),
});
const chunkSchema = z.object({
  model: text,
  choices: z
    .array(z.object({ delta: deltaSchema.nullish(), message: deltaSchema.nullish(), finish_reason: text }))
    .nullish(),
  usage: usageSchema.nullish().catch(null),
});

/** A reply as it streams in. The package's own accumulator keeps only the last fragment of the reasoning. */
export class Draft {
  content = "";
  reasoning = "";
  finishReason = "";
  model = "";
  usage: z.infer<typeof usageSchema> | undefined;
  private readonly calls: ToolCall[] = [];
  private readonly callAt = new Map<number, ToolCall>();

  /** Takes a chunk, or the whole completion from a server that does not stream. */
  add(data: unknown): void {
    const chunk = chunkSchema.parse(data);
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? choice?.message;
    this.model = chunk.model || this.model;
    this.usage = chunk.usage ?? this.usage;
    this.finishReason = choice?.finish_reason || this.finishReason;
    this.content += delta?.content ?? "";
    this.reasoning += delta?.reasoning_content ?? "";
    for (const fragment of delta?.tool_calls ?? []) this.addToCall(fragment);
  }

  /** All that the model has written. */
  get output(): string {
    return this.reasoning + this.content + this.calls.map((call) => call.name + call.arguments).join("");
  }

  /** The calls, with a fresh id for any that is blank or that the conversation has used. */
  toolCalls(history: readonly Message[]): ToolCall[] {
    const earlier = history.flatMap((message) => (message.role === "assistant" ? message.toolCalls : []));
    const taken = new Set(["", ...earlier.map(({ id }) => id)]);
    return this.calls.map((call) => {
      let id = call.id.trim();
      for (let number = taken.size; taken.has(id); number++) id = `call_${number}`;
      taken.add(id);
      return { ...call, id };
    });
  }

  private addToCall({ index, id, function: part }: z.infer<typeof callSchema>): void {
    let call = this.callAt.get(index ?? 0);
    // Some servers give every call the same index, or none.
    const startsAnother = part?.name && call?.name && (id ? id !== call.id : index == null);
    if (!call || startsAnother) {
      call = { id: "", name: "", arguments: "" };
      this.calls.push(call);
      this.callAt.set(index ?? 0, call);
    }
    const args = part?.arguments ?? "";
    call.id ||= id ?? "";
    call.name ||= part?.name ?? "";
    call.arguments += typeof args === "string" ? args : JSON.stringify(args);
  }
}

import type { Message, ToolCall } from "./chat.js";
import type { ReplyChunk } from "./protocols/protocol.js";

/** A reply as it streams in. The `openai` package's accumulator would keep only the last piece of the reasoning. */
export class PartialReply {
  content = "";
  reasoning = "";
  finishReason = "";
  model = "";
  usage: ReplyChunk["usage"] = null;
  private readonly calls: ToolCall[] = [];
  private readonly callAt = new Map<number, ToolCall>();

  add(chunk: ReplyChunk): void {
    this.model = chunk.model || this.model;
    this.usage = chunk.usage ?? this.usage;
    this.finishReason = chunk.finishReason || this.finishReason;
    this.content += chunk.content;
    this.reasoning += chunk.reasoning;
    for (const piece of chunk.toolCalls) this.addToCall(piece);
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

  private addToCall({ index, id, name, arguments: args }: ReplyChunk["toolCalls"][number]): void {
    let call = this.callAt.get(index ?? 0);
    // Some servers give every call the same index, or none.
    const startsAnother = name && call?.name && (id ? id !== call.id : index === null);
    if (!call || startsAnother) {
      call = { id: "", name: "", arguments: "" };
      this.calls.push(call);
      this.callAt.set(index ?? 0, call);
    }
    call.id ||= id;
    call.name ||= name;
    call.arguments += args;
  }
}

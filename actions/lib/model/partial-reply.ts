import type { Echo, Message, ToolCall } from "./chat.js";
import type { ReplyChunk } from "./protocols/protocol.js";

/** A reply as it streams in. The `openai` package's accumulator would keep only the last piece of the reasoning. */
export class PartialReply {
  content = "";
  reasoning = "";
  finishReason = "";
  model = "";
  usage: ReplyChunk["usage"] = null;
  echo: Echo["parts"] = [];
  private readonly calls: ToolCall[] = [];
  private readonly callAt = new Map<number, ToolCall>();

  /** Returns whether the chunk shows the model at work. Empty deltas and pings do not. */
  add({ content = "", reasoning = "", toolCalls = [], ...chunk }: ReplyChunk): boolean {
    const finishes = Boolean(chunk.finishReason) && !this.finishReason;
    this.model = chunk.model || this.model;
    this.usage = chunk.usage ?? this.usage;
    this.echo = chunk.echo ?? this.echo;
    this.finishReason = chunk.finishReason || this.finishReason;
    this.content += content;
    this.reasoning += reasoning;
    const known = this.calls.length;
    for (const piece of toolCalls) this.addToCall(piece);
    return Boolean(
      finishes ||
      chunk.isProgress ||
      content ||
      reasoning ||
      this.calls.length > known ||
      toolCalls.some((call) => call.arguments),
    );
  }

  /** For a server that marks the end of its reply, but gives no finish reason. */
  finish(): void {
    this.finishReason ||= this.calls.length > 0 ? "tool_calls" : this.content && "stop";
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

  private addToCall({ index, id, name, arguments: args }: NonNullable<ReplyChunk["toolCalls"]>[number]): void {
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

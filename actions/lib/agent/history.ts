import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { bytesOf, type ChatModel, type Image, type Message, type ToolSpec } from "../model/chat.js";
import type { AgentContext } from "./context.js";
import { fitTogether } from "./image-file.js";
import { quote } from "./prompt-text.js";

/** Overestimates the tokens of code, prose and CJK alike. If it is wrong, the provider's `overflow` corrects it. */
const BYTES_PER_TOKEN = 3;
const MAX_REMEMBERED = 4_000;
const MAX_SUMMARY = 12_000;
const SHORTEST_USEFUL_RESULT = 200;

export function promptBytes(model: ChatModel): number {
  return model.promptTokens * BYTES_PER_TOKEN;
}

/** The turn with its tool results shortened to fit, and without their images if need be. Null when the rest of it is too long. */
function shorten(turn: Message[], maxBytes: number): Message[] | null {
  for (let length = Math.floor(maxBytes); length >= SHORTEST_USEFUL_RESULT; length = Math.floor(length / 2)) {
    const short = turn.map((message) =>
      message.role === "tool" ? { ...message, content: clip(message.content, length) } : message,
    );
    if (bytesOf(short) <= maxBytes) return short;
  }
  return imagesIn(turn).length > 0 ? shorten(turn.map(withoutImages), maxBytes) : null;
}

const imagesIn = (messages: Message[]) => messages.flatMap((message) => ("images" in message && message.images) || []);

function withoutImages(message: Message): Message {
  if (message.role !== "tool" || !message.images) return message;
  return { role: "tool", callId: message.callId, content: `${message.content}\n[The image was dropped to save room.]` };
}

const LONGEST_GIST = 160;
const LONGEST_REMARK = 400;

function inOneLine(text: string, maxLength: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > maxLength ? `${line.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, "")}…` : line;
}

/** A result's first line says how a command ended, and its last often says why. */
function gistOf(result: string): string {
  const [first = "", ...rest] = result.trim().split("\n");
  return [first, ...rest.slice(-1)].map((line) => inOneLine(line, LONGEST_GIST / 2)).join(" … ");
}

const DROPPED = "[Dropped to save room] ";

function withoutOutput(message: Message): Message {
  if (message.role !== "tool" || message.content.length <= SHORTEST_USEFUL_RESULT) return withoutImages(message);
  return { role: "tool", callId: message.callId, content: DROPPED + gistOf(message.content) };
}

/** What the model said in a turn, what it called, and what came of each call. It takes no model call to write. */
function summaryOf(turn: Message[]): string[] {
  const resultOf = (id: string) =>
    turn.find((message) => message.role === "tool" && message.callId === id)?.content ?? "";
  const gist = (result: string) => (result.startsWith(DROPPED) ? result.slice(DROPPED.length) : gistOf(result));
  return turn.flatMap((message) => {
    if (message.role !== "assistant") return [];
    const remark = inOneLine(message.content, LONGEST_REMARK);
    const calls = message.toolCalls.map(
      (call) => `${call.name} ${inOneLine(call.arguments, LONGEST_GIST)} -> ${gist(resultOf(call.id))}`,
    );
    return remark === "" ? calls : [`You said: ${remark}`, ...calls];
  });
}

function displaced(message: Message): Message {
  return message.role === "assistant" && message.echo
    ? { ...message, echo: { ...message.echo, isDisplaced: true } }
    : message;
}

/**
 * The messages of one conversation. They are only appended to, so that providers can cache them, until they no longer
 * fit and are compacted.
 */
export class MessageHistory {
  private readonly opening: Message[];
  private readonly fixedBytes: number;
  private readonly remembered = new Set<string>();
  /** A line for each step of the turns that were dropped. */
  private readonly summary: string[] = [];
  private recap: Message[] = [];
  /** A turn is a reply with its tool results. They are kept or dropped together. */
  private turns: Message[][] = [];
  private usedBytes = 0;

  constructor(
    private readonly context: AgentContext,
    tools: readonly ToolSpec[],
    opening: string,
    images: Image[] = [],
  ) {
    const system = context.definition.prompt;
    const user = context.secrets.redact(opening);
    this.opening = [
      { role: "system", content: system },
      { role: "user", content: user, ...(images.length > 0 && { images }) },
    ];
    this.fixedBytes = bytesOf([this.opening, tools]);
    context.observer.record({ type: "opening", system, user });
  }

  /** The bytes available for turns. It is not cached, since a fallback with a smaller context may take over. */
  private get maxBytes(): number {
    return promptBytes(this.context.model) - this.fixedBytes;
  }

  add(whole: Message[]): void {
    const turn: Message[] = [];
    for (const message of whole)
      turn.push(fitTogether(imagesIn([...turn, message])) ? message : withoutImages(message));
    if (!fitTogether(imagesIn([...this.turns.flat(), ...turn]))) {
      this.turns = this.turns.map((older) => older.map(withoutImages).map(displaced));
      this.usedBytes = bytesOf([...this.recap, ...this.turns]);
      turn[0] = displaced(turn[0]!);
    }
    this.turns.push(turn);
    this.usedBytes += bytesOf(turn);
  }

  /** Keeps a line through every compaction. */
  remember(line: string): void {
    this.remembered.add(this.context.secrets.redact(line));
  }

  /** The messages for the next request, compacted first if they no longer fit. */
  messages(): Message[] {
    if (this.usedBytes > this.maxBytes) this.compact(this.maxBytes / 2);
    return [...this.opening, ...this.recap, ...this.turns.flat()];
  }

  /** For when the provider says that the prompt is too long, although it seemed to fit. */
  halve(): void {
    this.compact(Math.min(this.usedBytes, this.maxBytes) / 2);
  }

  /**
   * Fits the turns in `target` bytes. Old tool output goes first, as it can be had again. If that is not enough, the
   * oldest turns give way to a summary. Each compaction loses the provider's cache, so it frees a lot.
   */
  private compact(target: number): void {
    if (this.turns.length === 0) throw this.tooLarge();
    const before = this.turns.flat().length;
    const sizes = this.turns.map((turn) => bytesOf(turn));
    let turnBytes = sizes.reduce((sum, size) => sum + size, 0);
    const fits = () => turnBytes + bytesOf(this.recapWithin(target)) <= target;

    // The latest results are what the model is working from, so they keep half of the room.
    let laterBytes = turnBytes;
    for (let at = 0; at < this.turns.length - 1 && laterBytes > target / 2 && !fits(); at++) {
      const light = this.turns[at]!.map(withoutOutput);
      laterBytes -= sizes[at]!;
      turnBytes -= sizes[at]! - bytesOf(light);
      this.turns[at] = light;
    }
    while (this.turns.length > 1 && !fits()) {
      const oldest = this.turns.shift()!;
      turnBytes -= bytesOf(oldest);
      this.summary.push(...summaryOf(oldest));
    }
    if (!fits()) {
      const last = this.turns.pop()!;
      const short = shorten(last, target - bytesOf(this.recapWithin(target)));
      if (short) this.turns.push(short);
      else this.summary.push(...summaryOf(last));
    }

    this.recap = this.recapWithin(target);
    this.turns = this.turns.map((turn) => turn.map(displaced));
    this.usedBytes = bytesOf([...this.recap, ...this.turns]);
    this.context.observer.record({ type: "compacted", droppedMessages: before - this.turns.flat().length });
  }

  private recapWithin(target: number): Message[] {
    const share = Math.floor(target / 5);
    const content = [
      "Older messages were dropped or shortened to save room. Read again what you need.",
      quote("Kept from them", [...this.remembered], Math.min(MAX_REMEMBERED, share)),
      quote("The steps that were dropped", [{ exact: clip(this.summary.join("\n"), Math.min(MAX_SUMMARY, share)) }]),
    ];
    return [{ role: "user", content: content.join("\n").trimEnd() }];
  }

  private tooLarge(): Failure {
    const { definition, model } = this.context;
    return new Failure(
      "too_large",
      `The ${definition.role}'s opening message does not fit in the context of ${model.name}. Shorten or split the ` +
        `issue, or give agents.${definition.role} a model with a larger context and set its context_tokens.`,
    );
  }
}

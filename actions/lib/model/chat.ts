import type { Spend } from "../run/schema.js";
import type { StandIn } from "../run/usage.js";

export interface ToolCall {
  /** Never blank, and unique within a conversation. */
  id: string;
  name: string;
  /** As the model wrote them: possibly malformed, or cut off. */
  arguments: string;
}

export interface Image {
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  /** In Base64. */
  data: string;
}

/** What a provider wants back with a reply, such as signed or encrypted reasoning. It is never stored or redacted. */
export interface Echo {
  /** The endpoint that wrote it. No other is sent it. */
  author: string;
  /** In the form of that endpoint's protocol. */
  parts: Record<string, unknown>[];
  /** Messages before it have since been dropped or changed, so a signature that covers them no longer holds. */
  isDisplaced?: boolean;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  reasoning: string;
  toolCalls: ToolCall[];
  echo?: Echo;
}

/** A model that cannot see is sent no images. */
export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string; images?: Image[] }
  | AssistantMessage
  | { role: "tool"; callId: string; content: string; images?: Image[] };

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ChatRequest {
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  signal?: AbortSignal;
  /** Called as the reply streams in, so that a slow model is not taken for a stall. */
  onProgress?: () => void;
}

export interface Reply {
  kind: "reply";
  content: string;
  reasoning: string;
  toolCalls: ToolCall[];
  echo?: Echo;
  /** In the words of Chat Completions, such as `stop` or `length`. */
  finishReason: string;
  /** The model that the reply names. A provider may have rerouted the request to another model. */
  model: string;
  /** Set when it is not the role's own model. */
  standIn?: StandIn;
  spend: Spend;
}

export interface ChatModel {
  readonly name: string;
  /** The longest prompt: the context window minus the tokens kept for a reply. A fallback can change it. */
  readonly promptTokens: number;
  readonly seesImages: boolean;
  /**
   * Retries with a back-off while the provider's fault looks transient. Returns `overflow` when the prompt must shrink.
   * Throws a Failure (`model_refused`, `provider_down`), or the signal's reason.
   */
  chat(request: ChatRequest): Promise<Reply | { kind: "overflow"; said?: string }>;
}

/** About what the largest image costs, at three bytes a token. Its own size says little about that. */
const IMAGE_BYTES = 6000;

/** The size of messages or tools, as a stand-in for their tokens. An echo repeats its message, so it is not counted. */
export function bytesOf(value: unknown): number {
  function counted(this: { role?: unknown }, key: string, field: unknown) {
    // A tool's schema may have properties of these names too.
    if (typeof this.role !== "string") return field;
    if (key === "images" && Array.isArray(field)) return " ".repeat(field.length * IMAGE_BYTES);
    return key === "echo" ? undefined : field;
  }
  return Buffer.byteLength(JSON.stringify(value, counted));
}

import type { Spend } from "../run/schema.js";

export interface ToolCall {
  /** Never blank, and unique within a conversation. */
  id: string;
  name: string;
  /** As the model wrote them: possibly malformed, or cut off. */
  arguments: string;
}

export type Message =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; reasoning: string; toolCalls: ToolCall[] }
  | { role: "tool"; callId: string; content: string };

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
  finishReason: string;
  /** The model that the reply names. A provider may have rerouted the request to another model. */
  model: string;
  spend: Spend;
}

export interface ChatModel {
  readonly name: string;
  /** The longest prompt: the context window minus the tokens kept for a reply. A fallback can change it. */
  readonly promptTokens: number;
  /**
   * Retries with a back-off while the provider's fault looks transient. Returns `overflow` when the prompt must shrink.
   * Throws a Failure (`model_refused`, `provider_down`), or the signal's reason.
   */
  chat(request: ChatRequest): Promise<Reply | { kind: "overflow" }>;
}

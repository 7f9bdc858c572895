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
  /** The model that the reply names, which a provider may have rerouted to. */
  model: string;
  spend: Spend;
}

export interface ChatModel {
  readonly name: string;
  /** The longest prompt: the context window less the room for a reply. It changes when a fallback takes over. */
  readonly promptTokens: number;
  /**
   * Backs off and asks again while the provider's fault looks brief. Answers `overflow` when the prompt must shrink.
   * Throws a Failure (`model_refused`, `provider_down`), or the signal's reason.
   */
  chat(request: ChatRequest): Promise<Reply | { kind: "overflow" }>;
}

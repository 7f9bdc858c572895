import type { ChatRequest } from "../chat.js";
import type { Endpoint } from "../endpoints.js";

/** Translates between Harness's messages and one HTTP API. All protocols share the transport, retries and pricing. */
export interface Protocol {
  /** Appended to the endpoint's base URL. */
  path: string;
  authHeaders(apiKey: string): Record<string, string>;
  requestBody(endpoint: Endpoint, request: ChatRequest): unknown;
  /** A server that does not stream answers with one JSON object. Without this field, that object is an error. */
  replyField: string;
  /** Reads one streamed event, or that whole object. */
  readChunk(data: unknown): ReplyChunk;
}

/** A piece of a reply. A text is empty when the piece does not hold it. */
export interface ReplyChunk {
  content: string;
  reasoning: string;
  /** Pieces with the same `index` belong to one call. */
  toolCalls: { index: number | null; id: string; name: string; arguments: string }[];
  /** In the words of Chat Completions, such as `stop` or `length`. */
  finishReason: string;
  model: string;
  /** In tokens. `prompt` includes `cached`. */
  usage: { prompt: number; cached: number; completion: number } | null;
}

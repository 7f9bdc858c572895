import { z } from "zod";
import type { AssistantMessage, ChatRequest, Echo, Image, Message, ToolCall } from "../chat.js";
import type { Endpoint } from "../endpoints.js";

/** What an SDK's client is made with. The transport puts in the real key, so this one is only a placeholder. */
export interface ClientOptions {
  apiKey: string;
  baseURL: string;
  fetch: typeof fetch;
  maxRetries: 0;
  timeout: number;
  logLevel: "off";
}

/** Translates between Harness's messages and one API. All protocols share the transport, retries and pricing. */
export interface Protocol {
  headers(endpoint: Endpoint): Record<string, string | undefined>;
  requestBody(endpoint: Endpoint, request: ChatRequest): object;
  /** Sends the body with the protocol's SDK, and gives the reply's events. */
  stream(options: ClientOptions, body: object, signal: AbortSignal): Promise<AsyncIterable<unknown>>;
  /** A server that does not stream answers with one JSON object. Without this field, that object is an error. */
  replyField: string;
  /** Returns a reader for one reply. It is given each event in turn, or that whole object. */
  reader(endpoint: Endpoint): (event: unknown) => ReplyChunk;
}

/** In tokens. `prompt` includes `cached` and `cacheWrites`, and `completion` includes hidden reasoning. */
export interface Usage {
  prompt: number;
  cached: number;
  cacheWrites: number;
  completion: number;
  /** In USD, if the provider reports it. */
  cost?: number;
}

/** A piece of a reply. Texts and calls add to what came before, and the other fields replace it. */
export interface ReplyChunk {
  content?: string;
  reasoning?: string;
  /** Pieces with the same `index` belong to one call. */
  toolCalls?: { index: number | null; id: string; name: string; arguments: string }[];
  echo?: Echo["parts"];
  /** It shows that the model is at work, although it adds no text. */
  isProgress?: boolean;
  finishReason?: string;
  model?: string;
  usage?: Usage | null;
}

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
export const tokens = z
  .number()
  .nonnegative()
  .nullish()
  .transform((value) => Math.round(value ?? 0));

export const authorOf = ({ api, baseUrl, model }: Endpoint) => `${api} ${baseUrl} ${model}`;

/** The parts of the message's echo, if this endpoint wrote them. */
export function echoFor(endpoint: Endpoint, { echo }: AssistantMessage): Echo["parts"] | null {
  return echo?.author === authorOf(endpoint) ? echo.parts : null;
}

export const dataUrl = ({ mediaType, data }: Image) => `data:${mediaType};base64,${data}`;

/** Half a surrogate pair, left by cutting a text, is invalid JSON to strict servers. */
export const wellFormed = (content: string) => Buffer.from(content).toString();

/** For the protocols that take it apart from the messages. */
export function systemPrompt(messages: readonly Message[]): string | undefined {
  const parts = messages.filter(({ role }) => role === "system").map(({ content }) => wellFormed(content));
  return parts.join("\n\n") || undefined;
}

/** Servers parse the calls in the history, so replaying cut-off arguments would fail every later request. */
export function replayable({ id, name, arguments: args }: ToolCall): ToolCall {
  return { id, name: name || "unnamed", arguments: isJsonObject(args) ? args : "{}" };
}

function isJsonObject(json: string): boolean {
  try {
    JSON.parse(json);
    return json.trimStart().startsWith("{");
  } catch {
    return false;
  }
}

/** Some servers send arguments as an object, although the protocol asks for its JSON. */
export const argumentsSchema = z.union([z.string(), z.looseObject({}), z.array(z.unknown())]).nullish();
export const argumentsText = (args: unknown) =>
  typeof args === "string" ? args : args == null ? "" : JSON.stringify(args);

import { z } from "zod";
import type { ChatRequest, Message, ToolCall, ToolSpec } from "../chat.js";
import type { Endpoint } from "../endpoints.js";
import { isHostedBy, PROVIDERS, type Provider } from "../providers.js";
import type { Protocol, ReplyChunk } from "./protocol.js";

/** OpenAI's Chat Completions API, which most other providers and local servers also speak. */
export const chatCompletions: Protocol = {
  path: "/chat/completions",
  authHeaders: (apiKey) => ({ authorization: `Bearer ${apiKey}` }),
  requestBody,
  replyField: "choices",
  readChunk,
};

/**
 * Leaves out `tool_choice`, `temperature`, `strict` and `response_format`, since each of them is refused by some server
 * or does harm there. A field that is null is dropped, which lets `extra_body` remove one.
 */
function requestBody(endpoint: Endpoint, { messages, tools }: ChatRequest): Record<string, unknown> {
  const provider = PROVIDERS[endpoint.backend];
  const ownField = isHostedBy(provider, endpoint.baseUrl) ? provider.maxTokensField : undefined;
  const body = {
    model: endpoint.model,
    [ownField ?? "max_tokens"]: endpoint.maxTokens,
    stream_options: { include_usage: true },
    ...provider.body,
    ...endpoint.extraBody,
    stream: true,
    tools: tools.length > 0 ? tools.map(wireTool) : null,
    messages: messages.map((message) => wireMessage(message, provider)),
  };
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
}

function wireTool({ name, description, parameters }: ToolSpec): Record<string, unknown> {
  return { type: "function", function: { name, description, parameters } };
}

function wireMessage(message: Message, provider: Provider): Record<string, unknown> {
  const { role } = message;
  // Half a surrogate pair, left by cutting a text, is invalid JSON to strict servers.
  const content = Buffer.from(message.content).toString();
  if (role === "tool") return { role, tool_call_id: message.callId, content };
  if (role !== "assistant") return { role, content };
  return {
    role,
    content,
    reasoning_content: message.reasoning || (provider.needsReasoning ? "" : undefined),
    tool_calls: message.toolCalls.length > 0 ? message.toolCalls.map(wireCall) : undefined,
  };
}

/** Servers parse the calls in the history, so replaying cut-off arguments would fail every later request. */
function wireCall({ id, name, arguments: args }: ToolCall): Record<string, unknown> {
  return { id, type: "function", function: { name: name || "unnamed", arguments: isJsonObject(args) ? args : "{}" } };
}

function isJsonObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.trimStart().startsWith("{");
  } catch {
    return false;
  }
}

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

function readChunk(data: unknown): ReplyChunk {
  const { model, choices, usage } = chunkSchema.parse(data);
  const choice = choices?.[0];
  const delta = choice?.delta ?? choice?.message;
  return {
    content: delta?.content ?? "",
    reasoning: delta?.reasoning_content ?? "",
    toolCalls: (delta?.tool_calls ?? []).map(({ index, id, function: call }) => {
      const args = call?.arguments ?? "";
      const json = typeof args === "string" ? args : JSON.stringify(args);
      return { index: index ?? null, id: id ?? "", name: call?.name ?? "", arguments: json };
    }),
    finishReason: choice?.finish_reason ?? "",
    model: model ?? "",
    usage: usage
      ? {
          prompt: usage.prompt_tokens,
          cached: usage.prompt_tokens_details?.cached_tokens ?? 0,
          completion: usage.completion_tokens,
        }
      : null,
  };
}

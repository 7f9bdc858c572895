import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import { z } from "zod";
import type { AssistantMessage, ChatRequest, Image, Message } from "../chat.js";
import type { Endpoint } from "../endpoints.js";
import { isAzure, isHostedBy, PROVIDERS } from "../providers.js";
import { openaiClient, openaiHeaders } from "./openai-client.js";
import {
  argumentsSchema,
  argumentsText,
  dataUrl,
  echoFor,
  replayable,
  text,
  tokens,
  wellFormed,
  type Protocol,
  type ReplyChunk,
} from "./protocol.js";

/** OpenAI's Chat Completions API, which most other providers and local servers also speak. */
export const chatCompletions: Protocol = {
  headers: openaiHeaders,
  requestBody,
  stream: async (options, body, signal) =>
    (await openaiClient(options)).chat.completions.create(body as ChatCompletionCreateParamsStreaming, { signal }),
  replyField: "choices",
  reader,
};

/**
 * Leaves out `tool_choice`, `temperature`, `strict` and `response_format`, since each of them is refused by some server
 * or does harm there.
 */
function requestBody(endpoint: Endpoint, { messages, tools }: ChatRequest): object {
  const { backend, baseUrl, model, effort } = endpoint;
  const isOpenAi = isHostedBy(PROVIDERS.openai, baseUrl) || isAzure(baseUrl);
  const isRouted = backend === "openrouter";
  const wire = messages.flatMap((message, index) => wireMessages(endpoint, message, messages, index));
  return {
    model,
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: endpoint.maxTokens,
    stream_options: { include_usage: true },
    ...PROVIDERS[backend].body,
    ...(effort && (isRouted ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(isRouted && /claude/i.test(model) && { cache_control: { type: "ephemeral" } }),
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : null,
    messages: /[sx]tral/i.test(model) ? wire.flatMap(bridged) : wire,
  };
}

type WireMessage = { role: Message["role"] } & Record<string, unknown>;

/** Mistral's models refuse a user's message straight after a tool's result. */
function bridged(message: WireMessage, index: number, all: WireMessage[]): WireMessage[] {
  const isAfterResult = message.role === "user" && all[index - 1]?.role === "tool";
  return isAfterResult ? [{ role: "assistant", content: "OK" }, message] : [message];
}

function userMessage(content: string, images: Image[] = []): WireMessage {
  const pictures = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
  return { role: "user", content: images.length > 0 ? [{ type: "text", text: content }, ...pictures] : content };
}

function wireMessages(endpoint: Endpoint, message: Message, all: readonly Message[], index: number): WireMessage[] {
  const content = wellFormed(message.content);
  if (message.role === "assistant") return [assistantMessage(endpoint, { ...message, content })];
  if (message.role === "system") return [{ role: "system", content }];
  if (message.role === "user") return [userMessage(content, message.images)];
  const result = { role: "tool", tool_call_id: message.callId, content } as const;
  if (all[index + 1]?.role === "tool") return [result];
  // A tool's result can only be text here, so the turn's images follow its last result.
  const turn = all.slice(all.findLastIndex(({ role }, at) => at < index && role !== "tool") + 1, index + 1);
  const images = turn.flatMap((each) => (each.role === "tool" ? (each.images ?? []) : []));
  return images.length > 0 ? [result, userMessage("The images from those results:", images)] : [result];
}

/** Gemini refuses a call with no signature, unless it is marked as the work of another model. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** An echo's first part is the message's own fields. A part for each call follows. */
function assistantMessage(endpoint: Endpoint, message: AssistantMessage): WireMessage {
  const provider = PROVIDERS[endpoint.backend];
  const echo = echoFor(endpoint, message);
  const [fields = {}, ...ofCalls] = echo ?? [];
  const isReadable = provider.takesReasoning || message.echo === undefined;
  const needsMark = echo === null && /gemini/i.test(endpoint.model) && endpoint.backend !== "openrouter";
  const calls = message.toolCalls.map(replayable).map(({ id, ...call }, index) => ({
    ...{ id, type: "function", function: call },
    ...(needsMark ? { extra_content: UNSIGNED } : ofCalls[index]),
  }));
  // Claude's signatures cover everything before them.
  const isVoid = message.echo?.isDisplaced && /claude/i.test(endpoint.model);
  return {
    role: "assistant",
    content: message.content,
    reasoning_content: (isReadable && message.reasoning) || (provider.needsReasoning ? "" : undefined),
    ...(!isVoid && fields),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

const textPart = z.object({ type: z.literal("text"), text });
/** Mistral and Databricks send content as a list of parts, with their reasoning among them. */
const partSchema = z.discriminatedUnion("type", [
  textPart,
  z.object({ type: z.literal("refusal"), refusal: text }),
  z.object({ type: z.literal("thinking"), thinking: z.union([z.array(z.object({ text })), text]) }),
  z.object({ type: z.literal("reasoning"), summary: z.array(z.object({ text })).default([]) }),
  z.object({ type: z.enum(["reference", "image_url"]) }),
]);
const detailSchema = z.looseObject({ type: z.string().optional(), index: z.number().nullish() });
const callSchema = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: argumentsSchema }).nullish(),
  extra_content: z.unknown().optional(),
});
const deltaSchema = z.object({
  content: z.union([z.array(partSchema), text]),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(detailSchema).nullish(),
  extra_content: z.unknown().optional(),
  tool_calls: z.array(callSchema).nullish(),
});
const usageSchema = z.object({
  prompt_tokens: z.number().int().positive(),
  completion_tokens: tokens,
  total_tokens: tokens,
  prompt_cache_hit_tokens: tokens,
  num_cached_tokens: tokens,
  cached_tokens: tokens,
  prompt_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
  cost: z.number().nonnegative().nullish().catch(null),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: z.number().nullish() }).nullish(),
});
const chunkSchema = z.object({
  model: text,
  choices: z
    .array(z.object({ delta: deltaSchema.nullish(), message: deltaSchema.nullish(), finish_reason: text }))
    .nullish(),
  usage: usageSchema.nullish().catch(null),
  x_groq: z.object({ usage: usageSchema }).nullish().catch(null),
});

function usageOf(usage: z.infer<typeof usageSchema>): ReplyChunk["usage"] {
  const { prompt_tokens: prompt, prompt_tokens_details: details, cost } = usage;
  // With the user's own key, OpenRouter's `cost` is only its fee.
  const upstream = usage.is_byok ? (usage.cost_details?.upstream_inference_cost ?? 0) : 0;
  return {
    prompt,
    // DeepSeek, Mistral and Moonshot each have a name of their own for it.
    cached: details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.num_cached_tokens || usage.cached_tokens,
    cacheWrites: details?.cache_write_tokens ?? 0,
    // Gemini and xAI count hidden reasoning only in the total.
    completion: Math.max(usage.completion_tokens, usage.total_tokens - prompt),
    cost: cost == null ? undefined : cost + upstream,
  };
}

function partsText(content: z.infer<typeof deltaSchema>["content"]): { said: string; thought: string } {
  if (typeof content === "string") return { said: content, thought: "" };
  const joined = (pieces: string | { text: string }[]) =>
    typeof pieces === "string" ? pieces : pieces.map((piece) => piece.text).join("");
  const said = content.map((part) => (part.type === "text" ? part.text : part.type === "refusal" ? part.refusal : ""));
  const thought = content.map((part) =>
    joined(part.type === "thinking" ? part.thinking : part.type === "reasoning" ? part.summary : ""),
  );
  return { said: said.join(""), thought: thought.join("") };
}

/** OpenRouter streams the text of one detail in pieces, and wants it back whole. An encrypted detail comes at once. */
function addDetail(details: Record<string, unknown>[], piece: z.infer<typeof detailSchema>): void {
  const last = details.at(-1);
  const field = { "reasoning.text": "text", "reasoning.summary": "summary" }[piece.type ?? ""];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) return void details.push({ ...piece });
  const whole = [last[field], piece[field]].filter((each) => typeof each === "string").join("");
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: whole });
}

const textParts = (words: string) => (words ? [{ type: "text", text: words }] : []);

function reader(): (event: unknown) => ReplyChunk {
  const written = { reasoning_content: "", reasoning: "", thinking: "", said: "" };
  const details: Record<string, unknown>[] = [];
  const ofCalls: Record<string, unknown>[] = [];
  const seen = new Set<string>();
  let extra: unknown;

  return (event) => {
    const { model, choices, ...counts } = chunkSchema.parse(event);
    const usage = counts.usage ?? counts.x_groq?.usage;
    const choice = choices?.[0];
    const delta = choice?.delta ?? choice?.message ?? deltaSchema.parse({});
    const { said, thought } = partsText(delta.content);
    written.reasoning_content += delta.reasoning_content;
    written.reasoning += delta.reasoning;
    written.said += said;
    if (Array.isArray(delta.content) && delta.content.some(({ type }) => type === "thinking"))
      written.thinking += thought;
    extra = delta.extra_content ?? extra;
    for (const piece of delta.reasoning_details ?? []) addDetail(details, piece);
    const toolCalls = (delta.tool_calls ?? []).map(({ index = null, id, function: call, extra_content }) => {
      const key = id || String(index ?? ofCalls.length);
      if (call?.name && !seen.has(key)) ofCalls.push({});
      if (call?.name) seen.add(key).add(String(index));
      if (extra_content) Object.assign(ofCalls.at(-1) ?? {}, { extra_content });
      return { index, id, name: call?.name ?? "", arguments: argumentsText(call?.arguments) };
    });
    // Reasoning goes back in the field that it came in, since a server may refuse any other.
    const fields = {
      ...(written.reasoning_content && { reasoning_content: written.reasoning_content }),
      ...(details.length > 0 ? { reasoning_details: details } : written.reasoning && { reasoning: written.reasoning }),
      ...(written.thinking && {
        content: [{ type: "thinking", thinking: textParts(written.thinking) }, ...textParts(written.said)],
      }),
      ...(extra != null && { extra_content: extra }),
    };
    return {
      content: said + delta.refusal,
      reasoning: delta.reasoning_content || delta.reasoning || thought,
      toolCalls,
      echo: [fields, ...ofCalls],
      isProgress: delta.reasoning_details?.some((piece) => piece.text || piece.summary || piece.data),
      finishReason: choice?.finish_reason,
      model,
      usage: usage && usageOf(usage),
    };
  };
}

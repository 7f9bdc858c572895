import type {
  ResponseCreateParamsStreaming,
  ResponseInputContent,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import { z } from "zod";
import type { AssistantMessage, ChatRequest, Image, Message } from "../chat.js";
import type { Endpoint } from "../endpoints.js";
import { faultOfError } from "../faults.js";
import { openaiClient, openaiHeaders } from "./openai-client.js";
import {
  argumentsSchema,
  argumentsText,
  dataUrl,
  echoFor,
  replayable,
  systemPrompt,
  text,
  tokens,
  wellFormed,
  type Protocol,
  type ReplyChunk,
} from "./protocol.js";

/** OpenAI's Responses API, the only one in which its newer models reason and call tools at once. */
export const openaiResponses: Protocol = {
  headers: openaiHeaders,
  requestBody,
  stream: async (options, body, signal) =>
    (await openaiClient(options)).responses.create(body as ResponseCreateParamsStreaming, { signal }),
  replyField: "output",
  reader,
};

function requestBody(endpoint: Endpoint, { messages, tools }: ChatRequest): object {
  const body = {
    model: endpoint.model,
    max_output_tokens: endpoint.maxTokens,
    // Otherwise OpenAI keeps the repository's code for a month.
    store: false,
    instructions: systemPrompt(messages),
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    input: messages.flatMap((message) => itemsOf(endpoint, message)),
  } satisfies Omit<ResponseCreateParamsStreaming, "stream">;
  // Some models reason only when they are asked to, and those that cannot reason refuse to be asked.
  const effort = endpoint.effort ?? (endpoint.reasons ? "medium" : undefined);
  return effort ? { ...body, reasoning: { effort }, include: ["reasoning.encrypted_content"] } : body;
}

function contentOf(
  content: string,
  images: Image[] = [],
): string | Exclude<ResponseInputContent, { type: "input_file" }>[] {
  const pictures = images.map((image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" }) as const);
  return images.length > 0 ? [{ type: "input_text", text: wellFormed(content) }, ...pictures] : wellFormed(content);
}

/** The reply's items in their order. Its calls are taken from the message, where their arguments have been repaired. */
function assistantItems(endpoint: Endpoint, message: AssistantMessage): ResponseInputItem[] {
  const calls = message.toolCalls
    .map(replayable)
    .map(({ id, ...call }) => ({ type: "function_call", call_id: id, ...call }) as const);
  const own = echoFor(endpoint, message) as ResponseInputItem[] | null;
  const plain = message.content === "" ? [] : [{ role: "assistant", content: wellFormed(message.content) } as const];
  const items = (own ?? plain).flatMap((item): ResponseInputItem[] =>
    "type" in item && item.type === "function_call" ? calls.splice(0, 1).map((call) => ({ ...item, ...call })) : [item],
  );
  // Reasoning is refused without the item that followed it, which a reply that was cut off lacks.
  const all = [...items, ...calls];
  return all.slice(0, all.findLastIndex((item) => !("type" in item && item.type === "reasoning")) + 1);
}

function itemsOf(endpoint: Endpoint, message: Message): ResponseInputItem[] {
  if (message.role === "system") return [];
  if (message.role === "assistant") return assistantItems(endpoint, message);
  const content = contentOf(message.content, message.images);
  return [
    message.role === "user"
      ? { role: "user", content }
      : { type: "function_call_output", call_id: message.callId, output: content },
  ];
}

const texts = z.array(z.looseObject({ text: z.string().nullish(), refusal: z.string().nullish() })).nullish();
const itemSchema = z.looseObject({ type: z.string() });
const knownItemSchema = z.object({
  content: texts,
  summary: texts,
  call_id: text,
  name: text,
  arguments: argumentsSchema,
});
const responseSchema = z.object({
  model: text,
  status: text,
  output: z.array(itemSchema).nullish(),
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: text }).nullish(),
  usage: z
    .object({
      input_tokens: tokens,
      output_tokens: tokens,
      input_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
      cost: z.number().nonnegative().optional().catch(undefined),
    })
    .nullish(),
});
const eventSchema = z.object({
  type: text,
  item: itemSchema.nullish(),
  response: z.unknown().optional(),
  delta: z.unknown().optional(),
});

type Item = z.infer<typeof itemSchema>;

function chunkOf(all: Item[], response: z.infer<typeof responseSchema>, limit: number): ReplyChunk {
  const { model, status, usage, incomplete_details: incomplete } = response;
  const items = all.filter(({ type }) => ["message", "reasoning", "function_call"].includes(type));
  const ofType = (type: string) =>
    items.filter((item) => item.type === type).map((item) => knownItemSchema.parse(item));
  const joined = (type: string) =>
    ofType(type)
      .flatMap(({ summary, content }) =>
        [...(summary ?? []), ...(content ?? [])].map((part) => part.text ?? part.refusal ?? ""),
      )
      .join("");
  const toolCalls = ofType("function_call").map((call, index) => ({
    index,
    id: call.call_id,
    name: call.name,
    arguments: argumentsText(call.arguments),
  }));
  // llama.cpp calls a reply complete even when it stopped at the limit.
  const isCut = status === "incomplete" || usage?.output_tokens === limit;
  const cutShort = incomplete?.reason === "content_filter" ? "content_filter" : "length";
  return {
    ...{ content: joined("message"), reasoning: joined("reasoning"), toolCalls, echo: items, model },
    finishReason: isCut ? cutShort : toolCalls.length > 0 ? "tool_calls" : "stop",
    usage: usage?.input_tokens
      ? {
          prompt: usage.input_tokens,
          cached: usage.input_tokens_details?.cached_tokens ?? 0,
          cacheWrites: usage.input_tokens_details?.cache_write_tokens ?? 0,
          completion: usage.output_tokens,
          cost: usage.cost,
        }
      : null,
  };
}

/** Deltas only show progress. The reply is read from its finished items, since an item's first copy can be incomplete. */
function reader({ maxTokens }: Endpoint): (event: unknown) => ReplyChunk {
  const done: Item[] = [];
  return (data) => {
    const { type, item, response: nested, delta } = eventSchema.parse(data);
    if (type === "error") throw faultOfError(200, data);
    if (type === "response.output_item.done" && item) done.push(item);
    if (!["", "response.completed", "response.incomplete", "response.failed"].includes(type))
      return { isProgress: Boolean(item ?? delta) };
    const response = responseSchema.parse(nested ?? data);
    if (response.status === "failed" || type === "response.failed") throw faultOfError(200, response.error);
    return chunkOf(done.length > 0 ? done : (response.output ?? []), response, maxTokens);
  };
}

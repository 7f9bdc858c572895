import type {
  ContentBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
} from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import type { AssistantMessage, ChatRequest, Image, Message } from "../chat.js";
import type { Endpoint } from "../endpoints.js";
import { Fault } from "../faults.js";
import {
  argumentsText,
  echoFor,
  replayable,
  systemPrompt,
  text,
  tokens,
  wellFormed,
  type Protocol,
  type ReplyChunk,
} from "./protocol.js";

/** The SDK's own default is a later version, which gateways and local servers do not speak. */
const VERSION = "2023-06-01";

/** Anthropic's Messages API. */
export const anthropicMessages: Protocol = {
  headers: ({ apiKey }) => ({ "x-api-key": apiKey, "anthropic-version": VERSION }),
  requestBody,
  async stream(options, body, signal) {
    const { Anthropic } = await import("@anthropic-ai/sdk");
    // `base_url` holds the `/v1` that `messages.create` would add, and a gateway's path need not end in it.
    const client = new Anthropic({ ...options, authToken: null });
    return client.post<AsyncIterable<unknown>>("/messages", { body, stream: true, signal });
  },
  replyField: "content",
  reader,
};

function requestBody(endpoint: Endpoint, { messages, tools }: ChatRequest): object {
  const { model, maxTokens, effort } = endpoint;
  const body = {
    model,
    max_tokens: maxTokens,
    // It marks the last block, so each request reads all that the one before it wrote.
    cache_control: { type: "ephemeral" },
    system: systemPrompt(messages),
    tools:
      tools.length > 0
        ? tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: { type: "object", ...parameters } }))
        : undefined,
    messages: wireMessages(endpoint, messages),
  } satisfies Omit<MessageCreateParamsStreaming, "stream">;
  if (effort === undefined) return body;
  return effort === "none"
    ? { ...body, thinking: { type: "disabled" } }
    : { ...body, thinking: { type: "adaptive" }, output_config: { effort } };
}

/** The API refuses a text block that is empty or only white space. */
const textBlocks = (content: string) =>
  content.trim() === "" ? [] : [{ type: "text", text: wellFormed(content) } as const];

const imageBlocks = (images: Image[] = []) =>
  images.map(
    ({ mediaType, data }) => ({ type: "image", source: { type: "base64", media_type: mediaType, data } }) as const,
  );

/** Another provider's ids may hold characters that this one refuses. */
const safeId = (id: string) => id.replace(/[^\w-]/g, (char) => `_${char.charCodeAt(0)}`);

/** The reply's blocks in their order. Its calls are taken from the message, where their arguments have been repaired. */
function assistantBlocks(endpoint: Endpoint, message: AssistantMessage): ContentBlockParam[] {
  const calls = message.toolCalls.map(replayable).map(({ id, name, arguments: args }) => {
    return { type: "tool_use", id: safeId(id), name, input: JSON.parse(args) as unknown } as const;
  });
  const own = echoFor(endpoint, message) as ContentBlockParam[] | null;
  const blocks = (own ?? textBlocks(message.content)).flatMap((block): ContentBlockParam[] => {
    if (block.type === "tool_use") return calls.splice(0, 1);
    if (block.type === "text") return textBlocks(block.text);
    // A thinking block's signature covers everything before it, and one that was cut off has none.
    return message.echo?.isDisplaced || (block.type === "thinking" && !block.signature) ? [] : [block];
  });
  return [...blocks, ...calls];
}

function blocksOf(endpoint: Endpoint, message: Message): ContentBlockParam[] {
  if (message.role === "system") return [];
  if (message.role === "assistant") return assistantBlocks(endpoint, message);
  const content = [...textBlocks(message.content), ...imageBlocks(message.images)];
  if (message.role === "user") return content;
  return [{ type: "tool_result", tool_use_id: safeId(message.callId), ...(content.length > 0 && { content }) }];
}

/** Messages of one role in a row are joined, since all the results of a turn must be in one. */
function wireMessages(endpoint: Endpoint, messages: readonly Message[]): MessageParam[] {
  const joined: { role: "user" | "assistant"; content: ContentBlockParam[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksOf(endpoint, message);
    if (joined.at(-1)?.role === role) joined.at(-1)?.content.push(...content);
    else if (content.length > 0) joined.push({ role, content });
  }
  return joined;
}

const FINISH_REASONS = new Map([
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["pause_turn", "stop"],
  ["tool_use", "tool_calls"],
  ["max_tokens", "length"],
  ["refusal", "content_filter"],
  // Its calls must not be run, so it is asked for again.
  ["schema_enforcement_failed", "error"],
]);

const count = z.number().nonnegative().nullish();
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const blockSchema = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  thinking: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
});
const messageSchema = z.object({
  model: text,
  content: z.array(blockSchema).nullish(),
  stop_reason: text,
  usage: usageSchema.nullish(),
});
const eventSchema = z.object({
  type: text,
  index: tokens,
  message: messageSchema.optional(),
  content_block: blockSchema.optional(),
  delta: z.object({ text, thinking: text, signature: text, partial_json: text, stop_reason: text }).optional(),
  usage: usageSchema.nullish(),
});

type Block = z.infer<typeof blockSchema>;

function reader(): (event: unknown) => ReplyChunk {
  const blocks = new Map<number, Block>();
  const counts: z.infer<typeof usageSchema> = {};

  function open(block: Block, index: number) {
    blocks.set(index, block);
    // A streamed call starts with an empty input, and its JSON follows.
    const args = argumentsText(block.input).replace(/^\{\}$/, "");
    return block.type === "tool_use" ? [{ index, id: block.id ?? "", name: block.name ?? "", arguments: args }] : [];
  }

  return (data) => {
    const event = eventSchema.parse(data);
    const { index, delta } = event;
    const message = ["message", ""].includes(event.type) ? messageSchema.parse(data) : event.message;
    // A gateway that retries may splice its second reply onto the half of the first that it has sent.
    if (event.type === "message_start" && blocks.size > 0) throw new Fault("transient", "the reply started again");
    const opened = event.content_block
      ? [[index, event.content_block] as const]
      : [...(message?.content ?? []).entries()];
    const toolCalls = opened.flatMap(([at, block]) => open(block, at));
    const textOf = (field: "text" | "thinking") =>
      opened.map(([, block]) => block[field] ?? "").join("") + (delta?.[field] ?? "");
    const [content, reasoning] = [textOf("text"), textOf("thinking")];

    const block = blocks.get(index);
    for (const field of ["text", "thinking", "signature"] as const)
      if (block && delta?.[field]) block[field] = argumentsText(block[field]) + delta[field];
    if (block?.type === "tool_use" && delta?.partial_json)
      toolCalls.push({ index, id: "", name: "", arguments: delta.partial_json });

    // The counts are running totals, and a later event may leave any of them out. A 0 is believed only beside a
    // count of the input, since gateways also write it for what they do not know.
    const usage = message?.usage ?? event.usage ?? {};
    const known = Object.entries(usage).filter(([, value]) => (usage.input_tokens ? value != null : value));
    Object.assign(counts, Object.fromEntries(known));
    const [cached, cacheWrites] = [counts.cache_read_input_tokens ?? 0, counts.cache_creation_input_tokens ?? 0];
    const prompt = (counts.input_tokens ?? 0) + cached + cacheWrites;
    const reason = message?.stop_reason || delta?.stop_reason;
    return {
      ...{ content, reasoning, toolCalls, model: message?.model },
      echo: [...blocks.values()].filter(({ type }) => /^(text|tool_use|(redacted_)?thinking)$/.test(type)),
      isProgress: opened.length > 0 || Boolean(delta?.signature),
      finishReason: reason && (FINISH_REASONS.get(reason) ?? reason),
      usage: prompt > 0 ? { prompt, cached, cacheWrites, completion: counts.output_tokens ?? 0 } : null,
    };
  };
}

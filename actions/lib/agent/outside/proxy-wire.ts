import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import type { Message, Reply, ToolSpec } from "../../model/chat.js";
import { imageOf } from "../image-file.js";

const textPart = z.object({ type: z.literal("text"), text: z.string() });
const content = z
  .union([z.string(), z.array(textPart)], "must be text, or a list of text parts")
  .nullish()
  .transform((value) => (Array.isArray(value) ? value.map(({ text }) => text).join("\n") : (value ?? "")));

const DATA_URL = /^data:[\w/+.-]*;base64,/;

const imagePart = z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) });

const userSchema = z.object({
  role: z.literal("user"),
  content: z
    .union([z.string(), z.array(z.union([textPart, imagePart]))], "must be text, or a list of text and image parts")
    .nullish(),
});

function userMessage({ content }: z.infer<typeof userSchema>, context: z.RefinementCtx): Message {
  if (!Array.isArray(content)) return { role: "user", content: content ?? "" };
  const images = content.flatMap((part) => {
    if (part.type === "text") return [];
    const { url } = part.image_url;
    // A provider would fetch any other URL, which is a way out of a sandbox that has no network.
    const image = DATA_URL.test(url)
      ? imageOf(Buffer.from(url.replace(DATA_URL, ""), "base64"))
      : "it is no `data:` URL in Base64";
    if (typeof image !== "string") return [image];
    context.addIssue(`An image cannot be sent, because ${image}.`);
    return [];
  });
  const text = content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  return { role: "user", content: text, ...(images.length > 0 && { images }) };
}

const callSchema = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });

const messageSchema = z
  .discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer"]), content }),
    userSchema,
    z.object({ role: z.literal("tool"), content, tool_call_id: z.string() }),
    z.object({
      role: z.literal("assistant"),
      content,
      reasoning_content: z.string().nullish(),
      tool_calls: z.array(callSchema).nullish(),
    }),
  ])
  .transform((message, context): Message => {
    if (message.role === "user") return userMessage(message, context);
    const { role, content } = message;
    if (role === "tool") return { role, content, callId: message.tool_call_id };
    if (role !== "assistant") return { role: "system", content };
    const toolCalls = (message.tool_calls ?? []).map((call) => ({ id: call.id, ...call.function }));
    return { role, content, reasoning: message.reasoning_content ?? "", toolCalls };
  });

const toolSchema = z
  .object({
    function: z.object({
      name: z.string(),
      description: z.string().nullish(),
      parameters: z.record(z.string(), z.unknown()).nullish(),
    }),
  })
  .transform(({ function: { name, description, parameters } }): ToolSpec => ({
    name,
    description: description ?? "",
    parameters: parameters ?? { type: "object", properties: {} },
  }));

/** The config chooses the model, its limits and its sampling, so those fields of a request are dropped. */
const proxyRequestSchema = z.object({
  messages: z.array(messageSchema).min(1),
  tools: z.array(toolSchema).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
});

export type ProxyRequest = z.infer<typeof proxyRequestSchema>;

function headOf(object: string, { model }: Reply) {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model };
}

function wireMessageOf({ content, reasoning, toolCalls }: Reply) {
  const calls = toolCalls.map(({ id, ...call }, index) => ({ index, id, type: "function", function: call }));
  return {
    role: "assistant",
    content,
    reasoning_content: reasoning || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function usageOf({ spend: { prompt_tokens, completion_tokens, cached_tokens } }: Reply) {
  const total_tokens = prompt_tokens + completion_tokens;
  return { prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details: { cached_tokens } };
}

function wholeCompletion(reply: Reply): unknown {
  const choice = { index: 0, message: wireMessageOf(reply), finish_reason: reply.finishReason };
  return { ...headOf("chat.completion", reply), choices: [choice], usage: usageOf(reply) };
}

function completionChunks(reply: Reply, { stream_options }: ProxyRequest): unknown[] {
  const head = headOf("chat.completion.chunk", reply);
  return [
    { ...head, choices: [{ index: 0, delta: wireMessageOf(reply), finish_reason: null }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason: reply.finishReason }] },
    ...(stream_options?.include_usage ? [{ ...head, choices: [], usage: usageOf(reply) }] : []),
  ];
}

const MAX_REQUEST_MIB = 32;

/** An error that is sent to the program as an HTTP response. It does not end the round. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

async function* bounded(incoming: IncomingMessage): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_REQUEST_MIB * 2 ** 20) {
      throw new HttpRefusal(413, "request_too_large", `The request passed ${MAX_REQUEST_MIB} MiB. Shorten it.`);
    }
    yield chunk;
  }
}

export async function readRequest(incoming: IncomingMessage, token: string): Promise<ProxyRequest> {
  if (incoming.headers.authorization !== `Bearer ${token}`) {
    throw new HttpRefusal(401, "invalid_api_key", "Send this round's OPENAI_API_KEY as a bearer token.");
  }
  if (incoming.method !== "POST" || incoming.url?.split("?")[0] !== "/v1/chat/completions") {
    throw new HttpRefusal(404, "unknown_url", "Harness serves only POST $OPENAI_BASE_URL/chat/completions.");
  }
  const body = await json(bounded(incoming)).catch((error: unknown) => {
    throw error instanceof HttpRefusal ? error : new HttpRefusal(400, "invalid_json", `Not JSON: ${messageOf(error)}`);
  });
  const parsed = proxyRequestSchema.safeParse(body);
  if (!parsed.success) throw new HttpRefusal(400, "invalid_request", z.prettifyError(parsed.error));
  return parsed.data;
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function openStream(response: ServerResponse): ServerResponse {
  return response.headersSent ? response : response.writeHead(200, { "content-type": "text/event-stream" });
}

function sendEvents(response: ServerResponse, events: unknown[]): void {
  const lines = [...events.map((event) => JSON.stringify(event)), "[DONE]"];
  openStream(response).end(lines.map((line) => `data: ${line}\n\n`).join(""));
}

/** Keeps the client waiting. A reply is held back until it is whole, since a secret could straddle two chunks. */
export function sendKeepAlive(response: ServerResponse): void {
  if (!response.writableNeedDrain) openStream(response).write(":\n\n");
}

export function sendReply(response: ServerResponse, request: ProxyRequest, reply: Reply): void {
  if (request.stream) sendEvents(response, completionChunks(reply, request));
  else sendJson(response, 200, wholeCompletion(reply));
}

export function sendRefusal(response: ServerResponse, { status, code, message }: HttpRefusal): void {
  const body = { error: { type: "invalid_request_error", code, message } };
  if (response.headersSent) sendEvents(response, [body]);
  else sendJson(response, status, body);
}

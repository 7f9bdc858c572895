import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/failure.js";
import { whileWaiting } from "../base/waits.js";
import type { ChatModel, ChatRequest, Message } from "./chat.js";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfFinish, modelFailure, quoteOf } from "./faults.js";
import { PartialReply } from "./partial-reply.js";
import { chatCompletions } from "./protocols/chat-completions.js";
import { anthropicMessages } from "./protocols/messages.js";
import { authorOf, type Protocol } from "./protocols/protocol.js";
import { openaiResponses } from "./protocols/responses.js";
import { spendOf } from "./spend.js";
import { exchange, type ModelCall } from "./transport.js";

const PROTOCOLS: Record<Endpoint["api"], Protocol> = {
  chat: chatCompletions,
  messages: anthropicMessages,
  responses: openaiResponses,
};

const MAX_ATTEMPTS = 5;
/** A provider that asks for a longer wait than this is treated as down. */
const LONGEST_RETRY_AFTER_MS = 120_000;
/** Once the finish reason has come, only the token counts can follow, so the wait is short. */
const USAGE_WAIT_MS = 2_000;

export function createModel(endpoint: Endpoint): ChatModel {
  return {
    name: endpoint.model,
    promptTokens: endpoint.contextTokens - endpoint.maxTokens,
    seesImages: endpoint.seesImages,
    chat: (request) => whileWaiting(`a call to ${endpoint.model}`, chat(endpoint, request)),
  };
}

/** A fallback that cannot see may take over a conversation that holds images. */
function withoutImages(message: Message): Message {
  if (!("images" in message) || !message.images?.length) return message;
  return {
    ...message,
    images: [],
    content: `${message.content}\n[The images could not be shown. Do not guess what they show.]`,
  };
}

/** A field that is null is dropped, which lets `extra_body` remove one. */
function bodyOf(endpoint: Endpoint, protocol: Protocol, request: ChatRequest): object {
  const messages = endpoint.seesImages ? request.messages : request.messages.map(withoutImages);
  const own = Object.entries(protocol.requestBody(endpoint, { ...request, messages }));
  const isConversation = ([field]: [string, unknown]) => ["messages", "input", "tools"].includes(field);
  // The conversation comes last, so that each request begins with the bytes of the one before.
  const fields = Object.fromEntries([
    ...own.filter((entry) => !isConversation(entry)),
    ...Object.entries(endpoint.extraBody),
    ["stream", true],
    ...own.filter(isConversation),
  ]) as object;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}

async function chat(endpoint: Endpoint, request: ChatRequest): ReturnType<ChatModel["chat"]> {
  const { signal } = request;
  const protocol = PROTOCOLS[endpoint.api];
  const body = bodyOf(endpoint, protocol, request);
  const attempts: PartialReply[] = [];
  for (;;) {
    const reply = new PartialReply();
    attempts.push(reply);
    const fault = await receive({ endpoint, protocol, body }, reply, request);
    signal?.throwIfAborted();

    if (!fault) {
      return {
        kind: "reply",
        content: reply.content,
        reasoning: reply.reasoning,
        toolCalls: reply.toolCalls(request.messages),
        echo: { author: authorOf(endpoint), parts: reply.echo },
        finishReason: reply.finishReason,
        model: reply.model || endpoint.model,
        standIn: endpoint.standIn,
        spend: spendOf(endpoint, request, attempts),
      };
    }
    // An image that the provider cannot take is no reason to stop the work.
    if (fault.kind === "request" && endpoint.seesImages && /image/i.test(fault.message))
      return chat({ ...endpoint, seesImages: false }, request);
    if (fault.kind === "overflow") return { kind: "overflow", said: quoteOf(fault, endpoint) };
    if (fault.kind !== "transient" || attempts.length === MAX_ATTEMPTS || fault.retryAfterMs > LONGEST_RETRY_AFTER_MS) {
      throw modelFailure(fault.kind, fault, endpoint);
    }

    const backoff = Math.min(endpoint.backoff.firstMs * 2 ** (attempts.length - 1), endpoint.backoff.maxMs);
    await sleep(Math.max(backoff, fault.retryAfterMs), undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** Sends one request and fills `reply` from the response. Returns what went wrong, if anything did. */
async function receive(call: ModelCall, reply: PartialReply, request: ChatRequest): Promise<Fault | undefined> {
  const { idleTimeoutMs, timeoutMs } = call.endpoint;
  const limits = new AbortController();
  const signal = AbortSignal.any([limits.signal, ...(request.signal ? [request.signal] : [])]);
  const after = (ms: number, why: string) =>
    setTimeout(() => limits.abort(new Fault("transient", `the reply ${why} ${ms} ms`)), ms);
  const deadline = after(timeoutMs, "was not finished in");
  let silence = after(idleTimeoutMs, "was silent for");
  let fault: Fault | undefined;
  try {
    const hasEnded = await exchange(call, signal, (chunk) => {
      if (!reply.add(chunk)) return;
      request.onProgress?.();
      clearTimeout(silence);
      silence = after(reply.finishReason ? USAGE_WAIT_MS : idleTimeoutMs, "was silent for");
    });
    if (hasEnded) reply.finish();
  } catch (error) {
    fault = error instanceof Fault ? error : new Fault("transient", rootMessage(error));
  } finally {
    clearTimeout(deadline);
    clearTimeout(silence);
  }

  if (reply.finishReason) return faultOfFinish(reply.finishReason);
  return limits.signal.aborted ? (limits.signal.reason as Fault) : (fault ?? faultOfFinish(""));
}

/** A host with several addresses fails with an error for each. */
function rootMessage(error: unknown): string {
  if (error instanceof AggregateError) return rootMessage(error.errors[0]);
  return error instanceof Error && error.cause ? rootMessage(error.cause) : messageOf(error);
}

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/failure.js";
import { whileWaiting } from "../base/waits.js";
import type { Spend } from "../run/schema.js";
import type { ChatModel, ChatRequest } from "./chat.js";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfFinish, modelFailure } from "./faults.js";
import { PartialReply } from "./partial-reply.js";
import { chatCompletions } from "./protocols/chat-completions.js";
import type { Protocol } from "./protocols/protocol.js";
import { PROVIDERS, type Provider } from "./providers.js";
import { chunksOf, type HttpCall } from "./transport.js";

const PROTOCOLS: Record<Provider["protocol"], Protocol> = {
  chat: chatCompletions,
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
    chat: (request) => whileWaiting(`a call to ${endpoint.model}`, chat(endpoint, request)),
  };
}

async function chat(endpoint: Endpoint, request: ChatRequest): ReturnType<ChatModel["chat"]> {
  const { signal } = request;
  const protocol = PROTOCOLS[PROVIDERS[endpoint.backend].protocol];
  const body = JSON.stringify(protocol.requestBody(endpoint, request));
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
        finishReason: reply.finishReason,
        model: reply.model || endpoint.model,
        spend: spendOf(endpoint, body, attempts),
      };
    }
    if (fault.kind === "overflow") return { kind: "overflow" };
    if (fault.kind !== "transient" || attempts.length === MAX_ATTEMPTS || fault.retryAfterMs > LONGEST_RETRY_AFTER_MS) {
      throw modelFailure(fault.kind, fault, endpoint);
    }

    const backoff = Math.min(endpoint.backoff.firstMs * 2 ** (attempts.length - 1), endpoint.backoff.maxMs);
    await sleep(Math.max(backoff, fault.retryAfterMs), undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** Sends one request and fills `reply` from the response. Returns what went wrong, if anything did. */
async function receive(call: HttpCall, reply: PartialReply, request: ChatRequest): Promise<Fault | undefined> {
  const { endpoint } = call;
  const silence = new AbortController();
  const signal = AbortSignal.any([silence.signal, ...(request.signal ? [request.signal] : [])]);
  let timer = setTimeout(() => silence.abort(), endpoint.idleTimeoutMs);
  let fault: Fault | undefined;
  try {
    for await (const chunk of chunksOf(call, signal)) {
      reply.add(chunk);
      request.onProgress?.();
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), reply.finishReason ? USAGE_WAIT_MS : endpoint.idleTimeoutMs);
    }
  } catch (error) {
    fault = error instanceof Fault ? error : new Fault("transient", rootMessage(error));
  } finally {
    clearTimeout(timer);
  }

  if (reply.finishReason) return faultOfFinish(reply.finishReason);
  if (silence.signal.aborted) return new Fault("transient", `the reply was silent for ${endpoint.idleTimeoutMs} ms`);
  return fault ?? faultOfFinish(reply.finishReason);
}

/** A host with several addresses fails with an error for each. */
function rootMessage(error: unknown): string {
  if (error instanceof AggregateError) return rootMessage(error.errors[0]);
  return error instanceof Error && error.cause ? rootMessage(error.cause) : messageOf(error);
}

const BYTES_PER_TOKEN = 4;

/** The spend of one call. Attempts that broke off count too, since providers bill them. */
function spendOf(endpoint: Endpoint, body: string, attempts: readonly PartialReply[]): Spend {
  const { models } = PROVIDERS[endpoint.backend];
  const spend = { calls: 1, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
  for (const { usage, output, model, finishReason } of attempts) {
    if (!usage && !output && !finishReason) continue;
    const prompt = usage?.prompt ?? estimateTokens(body);
    const completion = usage?.completion ?? estimateTokens(output);
    const cached = Math.min(prompt, usage?.cached ?? 0);
    spend.prompt_tokens += prompt;
    spend.cached_tokens += cached;
    spend.completion_tokens += completion;

    const price = endpoint.price ?? (models.get(model) ?? models.get(endpoint.model))?.price;
    if (price) {
      const input = (prompt - cached) * price.input + cached * (price.cached ?? price.input);
      spend.cost_usd += (input + completion * price.output) / 1_000_000;
    } else {
      spend.unpriced_tokens += prompt + completion;
    }
  }
  return spend;
}

function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/failure.js";
import { whileWaiting } from "../base/waits.js";
import type { Spend } from "../run/schema.js";
import type { ChatModel, ChatRequest, Message, ToolCall, ToolSpec } from "./chat.js";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfFinish, modelFailure } from "./faults.js";
import { isHostedBy, PROVIDERS, type Provider } from "./providers.js";
import { Draft } from "./reply-stream.js";
import { chunksOf } from "./transport.js";

/** Leaves out `tool_choice`, `temperature`, `strict` and `response_format`: each is refused or harmful somewhere. */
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

/** Servers parse the calls in the history, so one cut-off call replayed as it came would fail every later request. */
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

const BYTES_PER_TOKEN = 4;

/** The spend of one call. Attempts that broke off count too, since providers bill them. */
function spendOf(endpoint: Endpoint, body: unknown, attempts: readonly Draft[]): Spend {
  const { models } = PROVIDERS[endpoint.backend];
  const spend = { calls: 1, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
  for (const { usage, output, model, finishReason } of attempts) {
    if (!usage && !output && !finishReason) continue;
    const prompt = usage?.prompt_tokens ?? estimateTokens(JSON.stringify(body));
    const completion = usage?.completion_tokens ?? estimateTokens(output);
    const cached = Math.min(prompt, usage?.prompt_tokens_details?.cached_tokens ?? 0);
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

const MAX_ATTEMPTS = 5;
/** A provider that asks for a longer wait is down, as far as one call is concerned. */
const LONGEST_RETRY_AFTER_MS = 120_000;
/** After the finish reason only the usage can still come. */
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
  const body = requestBody(endpoint, request);
  const attempts: Draft[] = [];
  for (;;) {
    const draft = new Draft();
    attempts.push(draft);
    const fault = await receive(endpoint, body, draft, request);
    signal?.throwIfAborted();

    if (!fault) {
      return {
        kind: "reply",
        content: draft.content,
        reasoning: draft.reasoning,
        toolCalls: draft.toolCalls(request.messages),
        finishReason: draft.finishReason,
        model: draft.model || endpoint.model,
        spend: spendOf(endpoint, body, attempts),
      };
    }
    if (fault.kind === "overflow") return { kind: "overflow" };
    if (fault.kind !== "brief" || attempts.length === MAX_ATTEMPTS || fault.retryAfterMs > LONGEST_RETRY_AFTER_MS) {
      throw modelFailure(fault.kind, fault, endpoint);
    }

    const backoff = Math.min(endpoint.backoff.firstMs * 2 ** (attempts.length - 1), endpoint.backoff.maxMs);
    await sleep(Math.max(backoff, fault.retryAfterMs), undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** Fills the draft from one request, and answers with what went wrong, if anything did. */
async function receive(
  endpoint: Endpoint,
  body: unknown,
  draft: Draft,
  request: ChatRequest,
): Promise<Fault | undefined> {
  const silence = new AbortController();
  const signal = AbortSignal.any([silence.signal, ...(request.signal ? [request.signal] : [])]);
  let timer = setTimeout(() => silence.abort(), endpoint.idleTimeoutMs);
  let fault: Fault | undefined;
  try {
    for await (const chunk of chunksOf(endpoint, body, signal)) {
      draft.add(chunk);
      request.onProgress?.();
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), draft.finishReason ? USAGE_WAIT_MS : endpoint.idleTimeoutMs);
    }
  } catch (error) {
    fault = error instanceof Fault ? error : new Fault("brief", rootMessage(error));
  } finally {
    clearTimeout(timer);
  }

  if (draft.finishReason) return faultOfFinish(draft.finishReason);
  if (silence.signal.aborted) return new Fault("brief", `the reply was silent for ${endpoint.idleTimeoutMs} ms`);
  return fault ?? faultOfFinish(draft.finishReason);
}

/** A host with several addresses fails with an error for each. */
function rootMessage(error: unknown): string {
  if (error instanceof AggregateError) return rootMessage(error.errors[0]);
  return error instanceof Error && error.cause ? rootMessage(error.cause) : messageOf(error);
}

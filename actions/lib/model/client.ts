import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/failure.js";
import { whileWaiting } from "../base/waits.js";
import type { ChatModel, ChatRequest } from "./chat.js";
import { Draft } from "./draft.js";
import type { Endpoint } from "./endpoints.js";
import { failureOf } from "./failure.js";
import { Fault, faultOfFinish } from "./faults.js";
import { requestBody } from "./request.js";
import { spendOf } from "./spend.js";
import { chunksOf } from "./transport.js";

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
      throw failureOf(fault.kind, fault, endpoint);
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

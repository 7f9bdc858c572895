import { request as http, type IncomingMessage } from "node:http";
import type { OpenAI } from "openai";
import { APIError } from "openai/core/error";
import { Stream } from "openai/core/streaming";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfError } from "./faults.js";

const CONNECT_TIMEOUT_MS = 10_000;

/**
 * Posts a chat request, and answers once the response's headers have come. It follows no redirect, which would carry the
 * prompt and the extra headers to a host that nobody configured.
 *
 * Node's global agents keep the connection, and honour its settings for proxies and certificates. `fetch` would cost
 * more than all the rest of a turn's own work, and a second HTTP stack in memory.
 */
async function post(endpoint: Endpoint, body: string, signal: AbortSignal): Promise<IncomingMessage> {
  const url = new URL(`${endpoint.baseUrl.replace(/\/$/, "")}/chat/completions`);
  const send = url.protocol === "https:" ? (await import("node:https")).request : http;
  const headers = {
    accept: "*/*",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "user-agent": "harness",
    ...(endpoint.apiKey && { authorization: `Bearer ${endpoint.apiKey}` }),
    ...endpoint.headers,
  };

  return new Promise((resolve, reject) => {
    let answered = false;
    const request = send(url, { method: "POST", headers, signal, timeout: CONNECT_TIMEOUT_MS }, (response) => {
      answered = true;
      resolve(response);
    });
    request.on("timeout", () => {
      if (request.socket?.connecting) request.destroy(new Error(`no connection in ${CONNECT_TIMEOUT_MS} ms`));
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      // A server may close a kept connection just as it is used again, which is no fault to back off from.
      if (!answered && request.reusedSocket && error.code === "ECONNRESET") resolve(post(endpoint, body, signal));
      else reject(error);
    });
    request.end(body);
  });
}

const MAX_REPLY_MIB = 64;

/** Sends one request and yields the reply's chunks. A refusal by the server is thrown as a Fault. */
export async function* chunksOf(endpoint: Endpoint, body: unknown, signal: AbortSignal): AsyncGenerator<unknown> {
  const response = await post(endpoint, JSON.stringify(body), signal);
  const { statusCode: status = 0, headers } = response;
  const refusal = (error: unknown) => faultOfError(status < 300 ? 200 : status, error, headers["retry-after"]);
  try {
    if (status >= 300) throw refusal(errorIn(parseOrKeep(await textOf(response))));
    const type = headers["content-type"] ?? "";
    if (type.includes("html")) throw new Fault("address", "the answer is a web page");
    if (!type.includes("application/json")) {
      yield* eventsOf(response);
      return;
    }

    const whole: unknown = JSON.parse(await textOf(response));
    if (!hasField(whole, "choices")) throw refusal(errorIn(whole));
    yield whole;
  } catch (error) {
    throw error instanceof APIError ? refusal(error.error) : error;
  } finally {
    // One that was read to its end leaves its connection open for the next.
    response.destroy();
  }
}

/** The package needs only a body that can be iterated. Given no client it would log replies, so it gets a mute one. */
function eventsOf(response: IncomingMessage): AsyncIterable<unknown> {
  const source = { body: bytesOf(response) } as unknown as Response;
  return Stream.fromSSEResponse(source, new AbortController(), { logLevel: "off" } as OpenAI);
}

async function* bytesOf(response: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_MIB * 2 ** 20) throw new Fault("size", `the reply passed ${MAX_REPLY_MIB} MiB`);
    yield chunk;
  }
}

async function textOf(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of bytesOf(response)) chunks.push(chunk);
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function parseOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function errorIn(body: unknown): unknown {
  return hasField(body, "error") ? body.error : body;
}

function hasField<Name extends string>(value: unknown, name: Name): value is Record<Name, unknown> {
  return typeof value === "object" && value !== null && Boolean(Reflect.get(value, name));
}

import { request as http, type IncomingMessage } from "node:http";
import type { OpenAI } from "openai";
import { APIError } from "openai/core/error";
import { Stream } from "openai/core/streaming";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfError } from "./faults.js";
import type { Protocol, ReplyChunk } from "./protocols/protocol.js";

const CONNECT_TIMEOUT_MS = 10_000;
const MAX_REPLY_MIB = 64;

export interface HttpCall {
  endpoint: Endpoint;
  protocol: Protocol;
  body: string;
}

/** Sends one request and yields the reply's chunks. A refusal by the server is thrown as a Fault. */
export async function* chunksOf(call: HttpCall, signal: AbortSignal): AsyncGenerator<ReplyChunk> {
  const { protocol } = call;
  const response = await post(call, signal);
  const { statusCode: status = 0, headers } = response;
  const refusal = (error: unknown) => faultOfError(status < 300 ? 200 : status, error, headers["retry-after"]);
  try {
    if (status >= 300) throw refusal(errorIn(parseOrKeep(await textOf(response))));
    const type = headers["content-type"] ?? "";
    if (type.includes("html")) throw new Fault("address", "the answer is a web page");
    if (!type.includes("application/json")) {
      for await (const event of eventsOf(response)) yield protocol.readChunk(event);
      return;
    }

    const whole: unknown = JSON.parse(await textOf(response));
    if (!fieldOf(whole, protocol.replyField)) throw refusal(errorIn(whole));
    yield protocol.readChunk(whole);
  } catch (error) {
    throw error instanceof APIError ? refusal(error.error) : error;
  } finally {
    // If the response was read to its end, this leaves the connection open for the next request.
    response.destroy();
  }
}

/**
 * Posts a chat request, and resolves when the response's headers arrive. It follows no redirect, which would carry the
 * prompt and the extra headers to a host that nobody configured.
 *
 * Node's global agents keep the connection, and honour its settings for proxies and certificates. `fetch` would cost
 * more than all the rest of a turn's own work, and a second HTTP stack in memory.
 */
async function post(call: HttpCall, signal: AbortSignal): Promise<IncomingMessage> {
  const { endpoint, protocol, body } = call;
  const url = new URL(endpoint.baseUrl.replace(/\/$/, "") + protocol.path);
  const send = url.protocol === "https:" ? (await import("node:https")).request : http;
  const headers = {
    accept: "*/*",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "user-agent": "harness",
    ...(endpoint.apiKey && protocol.authHeaders(endpoint.apiKey)),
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
      // A server may close a kept-alive connection just as it is reused. That needs no back-off, so resend at once.
      if (!answered && request.reusedSocket && error.code === "ECONNRESET") resolve(post(call, signal));
      else reject(error);
    });
    request.end(body);
  });
}

/**
 * The `openai` package parses the server-sent events, and needs only a body that can be iterated. Without a client it
 * would log replies, so it is given one with logging off.
 */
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

const errorIn = (body: unknown) => fieldOf(body, "error") || body;

function fieldOf(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

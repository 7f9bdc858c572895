import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../base/failure.js";
import type { Reply } from "./chat.js";
import { completionChunks, proxyRequestSchema, wholeCompletion, type ProxyRequest } from "./proxy-wire.js";

const MAX_REQUEST_MIB = 32;

/** An error that is the program's to deal with. The round goes on. */
export class Refusal extends Error {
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
      throw new Refusal(413, "request_too_large", `The request passed ${MAX_REQUEST_MIB} MiB. Shorten it.`);
    }
    yield chunk;
  }
}

export async function readRequest(incoming: IncomingMessage, token: string): Promise<ProxyRequest> {
  if (incoming.headers.authorization !== `Bearer ${token}`) {
    throw new Refusal(401, "invalid_api_key", "Send this round's OPENAI_API_KEY as a bearer token.");
  }
  if (incoming.method !== "POST" || incoming.url?.split("?")[0] !== "/v1/chat/completions") {
    throw new Refusal(404, "unknown_url", "Harness serves only POST $OPENAI_BASE_URL/chat/completions.");
  }
  const body = await json(bounded(incoming)).catch((error: unknown) => {
    throw error instanceof Refusal ? error : new Refusal(400, "invalid_json", `Not JSON: ${messageOf(error)}`);
  });
  const parsed = proxyRequestSchema.safeParse(body);
  if (!parsed.success) throw new Refusal(400, "invalid_request", z.prettifyError(parsed.error));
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

/** A reply is held until it is whole, since a secret could straddle two chunks. This keeps the client waiting. */
export function sendKeepAlive(response: ServerResponse): void {
  if (!response.writableNeedDrain) openStream(response).write(":\n\n");
}

export function sendReply(response: ServerResponse, request: ProxyRequest, reply: Reply): void {
  if (request.stream) sendEvents(response, completionChunks(reply, request));
  else sendJson(response, 200, wholeCompletion(reply));
}

export function sendRefusal(response: ServerResponse, { status, code, message }: Refusal): void {
  const body = { error: { type: "invalid_request_error", code, message } };
  if (response.headersSent) sendEvents(response, [body]);
  else sendJson(response, status, body);
}

import { request as http, type IncomingMessage } from "node:http";
import type { Endpoint } from "./endpoints.js";

const CONNECT_TIMEOUT_MS = 10_000;

/**
 * Posts a chat request, and answers once the response's headers have come. It follows no redirect, which would carry the
 * prompt and the extra headers to a host that nobody configured.
 *
 * Node's global agents keep the connection, and honour its settings for proxies and certificates. `fetch` would cost
 * more than all the rest of a turn's own work, and a second HTTP stack in memory.
 */
export async function post(endpoint: Endpoint, body: string, signal: AbortSignal): Promise<IncomingMessage> {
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

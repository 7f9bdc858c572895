import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfError } from "./faults.js";

const MAX_REPLY_MIB = 64;

/** Sends one request and yields the reply's chunks. A refusal by the server is thrown as a Fault. */
export async function* chunksOf(endpoint: Endpoint, body: unknown, signal: AbortSignal): AsyncGenerator<unknown> {
  const { OpenAI, APIError } = await import("openai");
  const client = new OpenAI({
    baseURL: endpoint.baseUrl,
    apiKey: "set by fetchFrom",
    // The package would retry a 429 that means "no balance", and would log replies.
    maxRetries: 0,
    logLevel: "off",
    timeout: endpoint.idleTimeoutMs,
    fetch: (url, init) => fetchFrom(endpoint, url, init),
  });

  try {
    const pending = client.post<AsyncIterable<unknown, void>>("/chat/completions", { body, stream: true, signal });
    const response = await pending.asResponse();
    const type = response.headers.get("content-type") ?? "";
    if (type.includes("html")) throw new Fault("address", "the answer is a web page");
    if (!type.includes("application/json")) return yield* await pending;

    const whole = await response.json();
    if (!hasField(whole, "choices")) throw faultOfError(200, errorIn(whole), response.headers);
    yield whole;
  } catch (error) {
    if (!(error instanceof APIError) || error.error === undefined) throw error;
    throw faultOfError(Number(error.status ?? 200), error.error, error.headers as Headers | undefined);
  }
}

/** Only the endpoint's headers are sent: the package would add others from OPENAI_* variables. */
async function fetchFrom(endpoint: Endpoint, url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const headers = new Headers({ "content-type": "application/json", "user-agent": "harness" });
  if (endpoint.apiKey) headers.set("authorization", `Bearer ${endpoint.apiKey}`);
  for (const [name, value] of Object.entries(endpoint.headers)) headers.set(name, value);

  // A redirect would carry the prompt and the extra headers to a host that nobody configured.
  const raw = await fetch(url, { ...init, headers, redirect: "manual" });
  const response = new Response(raw.body?.pipeThrough(sizeLimit()), { status: raw.status, headers: raw.headers });
  if (response.ok) return response;

  // The package drops an error's body unless it has an `error` field, and not every server sends one.
  const error = errorIn(parseOrKeep(await response.text()));
  return Response.json({ error }, { status: raw.status, headers: raw.headers });
}

function sizeLimit(): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_REPLY_MIB * 2 ** 20) throw new Fault("size", `the reply passed ${MAX_REPLY_MIB} MiB`);
      controller.enqueue(chunk);
    },
  });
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

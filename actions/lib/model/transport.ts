// Stands between a protocol's SDK and the network. The SDKs assume their makers' own servers, and Harness cannot.
import { z } from "zod";
import { proxiedFetch } from "../base/proxied-fetch.js";
import type { Endpoint } from "./endpoints.js";
import { Fault, faultOfError } from "./faults.js";
import type { Protocol, ReplyChunk } from "./protocols/protocol.js";

const MAX_REPLY_MIB = 64;
/** Harness keeps its own time limits. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const END_MARK = /^data: ?\[DONE\]/m;
/** Some servers send an error with status 200 and no `error` around it. */
const ERROR_FIELDS = ["message", "msg", "code", "detail"];

export interface ModelCall {
  endpoint: Endpoint;
  protocol: Protocol;
  body: object;
}

function parseOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function fieldOf(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

/** Gemini wraps an error in a list. */
function errorIn(body: unknown): unknown {
  const [first] = [body].flat();
  return fieldOf(first, "error") || first;
}

function apiOf(event: unknown): Endpoint["api"] | null {
  const type = String(fieldOf(event, "type"));
  return fieldOf(event, "choices")
    ? "chat"
    : type === "message_start"
      ? "messages"
      : type.startsWith("response.")
        ? "responses"
        : null;
}

/** One request and its response. */
class Exchange {
  /** Kept here, since an SDK would rewrite it as an error of its own. */
  fault: Fault | undefined;
  /** The server has said that the reply is complete. */
  hasEnded = false;
  /** The content type of a body that is read as events, although it does not claim to hold any. */
  oddType = "";

  constructor(private readonly call: ModelCall) {}

  /**
   * The SDK's headers are replaced, because it takes some from variables that the config knows nothing of. A redirect is
   * not followed, because it would carry the prompt and the key to a host that nobody configured.
   */
  readonly fetch: typeof fetch = async (input, init) => {
    const { endpoint, protocol } = this.call;
    const all = {
      "content-type": "application/json",
      "user-agent": "harness",
      ...protocol.headers(endpoint),
      ...endpoint.headers,
    };
    const headers = Object.fromEntries(
      Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[name.toLowerCase(), value]])),
    );
    const url = (input instanceof Request ? input.url : String(input)) + new URL(endpoint.baseUrl).search;
    const { method, body, signal } = init ?? {};
    const request = { method, body, signal, headers, redirect: "manual" } as const;
    return this.asEvents(await proxiedFetch(url, request, endpoint.idleTimeoutMs));
  };

  private fail(fault: Fault): never {
    throw (this.fault = fault);
  }

  /** Gives the SDK a stream of events, even from a server that answers with one JSON object. */
  private async asEvents({ status, headers, body }: Response): Promise<Response> {
    const bounded = new Response(body?.pipeThrough(this.watcher()));
    const type = headers.get("content-type") ?? "";
    if (status < 300 && type.includes("html")) this.fail(new Fault("address", "the answer is a web page"));
    if (status < 300 && !type.includes("application/json")) {
      if (!type.includes("event-stream")) this.oddType = type;
      return bounded;
    }

    const text = await bounded.text();
    const whole: unknown = status < 300 ? JSON.parse(text) : parseOrKeep(text);
    const { replyField } = this.call.protocol;
    if (status >= 300 || !fieldOf(whole, replyField)) {
      const error = errorIn(whole);
      const isError = status >= 300 || error !== whole || ERROR_FIELDS.some((name) => fieldOf(error, name));
      if (!isError) this.fail(new Fault("shape", `${replyField}: the reply has no such field`));
      this.fail(faultOfError(status < 300 ? 200 : status, error, headers.get("retry-after") ?? ""));
    }
    this.hasEnded = true;
    return new Response(`event: message\ndata: ${JSON.stringify(whole)}\n\n`);
  }

  /** Bounds the reply's size, and looks for the `[DONE]` that the SDK swallows. */
  private watcher(): TransformStream<Uint8Array, Uint8Array> {
    let [bytes, tail] = [0, ""];
    return new TransformStream({
      transform: (chunk, controller) => {
        bytes += chunk.length;
        if (bytes > MAX_REPLY_MIB * 2 ** 20) this.fail(new Fault("size", `the reply passed ${MAX_REPLY_MIB} MiB`));
        tail = (tail + Buffer.from(chunk.subarray(-32)).toString("latin1")).slice(-32);
        this.hasEnded ||= END_MARK.test(tail);
        controller.enqueue(chunk);
      },
    });
  }
}

/** The issue that lies deepest is the one that names the field. */
function shapeFault({ issues }: z.ZodError): Fault {
  const flat = (issue: z.core.$ZodIssue, above: PropertyKey[]): { path: PropertyKey[]; message: string }[] =>
    issue.code === "invalid_union" && issue.errors.length > 0
      ? issue.errors.flat().flatMap((inner) => flat(inner, [...above, ...issue.path]))
      : [{ path: [...above, ...issue.path], message: issue.message }];
  const [deepest] = issues.flatMap((issue) => flat(issue, [])).sort((a, b) => b.path.length - a.path.length);
  return new Fault("shape", `${z.core.toDotPath(deepest?.path ?? []) || "the reply"}: ${deepest?.message}`);
}

/**
 * Sends one request, and hands over each chunk of the reply. Returns whether the server marked the reply's end. A
 * refusal by the server is thrown as a Fault.
 */
export async function exchange(
  call: ModelCall,
  signal: AbortSignal,
  onChunk: (chunk: ReplyChunk) => void,
): Promise<boolean> {
  const { endpoint, protocol, body } = call;
  const current = new Exchange(call);
  const baseURL = endpoint.baseUrl.replace(/\?.*/, "");
  const options = {
    apiKey: "unused",
    baseURL,
    fetch: current.fetch,
    maxRetries: 0,
    timeout: NO_TIMEOUT_MS,
    logLevel: "off",
  } as const;
  const read = protocol.reader(endpoint);
  let hasEvents = false;
  try {
    for await (const event of await protocol.stream(options, body, signal)) {
      hasEvents = true;
      const spoken = apiOf(event);
      if (spoken && spoken !== endpoint.api) throw new Fault("shape", `it is an event of the protocol "${spoken}"`);
      onChunk(read(event));
    }
  } catch (error) {
    if (error instanceof z.ZodError) throw shapeFault(error);
    // Both SDKs throw an error that came as an event with its body in `error`.
    const sent = fieldOf(error, "error");
    if (current.fault || sent) throw current.fault ?? faultOfError(200, errorIn(sent));
    throw error;
  }
  if (!hasEvents && current.oddType && !signal.aborted)
    throw new Fault("address", `the answer is ${current.oddType}, and holds no reply`);
  return current.hasEnded;
}

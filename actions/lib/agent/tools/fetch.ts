import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const MAX_BYTES = 2_000_000;
const PAGE = MAX_OUTPUT - 200;
const REDIRECTS = [301, 302, 303, 307, 308];

const schema = z.object({ url: z.string(), offset: z.number().optional() });

export function fetchTool(context: ToolContext): Tool<z.infer<typeof schema>> | null {
  if (context.fetchHosts.length === 0) return null;
  return {
    name: "fetch",
    description: `GET a URL on: ${context.fetchHosts.join(", ")}`,
    schema,
    run: async ({ url, offset = 0 }) => pageOf(await fetchText(url, context), Math.max(0, Math.floor(offset))),
  };
}

/** The whole text at a URL on a listed host. */
export async function fetchText(
  url: string,
  { fetchHosts, commandTimeoutMs, signal }: Pick<ToolContext, "fetchHosts" | "commandTimeoutMs" | "signal">,
): Promise<string> {
  const timeout = AbortSignal.timeout(Math.min(TIMEOUT_MS, commandTimeoutMs));
  try {
    return await bodyOf(await follow(url, fetchHosts, AbortSignal.any([signal, timeout])));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ToolError) throw error;
    const cause = timeout.aborted ? "it timed out" : messageOf((error as Error).cause ?? error);
    throw new ToolError("RETRYABLE", `Could not fetch ${url}: ${cause}. Try once more, or do without it.`);
  }
}

async function follow(address: string, hosts: string[], signal: AbortSignal): Promise<Response> {
  let url = listedUrl(address, undefined, hosts);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops += 1) {
    const response = await fetch(url, { redirect: "manual", signal });
    if (response.ok) return response;
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!REDIRECTS.includes(response.status) || location === null) throw statusError(url, response.status);
    url = listedUrl(location, url.href, hosts);
  }
  throw new ToolError("INVALID_INPUT", `${address} redirects more than ${MAX_REDIRECTS} times. Use another URL.`);
}

/** Parses the address, and refuses a host that is not listed. A host listed with no port allows only the default. */
function listedUrl(address: string, base: string | undefined, hosts: string[]): URL {
  const url = URL.canParse(address, base) ? new URL(address, base) : null;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password) {
    throw new ToolError("INVALID_INPUT", `Cannot fetch ${address}. Give a whole http(s) URL with no credentials.`);
  }
  const origins = hosts.map((host) => `${url.protocol}//${host}`).filter((origin) => URL.canParse(origin));
  if (origins.some((origin) => new URL(origin).host === url.host)) return url;
  throw new ToolError("DENIED", `${url.host} is not a listed host. Use one of: ${hosts.join(", ")}.`);
}

function statusError(url: URL, status: number): ToolError {
  return status === 429 || status >= 500
    ? new ToolError("RETRYABLE", `${url.href} answered HTTP ${status}. Try again later.`)
    : new ToolError("INVALID_INPUT", `${url.href} answered HTTP ${status}. Use another URL.`);
}

async function bodyOf(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks).subarray(0, MAX_BYTES));
  if (text.includes("\0")) throw new ToolError("INVALID_INPUT", `${response.url} is not text. Use another URL.`);
  return size > MAX_BYTES ? `${text}\n[Only the first ${MAX_BYTES} bytes can be fetched.]` : text;
}

function pageOf(text: string, offset: number): string {
  const page = text.slice(offset, offset + PAGE).replace(/[\uD800-\uDBFF]$/, "");
  const next = offset + page.length;
  if (next < text.length) return `${page}\n[${text.length} characters in all. For more, use offset: ${next}.]`;
  return page || `[Nothing here: the page has ${text.length} characters.]`;
}

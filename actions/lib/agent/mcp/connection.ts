import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UnsupportedProtocolVersionError,
  type CallToolResult,
  type RequestOptions,
  type Tool as ServerTool,
} from "@modelcontextprotocol/client";
import { Failure, messageOf } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { clip } from "../../base/text.js";
import type { McpServerConfig } from "../../config/mcp.js";
import { PROTOCOL_VERSION } from "../../run/protocol.js";
import { ToolError } from "../tools/tool.js";
import { MAX_MESSAGE_BYTES, openChannel, type McpChannel, type McpLaunch } from "./transport.js";

interface McpFault {
  /** Completes the sentence "The MCP server ...". */
  what: string;
  /** `request`: the same call would fail again. `config`: every call would fail. `transient`: a retry may work. */
  kind: "request" | "config" | "transient";
}

const hasCode = (error: unknown, ...codes: SdkErrorCode[]) => error instanceof SdkError && codes.includes(error.code);

const isTimeout = (error: unknown) => hasCode(error, SdkErrorCode.RequestTimeout);

/** The 2026-07-28 revision lets a server choose the error with which it refuses `initialize`. */
const isRefusal = (error: unknown) =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status));

const NOT_AN_ENDPOINT = "Check that its url is a Streamable HTTP endpoint";

function httpFault(status: number, inSession: boolean): McpFault {
  if (status === 404 && inSession) return { kind: "transient", what: "has ended the session" };
  if (status === 401 || status === 403) {
    return { kind: "config", what: `refused the credentials (HTTP ${status}). Check token_env and secret_headers` };
  }
  if (status === 408 || status === 429 || status >= 500) return { kind: "transient", what: `answered HTTP ${status}` };
  return { kind: "config", what: `answered HTTP ${status}. ${NOT_AN_ENDPOINT}` };
}

function faultOf(error: unknown, server: McpServerConfig, channel: McpChannel | undefined): McpFault {
  if (channel?.overflowed) return { kind: "request", what: `answered with over ${MAX_MESSAGE_BYTES / 1e6} MB` };
  if (isTimeout(error))
    return { kind: "transient", what: `did not answer within ${server.timeout_ms} ms (timeout_ms)` };
  if (hasCode(error, SdkErrorCode.ConnectionClosed)) return { kind: "transient", what: "ended before it answered" };
  if (error instanceof UnsupportedProtocolVersionError) {
    return { kind: "config", what: `speaks only MCP ${error.supported.join(", ")}, which this Harness does not` };
  }
  if (error instanceof ProtocolError) return { kind: "request", what: `refused the request: ${error.message}` };
  if (error instanceof SdkHttpError) return httpFault(error.status, Boolean(channel?.transport.sessionId));
  if (error instanceof InsufficientScopeError) return httpFault(403, false);
  if (hasCode(error, SdkErrorCode.ClientHttpUnexpectedContent)) {
    return { kind: "config", what: `answered something other than MCP. ${NOT_AN_ENDPOINT}` };
  }
  if (hasCode(error, SdkErrorCode.CapabilityNotSupported, SdkErrorCode.InputRequiredRoundsExceeded)) {
    return { kind: "request", what: "asked for more input, which Harness cannot give" };
  }

  const { syscall, code, cause } = error as NodeJS.ErrnoException;
  if (syscall?.startsWith("spawn")) {
    const advice = "`command` must be one program, on the PATH or by its absolute path; its arguments go in `args`";
    return { kind: "config", what: `could not be started (${code}: ${server.command}). ${advice}` };
  }
  if (cause === undefined) return { kind: "transient", what: `failed: ${messageOf(error)}` };
  const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
  return { kind: "transient", what: `could not be reached: ${reason}` };
}

const notText = (kind: string | undefined) => `[Left out, as it is not text: ${kind ?? "binary data"}]`;

function partText(part: CallToolResult["content"][number]): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "resource":
      return "text" in part.resource ? part.resource.text : notText(part.resource.mimeType);
    case "resource_link":
      return `${part.name}: ${part.uri}`;
    default:
      return notText(part.mimeType);
  }
}

function resultText({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent !== undefined) return JSON.stringify(structuredContent);
  return content.map(partText).join("\n");
}

async function toolsOf(client: Client, options: RequestOptions): Promise<ServerTool[]> {
  if (client.getProtocolEra() === "modern") return (await client.listTools(undefined, options)).tools;
  // `listTools` would fail an older server that declares no tools yet has some, or whose last cursor is empty.
  const tools: ServerTool[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: "tools/list", params: { cursor } }, options);
    tools.push(...page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return tools;
}

/** The SDK would print a server's words to the console, with its secrets unmasked. */
const SILENT = {};
const MAX_DETAIL = 2_000;
const END_SESSION_WAIT_MS = 2_000;
const CODES = { request: "INVALID_INPUT", config: "RETRYABLE", transient: "RETRYABLE" } as const;

interface Session {
  channel: McpChannel;
  client: Promise<Client>;
}

/** A connection to one server, which is started when first needed and restarted if it dies. Answers are redacted. */
export class McpConnection {
  private session: Session | undefined;
  private readonly closing: Promise<void>[] = [];
  private readonly closed = new AbortController();

  constructor(
    private readonly launch: McpLaunch,
    private readonly secrets: Secrets,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a Failure. */
  listTools(): Promise<ServerTool[]> {
    const list = async (client: Client, options: RequestOptions) =>
      this.secrets.redactAll(await toolsOf(client, options));
    return this.send(list, ({ kind }, message, output) => {
      const advice = "Check the server, and its entry in `mcp.servers`.";
      const text = `${message} ${advice}${output && `\n\nIts output:\n${output}`}`;
      return new Failure(kind === "transient" ? "network" : "config", text);
    });
  }

  /** `failed` means that the tool ran and reported an error. Any other fault throws a ToolError. */
  call({ name, inputSchema }: ServerTool, args: Record<string, unknown>): Promise<{ text: string; failed: boolean }> {
    const call = async (client: Client, options: RequestOptions) => {
      // The input schema says which arguments are also sent as headers. With no output schema, no answer is refused.
      const toolDefinition = { name, inputSchema };
      const result = await client.callTool({ name, arguments: args }, { ...options, toolDefinition });
      return { text: this.secrets.redact(resultText(result)), failed: result.isError === true };
    };
    return this.send(call, ({ kind }, message) => new ToolError(CODES[kind], message));
  }

  async close(): Promise<void> {
    this.closed.abort();
    if (this.session) this.end(this.session);
    await Promise.all(this.closing);
  }

  private async send<T>(
    request: (client: Client, options: RequestOptions) => Promise<T>,
    toError: (fault: McpFault, message: string, output: string) => Error,
  ): Promise<T> {
    const { server } = this.launch;
    const stop = AbortSignal.any([this.signal, this.closed.signal]);
    stop.throwIfAborted();
    // One time limit for the whole request: the SDK's own misses the end of the handshake, and a list's many pages.
    const limit = new AbortController();
    const timeOut = () => limit.abort(new SdkError(SdkErrorCode.RequestTimeout, "Timed out"));
    const timer = setTimeout(timeOut, server.timeout_ms);
    // If the SDK were given `stop` itself, an abort would make it cancel every request that it had already finished.
    const cancel = () => limit.abort(stop.reason);
    stop.addEventListener("abort", cancel);
    let session: Session | undefined;
    let started = false;
    try {
      session = this.session ??= this.start();
      const client = await untilAborted(session.client, limit.signal);
      started = true;
      return await request(client, { signal: limit.signal, timeout: server.timeout_ms });
    } catch (error) {
      stop.throwIfAborted();
      const fault = faultOf(error, server, session?.channel);
      // Other conversations share the server, so keep it when it is only slow or has refused one request.
      if (session && !(started && (isTimeout(error) || fault.kind === "request"))) this.end(session);
      const shown = (text = "") => clip(this.secrets.redact(text).trim(), MAX_DETAIL);
      throw toError(fault, `The MCP server "${server.name}" ${shown(fault.what)}.`, shown(session?.channel.output));
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", cancel);
    }
  }

  /**
   * Tries the handshake of the older revisions first. A server of 2026-07-28 must refuse it with an error, whereas an
   * older server that is asked what it speaks may exit, or never answer.
   */
  private start(): Session {
    const connect = async ({ transport }: McpChannel, mode: "legacy" | "auto") => {
      const identity = { name: "harness", version: String(PROTOCOL_VERSION) };
      const client = new Client(identity, { versionNegotiation: { mode }, listMaxPages: 0, logger: SILENT });
      await client.connect(transport, { timeout: this.launch.server.timeout_ms });
      client.onclose = () => {
        if (this.session === session) this.session = undefined;
      };
      return client;
    };
    const channel = openChannel(this.launch);
    const client = connect(channel, "legacy").catch(async (error: unknown) => {
      if (!isRefusal(error)) throw error;
      await channel.transport.close();
      if (this.session !== session) throw error;
      session.channel = openChannel(this.launch);
      return connect(session.channel, "auto");
    });
    const session: Session = { channel, client };
    return session;
  }

  private end(session: Session): void {
    if (this.session === session) this.session = undefined;
    const ended = session.channel.endSession?.().catch(() => null);
    const timeout = sleep(END_SESSION_WAIT_MS, null, { ref: false });
    this.closing.push(Promise.race([ended, timeout]).then(() => session.channel.transport.close()));
  }
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool as ServerTool,
} from "@modelcontextprotocol/sdk/types.js";
import { Failure } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { clip } from "../../base/text.js";
import { PROTOCOL_VERSION } from "../../run/protocol.js";
import { ToolError } from "../tools/tool.js";
import { faultOf, isTimeout, type Fault } from "./faults.js";
import { resultText } from "./result-text.js";
import { lineTo, type Launch, type Line } from "./transport.js";

const MAX_DETAIL = 2_000;
const LEAVE_MS = 2_000;
const CODES = { request: "INVALID_INPUT", config: "RETRYABLE", passing: "RETRYABLE" } as const;

interface Session {
  client: Client;
  line: Line;
  ready: Promise<void>;
}

/** One server. It is started when first needed, and again after it has died. All that it says is redacted. */
export class McpConnection {
  private session: Session | undefined;
  private readonly ending: Promise<void>[] = [];
  private readonly closed = new AbortController();

  constructor(
    private readonly launch: Launch,
    private readonly secrets: Secrets,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a Failure. */
  listTools(): Promise<ServerTool[]> {
    const list = async (client: Client, options: RequestOptions) => {
      const tools: ServerTool[] = [];
      let cursor: string | undefined;
      do {
        const page = await client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema, options);
        tools.push(...page.tools);
        cursor = page.nextCursor;
      } while (cursor);
      return this.secrets.redactAll(tools);
    };
    return this.ask(list, ({ kind }, message, output) => {
      const advice = "Check the server, and its entry in `mcp.servers`.";
      const text = `${message} ${advice}${output && `\n\nIts output:\n${output}`}`;
      return new Failure(kind === "passing" ? "network" : "config", text);
    });
  }

  /** Throws a ToolError, unless the tool itself answered. */
  call(name: string, args: Record<string, unknown>): Promise<{ text: string; failed: boolean }> {
    const call = async (client: Client, options: RequestOptions) => {
      const params = { name, arguments: args };
      const result = await client.request({ method: "tools/call", params }, CallToolResultSchema, options);
      return { text: this.secrets.redact(resultText(result)), failed: result.isError === true };
    };
    return this.ask(call, ({ kind }, message) => new ToolError(CODES[kind], message));
  }

  async close(): Promise<void> {
    this.closed.abort();
    if (this.session) this.end(this.session);
    await Promise.all(this.ending);
  }

  private async ask<T>(
    request: (client: Client, options: RequestOptions) => Promise<T>,
    refusal: (fault: Fault, message: string, output: string) => Error,
  ): Promise<T> {
    const { server } = this.launch;
    const stop = AbortSignal.any([this.signal, this.closed.signal]);
    stop.throwIfAborted();
    // One limit for it all: the SDK's covers neither a handshake's last message nor a list's many pages.
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(new McpError(ErrorCode.RequestTimeout, "Timed out")), server.timeout_ms);
    // Handed `stop` itself, the SDK would later cancel every request that it ever finished.
    const cancel = () => limit.abort(stop.reason);
    stop.addEventListener("abort", cancel);
    let session: Session | undefined;
    let started = false;
    try {
      session = this.session ??= this.start();
      await untilAborted(session.ready, limit.signal);
      started = true;
      return await request(session.client, { signal: limit.signal, timeout: server.timeout_ms });
    } catch (error) {
      stop.throwIfAborted();
      const fault = faultOf(error, server, session?.line);
      // Other conversations share a server that is only slow, or that refused one request.
      if (session && !(started && (isTimeout(error) || fault.kind === "request"))) this.end(session);
      const shown = (text = "") => clip(this.secrets.redact(text).trim(), MAX_DETAIL);
      throw refusal(fault, `The MCP server "${server.name}" ${shown(fault.what)}.`, shown(session?.line.output));
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", cancel);
    }
  }

  private start(): Session {
    const client = new Client({ name: "harness", version: String(PROTOCOL_VERSION) });
    const line = lineTo(this.launch);
    const session = { client, line, ready: client.connect(line.transport, { timeout: this.launch.server.timeout_ms }) };
    client.onclose = () => {
      if (this.session === session) this.session = undefined;
    };
    return session;
  }

  private end(session: Session): void {
    if (this.session === session) this.session = undefined;
    const left = Promise.race([session.line.leave?.().catch(() => null), sleep(LEAVE_MS, null, { ref: false })]);
    this.ending.push(left.then(() => session.client.close()));
  }
}

function untilAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

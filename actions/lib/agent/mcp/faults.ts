import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../base/failure.js";
import type { McpServerConfig } from "../../config/mcp.js";
import { MAX_MESSAGE_BYTES, type Line } from "./transport.js";

export interface Fault {
  /** The rest of a sentence about the server. */
  what: string;
  /** `request`: the same call would fail again. `config`: so would any. `passing`: a later one may work. */
  kind: "request" | "config" | "passing";
}

const hasCode = (error: unknown, code: number) => error instanceof McpError && error.code === code;

export const isTimeout = (error: unknown) => hasCode(error, ErrorCode.RequestTimeout);

function httpFault(status: number, inSession: boolean): Fault {
  if (status === 404 && inSession) return { kind: "passing", what: "has ended the session" };
  if (status === 401 || status === 403) {
    return { kind: "config", what: `refused the credentials (HTTP ${status}). Check token_env and secret_headers` };
  }
  if (status === 408 || status === 429 || status >= 500) return { kind: "passing", what: `answered HTTP ${status}` };
  const answer = status > 0 ? `HTTP ${status}` : "something other than MCP";
  return { kind: "config", what: `answered ${answer}. Check that its url is a Streamable HTTP endpoint` };
}

export function faultOf(error: unknown, server: McpServerConfig, line: Line | undefined): Fault {
  if (line?.overflowed) return { kind: "request", what: `answered with over ${MAX_MESSAGE_BYTES / 1e6} MB` };
  if (isTimeout(error)) return { kind: "passing", what: `did not answer within ${server.timeout_ms} ms (timeout_ms)` };
  if (hasCode(error, ErrorCode.ConnectionClosed)) return { kind: "passing", what: "ended before it answered" };
  if (error instanceof McpError) return { kind: "request", what: `refused the request: ${error.message}` };
  if (error instanceof StreamableHTTPError) return httpFault(error.code ?? 0, Boolean(line?.transport.sessionId));

  const { syscall, code, cause } = error as NodeJS.ErrnoException;
  if (syscall?.startsWith("spawn")) {
    const advice = "`command` must be one program, on the PATH or by its absolute path; its arguments go in `args`";
    return { kind: "config", what: `could not be started (${code}: ${server.command}). ${advice}` };
  }
  if (cause === undefined) return { kind: "passing", what: `failed: ${messageOf(error)}` };
  const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
  return { kind: "passing", what: `could not be reached: ${reason}` };
}

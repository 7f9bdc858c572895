import { StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpServerConfig } from "../../config/mcp.js";

export const MAX_MESSAGE_BYTES = 4_000_000;
const KEPT_OUTPUT = 20_000;

/** Everything that a server is given. */
export interface McpLaunch {
  server: McpServerConfig;
  /** The values of the secret variables that the server's config names. */
  variables: Record<string, string>;
  /** Where `command` is looked for. */
  path: string | undefined;
  /** An empty folder, used as the server's home and working directory. */
  home: string;
}

export interface McpChannel {
  transport: Transport;
  /** The end of what the program wrote to stderr. */
  output: string;
  overflowed: boolean;
  /** Tells the server that the session is over. */
  endSession?: () => Promise<void>;
}

/** Given its own class, the SDK would ask a second copy of the program what it speaks, and discard that one's output. */
class ProgramTransport extends StdioClientTransport {
  private closing: Promise<void> | undefined;

  /** The SDK closes after a failed handshake without waiting, and its second `close` would return at once. */
  override close(): Promise<void> {
    return (this.closing ??= super.close());
  }
}

function overStdio(command: string, { server, variables, path, home }: McpLaunch): McpChannel {
  // The SDK passes these variables on from Harness's own environment unless they are overridden.
  const withheld = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, undefined]));
  const env = { ...withheld, PATH: path, HOME: home, ...server.env, ...variables } as Record<string, string>;
  const options = { command, args: server.args, env, cwd: home, maxBufferSize: MAX_MESSAGE_BYTES };
  const transport = new ProgramTransport({ ...options, stderr: "pipe" });
  const channel = { transport, output: "", overflowed: false };
  const append = (chunk: Buffer) => (channel.output = (channel.output + String(chunk)).slice(-KEPT_OUTPUT));
  transport.stderr?.on("data", append);
  transport.onerror = (error) => (channel.overflowed ||= /exceeded maximum size/.test(error.message));
  return channel;
}

/** Cuts off an answer that is too large, since the SDK would read any size into memory. */
function limited(response: Response, onOverflow: () => void): Response {
  if (response.body === null || !response.ok) return response;
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size <= MAX_MESSAGE_BYTES) return controller.enqueue(chunk);
      onOverflow();
      controller.terminate();
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}

function overHttp(url: string, { server, variables }: McpLaunch): McpChannel {
  const headers = new Headers(server.headers);
  if (server.token_env) headers.set("authorization", `Bearer ${variables[server.token_env]}`);
  for (const [header, name] of Object.entries(server.secret_headers)) headers.set(header, variables[name]!);
  const onOverflow = () => {
    channel.overflowed = true;
    void transport.close();
  };
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: async (address, init) => limited(await fetch(address, init), onOverflow),
  });
  const endSession = () => transport.terminateSession();
  const channel = { transport, output: "", overflowed: false, endSession };
  return channel;
}

export function openChannel(launch: McpLaunch): McpChannel {
  const { command, url } = launch.server;
  return command === undefined ? overHttp(url!, launch) : overStdio(command, launch);
}

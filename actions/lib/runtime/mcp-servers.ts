import { mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { McpConnection } from "../agent/mcp/connection.js";
import { mcpTools } from "../agent/mcp/tools.js";
import type { Tool } from "../agent/tools/tool.js";
import { Memo } from "../base/once.js";
import type { McpServerConfig } from "../config/mcp.js";
import type { Config } from "../config/schema.js";
import type { Role } from "../run/protocol.js";
import { remove } from "../workspace/folders.js";
import type { Host } from "./host.js";
import { endCommandsIn, processFolder } from "./process-folder.js";
import { requireServerSecrets } from "./secret-variables.js";

type McpParts = Pick<Host, "machine" | "secrets" | "signal">;

/** The configured MCP servers. Each is started when first needed, and runs until `close`. */
export class McpServers {
  private readonly opened = new Map<string, Promise<{ connection: McpConnection; folder: string }>>();

  private readonly tools = new Memo<Tool[]>();

  constructor(
    private readonly host: McpParts,
    private readonly config: Pick<Config, "mcp">,
  ) {}

  /** Throws a Failure when a server cannot be used, or lacks a tool. */
  toolsFor(role: Role): Promise<Tool[]> {
    return this.tools.get(role, () => this.listTools(role));
  }

  private async listTools(role: Role): Promise<Tool[]> {
    const servers = this.config.mcp.servers.filter(({ tools }) => tools[role].length > 0);
    const lists = servers.map(async (server) => {
      const connection = await this.connectionTo(server);
      return mcpTools(connection, server, role, await connection.listTools());
    });
    return (await Promise.all(lists)).flat();
  }

  async close(): Promise<void> {
    const closing = [...this.opened.values()].map(async (opening) => {
      const { connection, folder } = await opening;
      await connection.close();
      // What a server started may outlive it, and keep Harness from exiting by holding its pipes.
      await endCommandsIn(folder);
      await remove(folder);
    });
    await Promise.allSettled(closing);
  }

  private async connectionTo(server: McpServerConfig): Promise<McpConnection> {
    if (!this.opened.has(server.name)) this.opened.set(server.name, this.open(server));
    return (await this.opened.get(server.name)!).connection;
  }

  private async open(server: McpServerConfig) {
    const { machine, secrets, signal } = this.host;
    const variables = requireServerSecrets(this.host, server);
    const { McpConnection } = await import("../agent/mcp/connection.js");
    // Not beside the worktrees, which may be inside the checkout: `npx` looks upwards for what to run.
    const folder = await processFolder(tmpdir());
    const home = join(folder, "home");
    await mkdir(home);
    return {
      folder,
      connection: new McpConnection({ server, variables, path: machine.env.PATH, home }, secrets, signal),
    };
  }
}

import type { Tool } from "../../agent/tools/tool.js";
import type { Role } from "../../run/protocol.js";
import { McpServers } from "../host/mcp-servers.js";
import type { Job } from "../job/job.js";

/** A job's conversations share its servers, which end with it. */
export function mcpServersOf(job: Job): Promise<McpServers> {
  return job.once("mcp servers", () => {
    const servers = new McpServers({ ...job.host, signal: job.signal }, job.config);
    job.onClose(() => servers.close());
    return Promise.resolve(servers);
  });
}

export function mcpTools(job: Job, role: Role): Promise<Tool[]> {
  return job.once(`mcp tools ${role}`, async () => (await mcpServersOf(job)).toolsFor(role));
}

/** The longest tool name that providers take. */
const LONGEST = 64;

/** What a model calls a tool of an MCP server. A server's name has no underscore, so two servers never share one. */
export function offeredName(server: string, tool: string): string {
  return `mcp_${server}_${tool.toLowerCase().replace(/[^\w-]/g, "_")}`.slice(0, LONGEST);
}

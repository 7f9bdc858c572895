import { setTimeout as sleep } from "node:timers/promises";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (answer) => ({ content: [{ type: "text", text: answer }] });

/** A server on the official SDK, with a tool for each thing that the 2026-07-28 revision does differently. */
export function createWiki() {
  const server = new McpServer({ name: "wiki", version: "1.0.0" });
  const page = z.object({ space: z.string().meta({ "x-mcp-header": "Space" }), copies: z.number().default(1) });
  server.registerTool("page", { inputSchema: page }, ({ space, copies }) => text(`Page of ${space}`.repeat(copies)));
  server.registerTool("count", { outputSchema: z.number() }, () => ({ content: [], structuredContent: 0 }));
  server.registerTool("resume", {}, ({ mcpReq }) =>
    mcpReq.requestState() ? text("Resumed") : inputRequired({ requestState: "half" }),
  );
  const who = inputRequired.elicit({ message: "Who?", requestedSchema: z.object({ name: z.string() }) });
  server.registerTool("ask", {}, () => inputRequired({ inputRequests: { who } }));
  server.registerTool("stall", {}, ({ mcpReq }) => sleep(60_000, text("Late"), { signal: mcpReq.signal }));
  return server;
}

if (process.argv[1] === import.meta.filename) serveStdio(createWiki, { legacy: "reject" });

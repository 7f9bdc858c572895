import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { onTestFinished } from "vitest";

const programOf = (name) =>
  fileURLToPath(new URL(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`, import.meta.url));

/** The published servers, over stdio. */
export const filesystemServer = (dir) => ({ command: process.execPath, args: [programOf("server-filesystem"), dir] });
export const everythingServer = () => ({ command: process.execPath, args: [programOf("server-everything"), "stdio"] });

/** Answers each request with `handle`, on loopback. */
export async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, stop };
}

/** The published server-everything, behind a bearer token. Its own HTTP launcher would listen on every interface. */
export async function everythingOverHttp(token) {
  const sessions = new Map();
  const requests = [];
  const open = async () => {
    const { server, cleanup } = createEverything();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    onTestFinished(() => cleanup(transport.sessionId));
    await server.connect(transport);
    return transport;
  };
  const listening = await listen(async (request, response) => {
    requests.push(request);
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const id = request.headers["mcp-session-id"];
    const transport = id === undefined ? await open() : sessions.get(id);
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  });
  return { ...listening, sessions, requests };
}

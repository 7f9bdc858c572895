import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { onTestFinished } from "vitest";
import { createWiki } from "./mcp-wiki.js";

const programOf = (name) =>
  fileURLToPath(new URL(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`, import.meta.url));

/** The published servers, over stdio. */
export const filesystemServer = (dir) => ({ command: process.execPath, args: [programOf("server-filesystem"), dir] });
export const everythingServer = () => ({ command: process.execPath, args: [programOf("server-everything"), "stdio"] });

/** Speaks only the 2026-07-28 revision, over stdio. */
export const wikiServer = () => ({
  command: process.execPath,
  args: [fileURLToPath(new URL("mcp-wiki.js", import.meta.url))],
});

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

/** Speaks only the 2026-07-28 revision, behind a bearer token. */
export function wikiOverHttp(token) {
  const handler = createMcpHandler(createWiki, { legacy: "reject" });
  onTestFinished(() => handler.close());
  return listen(async (request, response) => {
    const { method, headers } = request;
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const init = { method, headers, body: method === "POST" ? request : null, duplex: "half", signal: gone.signal };
    const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`, init));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    // A client cancels a call by closing its stream.
    await pipeline(Readable.from(answer.body ?? []), response).catch(() => null);
  });
}

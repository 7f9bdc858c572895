/**
 * A strict stand-in for iWiki's MCP server, with one space. It has no handshake unless `needsHandshake` is on.
 *
 *   const wiki = await startWiki({ streams: true });    // any of SWITCHES, which stay in `wiki.switches`
 *
 * server.ts gives `url`, `requests`, `count` and `intercept`. An operation is a tool's usual name, or else the method.
 *
 * Where    config (its section of `tracker`), env (its token), home (the space's home page), space (the space's URL)
 * People   addPage({ title, body, parent }) -> the page's URL; remove(page)
 * Looking  pages -> [{ id, title, parent, body }], which a test may edit
 */
import { randomUUID } from "node:crypto";
import { serve } from "./server.js";

/** What no source confirms. Each is off unless a test turns it on. */
export const SWITCHES = {
  /** It answers in an event stream, after a notification. */
  streams: false,
  /** It takes only requests in a session. `endSessions()` ends those. */
  needsHandshake: false,
  refusesList: false,
  /** The tools that it has, by their usual names; null for all. */
  only: null,
  /** Usual name to this server's name. */
  names: {},
  /** Each id has the other type: text for a number, and a number for text. */
  swapsIdTypes: false,
  /** A page comes as `{content}`, and every answer inside `data`. */
  wraps: false,
  /** A child has `id`, as text, in place of `docid`. */
  listsId: false,
  /** A tool's failure is a JSON-RPC error, not `isError`. */
  rpcErrors: false,
  /** A write answers only "ok". */
  tellsNoId: false,
  /** Neither a page's metadata nor a space tells anything but a title. */
  tellsNoSpace: false,
  /** It saves CRLF, names each fence's language, wraps long lines and drops emoji and HTML comments. */
  reformats: false,
  /** A title may be used only once in the space. */
  uniqueTitles: false,
  /** It says that it has added to a page, and has not. */
  losesParts: false,
};

const TOKEN = "iwiki-token-8c2e41d7a9";
const SPACE = { id: 4001, key: "ARCH" };
const LONGEST_CALL_BYTES = 4096;

/** Every parameter is required. `docid` is text where pages are read, and a number where they are written. */
const PARAMETERS = {
  getDocument: { docid: "string" },
  metadata: { docid: "string" },
  getSpacePageTree: { parentid: "string" },
  getSpaceInfoByKey: { spaceKey: "string" },
  createDocument: { spaceid: "number", parentid: "number", title: "string", contenttype: "string", body: "string" },
  saveDocument: { docid: "number", title: "string", body: "string" },
  saveDocumentParts: { id: "number", title: "string", after: "string" },
};

class Refusal extends Error {}

function refuse(message) {
  throw new Refusal(message);
}

const reformatted = (text) =>
  text
    .replace(/<!--[^]*?-->|\p{Extended_Pictographic}/gu, "")
    .replace(/^```\n([^]*?)^```/gm, "```plaintext\n$1```")
    .replace(/\S{70}/g, "$&\n")
    .replace(/^- /gm, "* ")
    .replaceAll("\n", "\r\n");

export async function startWiki(chosen = {}) {
  const switches = { ...SWITCHES, ...chosen };
  const pages = [];
  const sessions = new Set();
  let lastId = 4_000_000_000;

  const urlOf = ({ id }) => `https://iwiki.woa.com/p/${id}`;
  const pageAt = (id) => pages.find((page) => page.id === Number(id)) ?? refuse(`文档 ${id} 不存在`);
  const stored = (body) => (switches.reformats ? reformatted(body) : body);
  const written = ({ id }) => (switches.tellsNoId ? "ok" : { docid: id });

  function add({ title, body, parent }) {
    pages.push({ id: ++lastId, title, body, parent });
    return pages.at(-1);
  }

  const home = add({ title: "Home", body: "Welcome.", parent: null });
  const TOOLS = {
    getDocument: ({ docid }) => (switches.wraps ? { content: pageAt(docid).body } : pageAt(docid).body),
    metadata: ({ docid }) => ({ title: pageAt(docid).title, ...(!switches.tellsNoSpace && { spaceid: SPACE.id }) }),
    getSpacePageTree: ({ parentid }) =>
      pages
        .filter(({ parent }) => parent === pageAt(parentid).id)
        .map(({ id, title }) => ({ ...(switches.listsId ? { id: String(id) } : { docid: id }), title, parentid })),
    getSpaceInfoByKey({ spaceKey }) {
      if (spaceKey !== SPACE.key) refuse("空间不存在");
      return { name: "Architecture", ...(!switches.tellsNoSpace && { id: SPACE.id, homepageid: home.id }) };
    },
    createDocument({ spaceid, parentid, title, contenttype, body }) {
      if (Number(spaceid) !== SPACE.id || contenttype !== "MD") refuse("参数错误");
      if (switches.uniqueTitles && pages.some((page) => page.title === title)) refuse("标题已存在");
      return written(add({ title, body: stored(body), parent: pageAt(parentid).id }));
    },
    saveDocument: ({ docid, title, body }) => written(Object.assign(pageAt(docid), { title, body: stored(body) })),
    saveDocumentParts({ id, title, after }) {
      const page = pageAt(id);
      return written(Object.assign(page, { title, body: page.body + (switches.losesParts ? "" : stored(after)) }));
    },
  };

  const offered = () => switches.only ?? Object.keys(TOOLS);
  const nameOf = (tool) => switches.names[tool] ?? tool;
  const toolNamed = (name) => offered().find((tool) => nameOf(tool) === name);

  function parametersOf(tool) {
    const other = { string: "number", number: "string" };
    const typeOf = (name, type) => (switches.swapsIdTypes && name.endsWith("id") ? other[type] : type);
    return Object.entries(PARAMETERS[tool]).map(([name, type]) => [name, { type: typeOf(name, type) }]);
  }

  function listed(tool) {
    const properties = Object.fromEntries(parametersOf(tool));
    return { name: nameOf(tool), inputSchema: { type: "object", properties, required: Object.keys(properties) } };
  }

  function call(message) {
    const { name, arguments: args } = message.params;
    const tool = toolNamed(name) ?? refuse(`Unknown tool: ${name}`);
    try {
      if (Buffer.byteLength(JSON.stringify(message)) > LONGEST_CALL_BYTES) refuse("请求过大");
      for (const [key, { type }] of parametersOf(tool))
        if (typeof args[key] !== type || args[key] === "") refuse(`${key} must be a ${type}`);
      const answer = TOOLS[tool](args);
      const text = typeof answer === "string" ? answer : JSON.stringify(switches.wraps ? { data: answer } : answer);
      return { content: [{ type: "text", text }] };
    } catch (error) {
      if (!(error instanceof Refusal) || switches.rpcErrors) throw error;
      return { content: [{ type: "text", text: error.message }], isError: true };
    }
  }

  const METHODS = {
    initialize: ({ params: { protocolVersion } }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "iwiki", version: "1" },
    }),
    "tools/list"({ params }) {
      if (switches.refusesList) refuse("Method not found");
      const from = Number(params?.cursor ?? 0);
      const tools = offered().slice(from, from + 4);
      return { tools: tools.map(listed), ...(from + 4 < offered().length && { nextCursor: String(from + 4) }) };
    },
    "tools/call": call,
  };

  function outcomeOf(message) {
    try {
      return { result: (METHODS[message.method] ?? refuse("Method not found"))(message) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { error: { code: -32602, message: error.message } };
    }
  }

  function answer({ method, url, headers, body }) {
    if (url.pathname !== "/mcp3") return { status: 404, raw: "Not found" };
    if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 401, raw: "Bad token" };
    if (method !== "POST") return { status: 405, raw: "" };
    if (body.jsonrpc !== "2.0") return { status: 400, raw: "Not JSON-RPC" };
    let session = headers["mcp-session-id"];
    if (switches.needsHandshake && body.method === "initialize") sessions.add((session = randomUUID()));
    if (switches.needsHandshake && !sessions.has(session)) return { status: session ? 404 : 400, raw: "No session" };
    if (body.id === undefined) return { status: 202, raw: "" };
    const reply = { jsonrpc: "2.0", id: body.id, ...outcomeOf(body) };
    const sent = session ? { "mcp-session-id": session } : {};
    if (!switches.streams || !headers.accept?.includes("text/event-stream")) return { headers: sent, body: reply };
    const notice = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "Working" } };
    const raw = [notice, reply].map((event) => `event: message\r\ndata: ${JSON.stringify(event)}\r\n\r\n`).join("");
    return { headers: { ...sent, "content-type": "text/event-stream" }, raw };
  }

  const site = await serve((request) => ({
    operation: toolNamed(request.body.params?.name) ?? request.body.method,
    answer: () => answer(request),
  }));
  const idIn = (url) => url.split("/").at(-1);
  return Object.assign(site, {
    name: "iwiki",
    switches,
    pages,
    config: { api_url: `${site.url}/mcp3` },
    env: { TAI_PAT_TOKEN: TOKEN },
    home: urlOf(home),
    space: `https://iwiki.woa.com/space/${SPACE.key}`,
    spaceId: SPACE.id,
    addPage: ({ title, body, parent = home.id }) => urlOf(add({ title, body, parent: Number(idIn(String(parent))) })),
    remove: (page) => void pages.splice(pages.indexOf(page), 1),
    endSessions: () => sessions.clear(),
  });
}

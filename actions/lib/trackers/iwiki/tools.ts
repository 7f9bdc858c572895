// iWiki's API is MCP over HTTP. Its known clients skip the handshake, which the SDK's client cannot do, so each message
// is one plain request. That also leaves no connection open.
import { z } from "zod";
import { Failure, unlessRefused } from "../../base/failure.js";
import { once } from "../../base/once.js";
import { oneLine } from "../../report/escape.js";
import { PROTOCOL_VERSION } from "../../run/protocol.js";
import { Http, jsonOrText, type Reply } from "../external/http.js";
import type { TrackerSettings } from "../tracker.js";

export type WikiSettings = NonNullable<TrackerSettings["iwiki"]>;
export type WikiTool = keyof WikiSettings["tools"];

const MCP_REVISION = "2025-03-26";
const MOST_TOOL_PAGES = 20;

const answerSchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }),
  z.object({ result: z.record(z.string(), z.unknown()) }),
]);
const parametersSchema = z.record(z.string(), z.unknown());
const listSchema = z.object({
  tools: z.array(z.object({ name: z.string(), inputSchema: z.object({ properties: parametersSchema.optional() }) })),
  nextCursor: z.string().nullish(),
});
const resultSchema = z.object({
  content: z.array(z.object({ text: z.string().optional() })).default([]),
  isError: z.boolean().nullish(),
});

/** An event stream may carry notifications before the answer. */
function answerIn({ headers, data }: Reply): unknown {
  if (typeof data !== "string" || !headers.get("content-type")?.includes("text/event-stream")) return data;
  const dataOf = (event: string) => event.split(/\r?\n/).flatMap((line) => /^data: ?(.*)/s.exec(line)?.[1] ?? []);
  const messages = data.split(/\r?\n\r?\n/).map((event) => jsonOrText(dataOf(event).join("\n")));
  return messages.findLast((message) => answerSchema.safeParse(message).success);
}

/** Gives an id the type that its parameter declares. Without a declaration it stays as it is. */
function asDeclared(value: unknown, parameter: unknown): unknown {
  const declared = JSON.stringify(parameter ?? {}, ["type", "anyOf", "oneOf"]);
  const [takesText, takesNumber] = [declared.includes("string"), /number|integer/.test(declared)];
  if (takesText === takesNumber) return value;
  return takesText ? String(value) : Number(value);
}

export class WikiTools {
  readonly http: Http;
  private session: Record<string, string> = {};
  private lastId = 0;

  constructor(
    private readonly settings: WikiSettings,
    token: string,
  ) {
    this.http = new Http({ ...settings, title: "iWiki", authorization: `Bearer ${token.replace(/^Bearer /, "")}` });
  }

  /** Each tool's parameters, by its name. The handshake is made only for a server that refuses to go without. */
  readonly listed = once(async () => {
    const listed = await this.list().catch(unlessRefused);
    return listed ?? this.shakeHands().then(() => this.list());
  });

  /** The tools of a server that does not list them may still work. */
  private readonly listedOrNull = once(() => this.listed().catch(unlessRefused));

  /** Returns the tool's text. A call that is made `once` is not repeated when its reply is lost. */
  async call(tool: WikiTool, args: Record<string, string | number>, { once = false } = {}): Promise<string> {
    const name = this.settings.tools[tool];
    const listed = await this.listedOrNull();
    if (listed?.has(name) === false)
      throw new Failure("config", `iWiki has no tool ${name}. Give its name as tracker.iwiki.tools.${tool}.`);
    const parameters = listed?.get(name) ?? {};
    const declared = Object.entries(args).map(([written, value]) => {
      const key = written === "id" && "docid" in parameters ? "docid" : written;
      return [key, asDeclared(value, parameters[key])] as const;
    });
    const answer = await this.request("tools/call", { name, arguments: Object.fromEntries(declared) }, once);
    const { content, isError } = this.http.parse(resultSchema, answer);
    const text = content.flatMap((part) => part.text ?? []).join("\n");
    if (isError) throw this.refusal(name, text);
    return text;
  }

  private async list(): Promise<Map<string, Record<string, unknown>>> {
    const found = new Map<string, Record<string, unknown>>();
    let cursor: string | undefined;
    for (let page = 0; page < MOST_TOOL_PAGES; page++) {
      const { tools, nextCursor } = this.http.parse(listSchema, await this.request("tools/list", { cursor }));
      for (const { name, inputSchema } of tools) found.set(name, inputSchema.properties ?? {});
      if (!nextCursor) break;
      cursor = nextCursor;
    }
    return found;
  }

  private async shakeHands(): Promise<void> {
    this.session = {};
    const clientInfo = { name: "harness", version: String(PROTOCOL_VERSION) };
    const hello = { protocolVersion: MCP_REVISION, capabilities: {}, clientInfo };
    const reply = await this.post({ id: ++this.lastId, method: "initialize", params: hello });
    const { protocolVersion = MCP_REVISION } = this.resultOf(reply, "initialize");
    const id = reply.headers.get("mcp-session-id");
    this.session = { "mcp-protocol-version": String(protocolVersion), ...(id && { "mcp-session-id": id }) };
    await this.post({ method: "notifications/initialized" });
  }

  private async request(method: string, params: { name?: string } & Record<string, unknown>, once = false) {
    const send = () => this.post({ id: ++this.lastId, method, params }, once);
    const reply = await send();
    const hasSessionEnded = reply.status === 404 && "mcp-session-id" in this.session;
    return this.resultOf(hasSessionEnded ? await this.shakeHands().then(send) : reply, params.name ?? method);
  }

  private post(message: Record<string, unknown>, once = false): Promise<Reply> {
    const headers = { accept: "application/json, text/event-stream", ...this.session };
    return this.http.send({ method: "POST", headers, body: { jsonrpc: "2.0", ...message }, once }, (reply) => reply);
  }

  private resultOf(reply: Reply, what: string): Record<string, unknown> {
    if (reply.status >= 300) throw this.http.refusal(reply);
    const answer = this.http.parse(answerSchema, answerIn(reply));
    if ("error" in answer) throw this.refusal(what, answer.error.message);
    return answer.result;
  }

  private refusal(what: string, reason: string): Failure {
    const advice = `Check the page's address, and what the token in ${this.settings.token_env} may do there.`;
    return new Failure("config", `iWiki refused ${what} (${oneLine(reason, 300)}). ${advice}`);
  }
}

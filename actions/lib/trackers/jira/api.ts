import { z } from "zod";
import { Failure, unlessRefused } from "../../base/failure.js";
import { once } from "../../base/once.js";
import { oneLine } from "../../report/escape.js";
import { download, type DownloadLimits } from "../download.js";
import { authorizationFor, Http, type Reply } from "../external/http.js";
import type { ServiceSettings } from "../external/service.js";
import * as replies from "./replies.js";

const PAGE_SIZE = 100;

type Request = Parameters<Http["send"]>[0];

const identified = replies.user.extend({ accountId: z.string() });

function reasonIn(data: unknown): string | undefined {
  const said = replies.errors.safeParse(data).data;
  return said && [...said.errorMessages, ...Object.values(said.errors)].join(" ");
}

/** Jira's REST API, version 3. */
export class Api {
  /** The site, gateway or proxy, without the API's own path. */
  readonly base: string;
  private readonly root: string;
  private readonly authorization: string;
  private readonly http: Http;

  constructor(settings: ServiceSettings<"jira">, token: string) {
    this.base = new URL(settings.api_url).href.replace(/(\/rest\/api\/\w+)?\/*$/, "");
    this.root = `${this.base}/rest/api/3`;
    this.authorization = authorizationFor(token);
    this.http = new Http({ ...settings, title: "Jira", api_url: this.root, authorization: this.authorization });
  }

  /** The token's account. A token without the scope to ask is refused, and still reads and writes issues. */
  readonly me = once(() => this.whoAmI());

  /**
   * Null when Jira says that there is no such thing, and it did not say so for want of a good token. `words` are those
   * that tell this from a proxy's answer to a call that it lacks.
   */
  async find<T>(request: Request, schema: z.ZodType<T>, words = /^/): Promise<T | null> {
    const found = await this.http.send(request, (reply) => {
      const reason = reasonIn(reply.data);
      const isMissing = reply.status === 404 && reason !== undefined && words.test(reason) && !isAnonymous(reply);
      return isMissing ? null : this.read(reply, schema);
    });
    if (found === null) await this.whoAmI();
    return found;
  }

  async call<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
    const found = await this.find(request, schema);
    if (found !== null) return found;
    throw new Failure("config", `Jira has nothing at ${request.path}. Check what the token's account may read.`);
  }

  /** For a call whose reply says no more than its status. */
  async send(request: Request): Promise<void> {
    await this.call(request, z.unknown());
  }

  /** Reads a list from its first item. Jira may give fewer to a page than were asked for. */
  async all<T extends { id: string }>(path: string, schema: z.ZodType<replies.Page<T>>): Promise<T[]> {
    const found = new Map<string, T>();
    let expected = 0;
    for (let startAt = 0; ;) {
      const { items, total } = await this.call(
        { method: "GET", path, query: { startAt, maxResults: PAGE_SIZE } },
        schema,
      );
      // A removal moves every later item up, and one of them onto a page that was read already.
      const removed = Math.min(startAt, expected - total);
      expected = total;
      if (removed > 0) {
        startAt -= removed;
        continue;
      }
      for (const item of items) found.set(item.id, item);
      startAt += items.length;
      if (items.length === 0 || startAt >= total) return [...found.values()];
    }
  }

  /** The keys of the issues that match. */
  async search(jql: string): Promise<string[]> {
    const keys = new Set<string>();
    const tokens = new Set<string | undefined>();
    for (let nextPageToken: string | undefined; !tokens.has(nextPageToken);) {
      tokens.add(nextPageToken);
      const body = { jql, fields: ["summary"], maxResults: PAGE_SIZE, nextPageToken };
      const page = await this.call({ method: "POST", path: "/search/jql", body }, replies.searchPage);
      for (const { key } of page.issues) keys.add(key);
      if (!page.isLast && page.nextPageToken) nextPageToken = page.nextPageToken;
    }
    // With a bad token, a search finds nothing and succeeds.
    if (keys.size === 0) await this.me();
    return [...keys];
  }

  /** The address of the site, if the API tells it. */
  async baseUrl(): Promise<string | undefined> {
    const asking = this.http.send({ method: "GET", path: "/serverInfo" }, (reply) =>
      this.read(reply, replies.serverInfo),
    );
    return (await asking.catch(unlessRefused))?.baseUrl ?? undefined;
  }

  attachmentAddress(id: string): string {
    return `${this.root}/attachment/content/${id}`;
  }

  async download(address: string, limits: DownloadLimits): Promise<Buffer | null> {
    const id = replies.id.safeParse(address.split("/").at(-1)).data;
    if (id === undefined || address !== this.attachmentAddress(id)) return null;
    return download(new URL(address), { home: this.root, authorization: this.authorization }, limits);
  }

  /** Throws for a bad token, which every other call may take for an anonymous visitor's. */
  private whoAmI(): Promise<replies.User | null> {
    return this.http.send({ method: "GET", path: "/myself" }, (reply) => {
      const lacksScope = /scope/i.test(JSON.stringify(reply.data));
      if (isAnonymous(reply) || (reply.status === 401 && !lacksScope)) throw this.refusal(reply);
      return identified.safeParse(reply.data).data ?? null;
    });
  }

  private read<T>(reply: Reply, schema: z.ZodType<T>): T {
    if (reply.status >= 300 || isAnonymous(reply)) throw this.refusal(reply);
    return this.http.parse(schema, reply.data);
  }

  private refusal(reply: Reply): Failure {
    if (isAnonymous(reply)) return this.http.refusal({ ...reply, status: 401 }, "the token was not accepted");
    // Someone else changed the issue at the same moment.
    if (reply.status === 409) return new Failure("network", "Jira answered 409 (a conflict). Try again later.");
    const reason = reasonIn(reply.data);
    if (reply.status === 400 && reason) return new Failure("config", `Jira refused the request: ${oneLine(reason)}`);
    return this.http.refusal(reply, reason);
  }
}

function isAnonymous({ headers }: Reply): boolean {
  return /AUTHENTICATED_FAILED|AUTHENTICATION_DENIED/.test(headers.get("x-seraph-loginreason") ?? "");
}

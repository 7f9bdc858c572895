import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Failure, isOutage, messageOf } from "../../base/failure.js";
import { proxiedFetch } from "../../base/proxied-fetch.js";
import { oneLine } from "../../report/escape.js";
import { headOf } from "../download.js";

const RETRIES = 2;
const RETRY_BASE_MS = 500;
const TIMEOUT_MS = 30_000;
const MINUTE_MS = 60_000;
const LARGEST_REPLY = 32 * 2 ** 20;

interface Connection {
  /** The tracker's name, as people write it. */
  title: string;
  api_url: string;
  token_env: string;
  requests_per_minute: number;
  authorization: string;
}

interface Request {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** Follows `api_url`. */
  path?: string;
  query?: Record<string, string | number>;
  headers?: Record<string, string>;
  body?: unknown;
  /** It makes something, so it is not repeated unless it was surely refused. */
  once?: boolean;
}

export interface Reply {
  status: number;
  headers: Headers;
  /** The parsed JSON, or else the text. */
  data: unknown;
}

/** The request did nothing, and may be sent again after `waitMs`. */
export class RateLimited extends Failure {
  constructor(
    title: string,
    readonly waitMs = 0,
  ) {
    super("network", `${title}'s rate limit was reached. Try again later, or lower its requests_per_minute.`);
  }
}

/** An account and its password go as Basic credentials, and any other token as a Bearer's. */
export function authorizationFor(written: string): string {
  const token = written.trim();
  if (/^(Basic|Bearer) /.test(token)) return token;
  return token.includes(":") ? `Basic ${Buffer.from(token).toString("base64")}` : `Bearer ${token}`;
}

/** The header holds seconds, or a date. */
function waitAsked(headers: Headers): number {
  const asked = headers.get("retry-after") ?? "";
  return (/^[\d.]*$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** JSON over HTTP with one tracker: paced, repeated where that is safe, and never redirected. */
export class Http {
  private readonly sentAt: number[] = [];

  constructor(private readonly connection: Connection) {}

  /** `read` gets each reply that is no outage or rate limit. A `network` Failure that it throws counts as one. */
  async send<T>(request: Request, read: (reply: Reply) => T): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        const reply = await this.exchange(request);
        if (reply.status === 429 || reply.status === 408 || reply.status >= 500) throw this.refusal(reply);
        return read(reply);
      } catch (error) {
        const asked = error instanceof RateLimited ? error.waitMs : 0;
        const mayRepeat = error instanceof RateLimited || (isOutage(error) && !request.once);
        if (!mayRepeat || attempt > RETRIES || asked > MINUTE_MS) throw error;
        await sleep(Math.max(asked, RETRY_BASE_MS * attempt ** 2));
      }
    }
  }

  /** The Failure for a status that means no, whether HTTP or the body gave it. */
  refusal({ status, headers, data }: Reply, reason = typeof data === "string" ? data : JSON.stringify(data)): Failure {
    const { title, token_env } = this.connection;
    if (status === 429) return new RateLimited(title, waitAsked(headers));
    // A gateway answers with a whole page, of which only the title is worth reading.
    const words = /^\s*</.test(reason) ? /<(?:title|h1)>([^<]*)/i.exec(reason)?.[1] : reason;
    const said = `${title} answered ${status}${words ? ` (${oneLine(words, 300)})` : ""}.`;
    if (status === 408 || status >= 500) return new Failure("network", `${said} Try again later.`);
    if (status === 401 || status === 403)
      return new Failure("setting", `${said} Check the token in ${token_env}, and what its account may do.`);
    return new Failure("config", `${said} Check the item's address, and the tracker's api_url.`);
  }

  /** A reply of another shape is no proof that anything is missing, so it is never read as empty. */
  parse<T>(schema: z.ZodType<T>, data: unknown): T {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    const problem = oneLine(z.prettifyError(parsed.error), 200);
    const said = `${this.connection.title} sent a reply that Harness cannot read (${problem}).`;
    throw new Failure("setting", `${said} Check the tracker's api_url.`);
  }

  private async pace(): Promise<void> {
    const { sentAt, connection } = this;
    const oldest = sentAt.length < connection.requests_per_minute ? -Infinity : sentAt.shift()!;
    const waitMs = Math.max(0, oldest + MINUTE_MS - Date.now());
    sentAt.push(Date.now() + waitMs);
    if (waitMs > 0) await sleep(waitMs);
  }

  private async exchange({ method, path = "", query = {}, headers, body }: Request): Promise<Reply> {
    const { title, api_url, token_env, authorization } = this.connection;
    // `fetch` would refuse it too, but as an outage, and with the token in its message.
    if (/[^ -~]/.test(authorization))
      throw new Failure("setting", `The token in ${token_env} holds a character that no token has. Set it again.`);
    const url = new URL(api_url.replace(/\/+$/, "") + path);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    const json = body === undefined ? undefined : { "content-type": "application/json" };
    await this.pace();
    try {
      const response = await proxiedFetch(url, {
        method,
        headers: { authorization, accept: "application/json", "user-agent": "harness", ...json, ...headers },
        body: json && JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const text = response.body ? (await headOf(response.body, LARGEST_REPLY)).toString() : "";
      return { status: response.status, headers: response.headers, data: jsonOrText(text) };
    } catch (error) {
      const reason = messageOf((error instanceof Error && error.cause) || error);
      throw new Failure("network", `${title} is out of reach at ${url.origin} (${reason}). Try again later.`);
    }
  }
}

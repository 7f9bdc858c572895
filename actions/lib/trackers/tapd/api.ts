import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { authorizationFor, Http, type Reply } from "../external/http.js";
import type { ServiceSettings } from "../external/service.js";

/** Half of the most that TAPD allows, since it fails on an answer that is too large. */
const PAGE_SIZE = 100;
const MOST_ROWS = 20_000;

type Query = Record<string, string | number>;

/** A number would have lost its last digits. */
export const id = z.string().regex(/^\d+$/);

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

/** A reply whose content is not needed. */
export const saved = z.looseObject({});

/** TAPD wraps each row in the name of its type, though one of the vendor's samples does not. */
export function wrapped<T>(name: string, row: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => (value as Record<string, unknown> | null)?.[name] ?? value, row);
}

/** A longer id is a later one, and ids break a tie within a second. */
export function oldestFirst(one: { id: string; created: string }, other: typeof one): number {
  return one.created.localeCompare(other.created) || one.id.localeCompare(other.id, "en", { numeric: true });
}

const envelope = z.object({ status: z.coerce.number(), data: z.unknown().optional(), info: text.catch("") });

/** TAPD's calls, out of their envelope. */
export class Api {
  private readonly http: Http;
  /** The name of an API account. Null for a personal token. */
  readonly user: string | null;

  constructor(settings: ServiceSettings<"tapd">, token: string) {
    const authorization = authorizationFor(token);
    const [scheme, credentials = ""] = authorization.split(" ");
    this.user = scheme === "Basic" ? Buffer.from(credentials, "base64").toString().split(":")[0]! : null;
    this.http = new Http({ title: "TAPD", ...settings, authorization });
  }

  get<T>(path: string, query: Query, shape: z.ZodType<T>): Promise<T> {
    return this.http.send({ method: "GET", path, query }, (reply) => this.dataOf(reply, shape));
  }

  /** With an `id` it updates, which is safe to repeat. Without one it creates. */
  post<T>(path: string, body: Query, shape: z.ZodType<T>): Promise<T> {
    return this.http.send({ method: "POST", path, body, once: !("id" in body) }, (reply) => this.dataOf(reply, shape));
  }

  async all<T extends { id: string }>(path: string, query: Query, row: z.ZodType<T>): Promise<T[]> {
    // A row that is added meanwhile can push another onto the next page too.
    const rows = new Map<string, T>();
    for (let page = 1; page * PAGE_SIZE <= MOST_ROWS; page++) {
      const found = await this.get(path, { ...query, page, limit: PAGE_SIZE }, z.array(row));
      const known = rows.size;
      for (const one of found) rows.set(one.id, one);
      if (found.length < PAGE_SIZE || rows.size === known) return [...rows.values()];
    }
    throw new Failure("config", `TAPD lists no more than ${MOST_ROWS} of ${path.slice(1)}, and there are more.`);
  }

  /** An error can come with HTTP 200, and a path that does not exist with `status` 1. */
  private dataOf<T>(reply: Reply, shape: z.ZodType<T>): T {
    const { http } = this;
    if (reply.status !== 200 && !envelope.safeParse(reply.data).success) throw http.refusal(reply);
    const { status, data, info } = http.parse(envelope, reply.data);
    if (reply.status === 200 && status === 1) return http.parse(shape, data);
    const code = reply.status === 200 ? status : reply.status;
    const isBadToken = code === 422 && /token|令牌/i.test(info);
    throw http.refusal({ ...reply, status: isBadToken ? 401 : code }, info);
  }
}

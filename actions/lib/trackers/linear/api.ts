// Linear's GraphQL API: its token, its errors and its pages.
import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { oneLine } from "../../report/escape.js";
import { Http, RateLimited, type Reply } from "../external/http.js";
import type { ServiceSettings } from "../external/service.js";

/** An operation with one root field, and the shape of that field's value. */
export interface Operation<T> {
  text: string;
  field: string;
  value: z.ZodType<T>;
  /** What it looks up by id. Only a "not found" about this kind of thing means that the thing is missing. */
  finds?: "Issue" | "Comment";
}

export interface Options {
  once?: boolean;
  headers?: Record<string, string>;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo?: { hasNextPage: boolean; endCursor?: string | null };
}

const errorSchema = z.object({
  message: z.string().default(""),
  path: z.array(z.unknown()).nullish(),
  extensions: z
    .object({ type: z.string().nullish(), code: z.string().nullish(), userPresentableMessage: z.string().nullish() })
    .nullish(),
});
const errorsSchema = z.object({ errors: z.array(errorSchema).min(1) });

type ApiError = z.infer<typeof errorSchema>;

/** The HTTP status that each kind of error stands for. Linear may send any of them with 200 or 400. */
const STATUS_OF_KIND: [RegExp, number][] = [
  [/ratelimited/i, 429],
  [/authentication/i, 401],
  [/forbidden|feature.not.accessible|usage.limit/i, 403],
  [/internal|network|lock.timeout/i, 500],
];

function statusOf(errors: ApiError[], sent: number): number {
  const kinds = errors.map(({ extensions }) => `${extensions?.type} ${extensions?.code}`).join(" ");
  return STATUS_OF_KIND.find(([kind]) => kind.test(kinds))?.[1] ?? sent;
}

const wordsOf = ({ message, extensions }: ApiError) =>
  [message, extensions?.userPresentableMessage].filter(Boolean).join(" - ");

/** "Not found" has no code of its own: it shares `invalid input` with every bad argument. */
function saysMissing(error: ApiError, entity: string): boolean {
  const words = wordsOf(error);
  const named = /(?:not found:|find referenced) (\w+)/.exec(words)?.[1] ?? entity;
  return /entity not found|could not find referenced/i.test(words) && named === entity && (error.path?.length ?? 0) < 2;
}

/** Harness's requests are fixed, so no address or setting can be the cause. */
const isInvalidQuery = ({ message, extensions }: ApiError) =>
  extensions?.code === "GRAPHQL_VALIDATION_FAILED" || /^(Cannot query field|Unknown (argument|type)) /.test(message);

/** Each limit's `reset` is a time in milliseconds. */
function waitAskedBy(headers: Headers): number {
  const spent = ["requests", "complexity"].filter((limit) => headers.get(`x-ratelimit-${limit}-remaining`) === "0");
  const waits = spent.map((limit) => Number(headers.get(`x-ratelimit-${limit}-reset`)) - Date.now());
  return Number(headers.get("retry-after")) * 1000 || Math.max(0, ...waits) || 0;
}

export class Api {
  private readonly http: Http;

  constructor(settings: ServiceSettings<"linear">, token: string) {
    // Linear refuses an API key that has a scheme before it.
    const authorization = token.startsWith("lin_oauth_") ? `Bearer ${token}` : token;
    this.http = new Http({ ...settings, title: "Linear", authorization });
  }

  /** Null when what the operation `finds` does not exist. */
  ask<T>(operation: Operation<T>, variables: object = {}, options: Options = {}): Promise<T | null> {
    const body = { query: operation.text, variables };
    return this.http.send({ method: "POST", body, ...options }, (reply) => this.valueIn(reply, operation));
  }

  private valueIn<T>(reply: Reply, { field, value, finds }: Operation<T>): T | null {
    const errors = errorsSchema.safeParse(reply.data).data?.errors;
    if (errors) {
      const status = statusOf(errors, reply.status);
      if (status === 429) throw new RateLimited("Linear", waitAskedBy(reply.headers));
      if (finds && [200, 400, 404].includes(status) && errors.every((error) => saysMissing(error, finds))) return null;
      const reason = errors.map(wordsOf).join("; ");
      if (!errors.some(isInvalidQuery)) throw this.http.refusal({ ...reply, status }, reason);
      const said = `Linear's API no longer takes one of Harness's queries (${oneLine(reason, 300)}).`;
      throw new Failure("setting", `${said} Update Harness, or report this if you have the latest version.`);
    }
    if (reply.status !== 200) throw this.http.refusal(reply);
    const schema = z.object({ data: z.object({ [field]: finds ? value.nullable() : value }) });
    return this.http.parse(schema, reply.data).data[field] ?? null;
  }
}

export async function allPages<Node>(pageAfter: (cursor?: string) => Promise<Page<Node> | null>): Promise<Node[]> {
  const [nodes, cursors]: [Node[], string[]] = [[], []];
  for (;;) {
    const page = await pageAfter(cursors.at(-1));
    nodes.push(...(page?.nodes ?? []));
    if (!page?.pageInfo?.hasNextPage) return nodes;
    const { endCursor } = page.pageInfo;
    if (!endCursor || cursors.includes(endCursor))
      throw new Failure("network", "Linear sent a list with no way to its next page. Try again later.");
    cursors.push(endCursor);
  }
}

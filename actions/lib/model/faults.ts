import { getProxyForUrl } from "proxy-from-env";
import { z } from "zod";
import { Failure } from "../base/failure.js";
import { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
import { callerName } from "../run/usage.js";
import type { Endpoint } from "./endpoints.js";
import { PROVIDERS } from "./providers.js";

/** Why a request gave no reply: a transient fault, a prompt that must shrink, or a refusal that needs a person. */
type FaultKind = "transient" | "overflow" | "key" | "balance" | "filter" | "address" | "request" | "size" | "shape";

export class Fault extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The first row that matches wins. A code is matched against `error.code` and `error.type`; GLM's are numbers. */
const RULES: { kind: FaultKind; code?: RegExp; text?: RegExp; statuses?: number[] }[] = [
  {
    kind: "overflow",
    code: /^(1261|request_too_large|exceed_context_size_error|context_length_exceeded)$/,
    statuses: [413],
  },
  // No wait helps a request that is larger than the limit for a whole minute.
  {
    kind: "overflow",
    text: /request too large for|maximum context length|prompt is too long|exceeds? (the )?context (window|limit)/i,
  },
  { kind: "balance", code: /^(billing_error|1113|1304|130[89]|131[01]|131[3-9]|132[01])$/, statuses: [402] },
  { kind: "balance", code: /^(insufficient_quota|credit_balance_exhausted)$|spend_limit/, text: /credit balance/i },
  { kind: "filter", code: /^(1301|content_filter)$/, text: /Content Exists Risk/i },
  { kind: "key", text: /API key not valid|valid API key|API key expired/i },
  { kind: "request", code: /^(1210|1211|1214)$/, text: /requires --jinja/ },
  // Groq checks the model's calls itself, and answers 400 to a bad one. The next try may be good.
  { kind: "transient", code: /^tool_use_failed$/ },
  { kind: "transient", code: /^(1234|1302|1303|1305|1312|rate_limit_\w+)$/, statuses: [408, 409, 429] },
  { kind: "key", code: /^(authentication_error|permission_error|invalid_api_key)$/, statuses: [401, 403] },
  { kind: "address", statuses: [301, 302, 303, 307, 308, 404, 405] },
  { kind: "request", code: /^invalid_request_error$/ },
  { kind: "address", code: /^(not_found_error|model_not_found)$/ },
];

/** Servers say in many ways that a prompt is too long. Most name the prompt and an excess, in either order. */
const PROMPT = String.raw`(context|prompt|input\b(?!\[)|conversation|\bmessages?\b(?!\[)|tokens? in request|request size|total (number of )?tokens|token (count|limit))`;
const EXCESS = String.raw`(too (long|large|many|big)|exceed|(more|longer|greater|larger) than|overflow|reduce|maximum|limit is)`;
const TOO_LONG = new RegExp(
  `${PROMPT}.{0,100}${EXCESS}|${EXCESS}.{0,60}${PROMPT}|too many tokens|input.{0,40}(must be <=|length should be)|range of input length|超过.{0,8}(长度|上限)|[超过]长`,
  "is",
);
/** These are about a quota, an image or the longest reply, which a shorter prompt does not mend. */
const OTHER_LIMIT = /quota|rate.limit|per (min|day)|^(?!.*tokens).*image|^\W*(invalid\W+)?max_\w*tokens(?!.*context)/is;

/** Whether a rate limit's message gives a size for this one request that is above the limit that it gives. */
function passesWholeLimit(message: string): boolean {
  const number = (pattern: RegExp) => Number(pattern.exec(message)?.[1]?.replaceAll(",", ""));
  return number(/(?:requested|needs|requires|contains|has)\W+(\d[\d,]*)/i) > number(/limit(?: is| of)?\W+(\d[\d,]*)/i);
}

const KIND_BY_FINISH_REASON = new Map<string, FaultKind>([
  ["network_error", "transient"],
  ["insufficient_system_resource", "transient"],
  ["aborted", "transient"],
  ["error", "transient"],
  ["model_context_window_exceeded", "overflow"],
  ["sensitive", "filter"],
  ["content_filter", "filter"],
]);

const LONGEST_MESSAGE = 4000;

const word = z.union([z.string(), z.number()]).transform(String).catch("");
const errorSchema = z.union([
  z.object({ code: word, type: word, message: word, metadata: z.object({ raw: word }).optional().catch(undefined) }),
  word.transform((message) => ({ code: "", type: "", message, metadata: undefined })),
]);

/** `error` is the body's `error` field, or the whole body when it has none. Even an HTTP 200 can hold an error. */
export function faultOfError(httpStatus: number, error: unknown, retryAfter = ""): Fault {
  const { code, type, message: own, metadata } = errorSchema.parse(error);
  // OpenRouter passes on what the provider behind it said.
  const message = [own, metadata?.raw].filter(Boolean).join(": ").slice(0, LONGEST_MESSAGE);
  const status = httpStatus === 200 && /^[45]\d\d$/.test(code) ? Number(code) : httpStatus;
  const rule = RULES.find(
    (row) => row.code?.test(code) || row.code?.test(type) || row.text?.test(message) || row.statuses?.includes(status),
  );
  const usual = rule?.kind ?? (status >= 300 && status < 500 ? "request" : "transient");
  const mayOverflow = usual === "request" || (rule === undefined && status <= 500);
  const said = message || JSON.stringify(error || "no message").slice(0, LONGEST_MESSAGE);
  const isTooLong = mayOverflow
    ? TOO_LONG.test(said) && !OTHER_LIMIT.test(said)
    : usual === "transient" && passesWholeLimit(said);
  return new Fault(
    isTooLong ? "overflow" : usual,
    `HTTP ${httpStatus}${code && `, code ${code}`}: ${said}`,
    retryAfterMs(retryAfter),
  );
}

export function faultOfFinish(finishReason: string): Fault | undefined {
  if (!finishReason) return new Fault("transient", "the reply broke off before its end");
  const kind = KIND_BY_FINISH_REASON.get(finishReason);
  return kind && new Fault(kind, `the reply ended with "${finishReason}"`);
}

function retryAfterMs(value: string): number {
  const delay = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return delay > 0 ? delay : 0;
}

const MAX_QUOTE_LENGTH = 600;

const VIA_PROXY = " The call went through a proxy, so check HTTPS_PROXY, HTTP_PROXY and NO_PROXY too.";

/** The server's own words. Servers echo the key that they reject, so that is taken out. */
export function quoteOf(fault: Fault, { apiKey, headers }: Endpoint): string {
  const secrets = new Secrets();
  for (const value of [apiKey, ...Object.values(headers)]) secrets.add(value);
  return clip(secrets.redact(fault.message), MAX_QUOTE_LENGTH).replace(/\s+/g, " ").trim();
}

/** The failure that the user reads when Harness gives up on a call. */
export function modelFailure(kind: Exclude<FaultKind, "overflow">, fault: Fault, endpoint: Endpoint): Failure {
  const { role, standIn, section, model, apiKey, apiKeyEnv } = endpoint;
  // Code 1113 says "no balance" to a key that is only at the wrong address.
  const hint =
    (kind === "key" || fault.message.includes("code 1113")) &&
    PROVIDERS[endpoint.backend].keyAdvice?.(endpoint.baseUrl);
  const advice = {
    transient: `Try again later. If it lasts, check the provider's status and ${section}.base_url.`,
    key: apiKey
      ? `Check that ${apiKeyEnv} holds a valid key for this server and model.`
      : `No key was sent: name the variable that holds one in ${section}.api_key_env.`,
    balance: hint
      ? "If the address is right, the account is empty."
      : "Add credit to the account or wait for its quota, then run again.",
    filter: `The provider's content filter stopped it. Reword the issue, or choose another ${section}.backend.`,
    address: `Check ${section}.model, ${section}.api and ${section}.base_url, which usually ends in /v1.`,
    request: `Check ${section}.model, api, reasoning_effort, max_tokens, context_tokens and extra_body, and the server's own settings.`,
    size: `Lower ${section}.max_tokens, or choose another model.`,
    shape: `Check that ${section}.api is the protocol that the server speaks. If it is, report this to Harness.`,
  }[kind];
  const address = hint ? `The key may belong to another ${section}.base_url: ${hint}. ` : "";

  const proxy = getProxyForUrl(endpoint.baseUrl) && ["transient", "key", "address"].includes(kind) ? VIA_PROXY : "";
  const quote = quoteOf(fault, endpoint);
  const wait = fault.retryAfterMs > 0 ? ` It asks for a wait of ${Math.ceil(fault.retryAfterMs / 1000)} s.` : "";

  const who = `The ${standIn ? callerName(role, standIn) : `${role}'s model`}, ${model} at ${new URL(endpoint.baseUrl).host},`;
  if (kind === "transient")
    return new Failure("provider_down", `${who} is not answering (${quote}).${wait} ${advice}${proxy}`);
  const what = kind === "shape" ? "sent a reply that Harness cannot read" : "refused the request";
  return new Failure("model_refused", `${who} ${what} (${quote}). ${address}${advice}${proxy}`);
}

export function isProviderDown(error: unknown): error is Failure {
  return error instanceof Failure && error.code === "provider_down";
}

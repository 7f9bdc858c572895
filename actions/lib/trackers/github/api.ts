import { getOctokit } from "@actions/github";
import { retry } from "@octokit/plugin-retry";
import { throttling, type ThrottlingOptions } from "@octokit/plugin-throttling";
import { Failure, messageOf } from "../../base/failure.js";
import { proxiedFetch } from "../../base/proxied-fetch.js";

const RETRIES = 3;
const RETRY_BASE_MS = 500;
export const PAGE_SIZE = 100;
export const LONGEST_BODY = 65_536;
const TIMEOUT_MS = 30_000;
/** A longer wait would bill idle minutes, so the run fails and is retried later instead. */
const LONGEST_RATE_LIMIT_WAIT_S = 120;
const FINAL_STATUSES = [400, 401, 403, 404, 405, 409, 410, 413, 422, 423, 429, 451];

export interface Connection {
  apiUrl: string;
  /** `owner/name` */
  repo: string;
  token: string;
  warn: (text: string) => void;
}

export interface Api {
  octokit: ReturnType<typeof getOctokit>;
  repository: { owner: string; repo: string };
  /** A plain `fetch` that goes through the same proxy as Octokit, and sends no token. */
  send: typeof fetch;
  warn: (text: string) => void;
}

/** Replaces the throttling plugin's queues, which would put 1 to 3 seconds between writes. */
const noDelay = { key: () => ({ schedule: () => Promise.resolve() }) } as unknown as ThrottlingOptions["write"];

function fetchWithTimeout(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // Octokit would read a reply that breaks off as an empty one, and so as an empty list.
    await response.clone().arrayBuffer();
    return response;
  };
}

export function openApi({ apiUrl, repo: fullName, token, warn }: Connection): Api {
  function shouldWait(seconds: number, _request: unknown, _octokit: unknown, retryCount: number): boolean {
    if (seconds > LONGEST_RATE_LIMIT_WAIT_S || retryCount >= RETRIES) return false;
    warn(`GitHub's rate limit was reached. Waiting ${seconds} s.`);
    return true;
  }

  const baseUrl = apiUrl.replace(/\/$/, "");
  const options = {
    baseUrl,
    userAgent: "harness",
    request: { fetch: fetchWithTimeout(proxiedFetch), log: { warn } },
    retry: { retries: RETRIES, retryAfterBaseValue: RETRY_BASE_MS, doNotRetry: FINAL_STATUSES },
    throttle: { write: noDelay, notifications: noDelay, onRateLimit: shouldWait, onSecondaryRateLimit: shouldWait },
  };
  const [owner = "", repo = ""] = fullName.split("/");
  return {
    octokit: getOctokit(token, options, throttling, retry),
    repository: { owner, repo },
    send: proxiedFetch,
    warn,
  };
}

/** What a call is for. The message of its failure is built from this. */
interface Purpose {
  /** Completes "Harness could not …". */
  to: string;
  permission: string;
  /** What else to check when the token is not at fault. */
  hint?: string;
}

/** The HTTP status of an Octokit error. A request that got no reply has 500. */
export function statusOf(error: unknown): number | null {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : null;
}

export function isTransient(error: unknown): boolean {
  const status = statusOf(error);
  return status !== null && (status >= 500 || status === 408);
}

/** Null when the thing is missing or deleted. */
export async function unlessGone<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return null;
    throw error;
  }
}

function asFailure(error: unknown, { to, permission, hint }: Purpose): unknown {
  if (error instanceof Failure) return error;
  const status = statusOf(error);
  // A proxy's error is a whole HTML page.
  const reason = messageOf(error).replace(/\s+/g, " ").slice(0, 300);
  const failure = (code: "network" | "setting", remedy: string) =>
    new Failure(code, `Harness could not ${to} (${reason}). ${remedy}.`, { cause: error });

  if (isTransient(error)) return failure("network", "GitHub is failing or out of reach; try again later");
  if (status === 429 || /rate limit/i.test(reason)) return failure("network", "Try again when the rate limit resets");
  if (status === null) return error;
  if (status === 401) return failure("setting", `The token is wrong or expired; use one with \`${permission}\``);
  const check = hint ?? "Check the repository's name and settings";
  if (status === 403 || status === 404) return failure("setting", `The token needs \`${permission}\`. ${check}`);
  return failure("setting", check);
}

/** Turns GitHub's refusals and outages into failures that name the remedy. */
export async function explained<T>(purpose: Purpose, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw asFailure(error, purpose);
  }
}

/** For a request that makes something: it may have worked although its reply was lost, so Octokit must not repeat it. */
export const SEND_ONCE = { request: { retries: 0 } };

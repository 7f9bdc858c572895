import { getOctokit } from "@actions/github";
import { defaults } from "@actions/github/lib/utils";
import { retry } from "@octokit/plugin-retry";
import { throttling, type ThrottlingOptions } from "@octokit/plugin-throttling";

export const RETRIES = 3;
export const RETRY_BASE_MS = 500;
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
  /** A plain request by the same route, with no token. */
  send: typeof fetch;
  warn: (text: string) => void;
}

/** Stands in for the throttling plugin's queues, which put 1 to 3 seconds between writes. */
const unspaced = { key: () => ({ schedule: () => Promise.resolve() }) } as unknown as ThrottlingOptions["write"];

function fetchWithTimeout(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // Octokit would read a reply that breaks off as an empty one, and so as an empty list.
    await response.clone().arrayBuffer();
    return response;
  };
}

export function openApi({ apiUrl, repo: fullName, token, warn }: Connection): Api {
  function waitOut(seconds: number, _request: unknown, _octokit: unknown, retryCount: number): boolean {
    if (seconds > LONGEST_RATE_LIMIT_WAIT_S || retryCount >= RETRIES) return false;
    warn(`GitHub's rate limit was reached. Waiting ${seconds} s.`);
    return true;
  }

  const baseUrl = apiUrl.replace(/\/$/, "");
  // The toolkit's fetch holds the proxy that it chose for its own base URL.
  const send = baseUrl === defaults.baseUrl ? (defaults.request?.fetch as typeof fetch) : fetch;
  const options = {
    baseUrl,
    userAgent: "harness",
    request: { fetch: fetchWithTimeout(send), log: { warn } },
    retry: { retries: RETRIES, retryAfterBaseValue: RETRY_BASE_MS, doNotRetry: FINAL_STATUSES },
    throttle: { write: unspaced, notifications: unspaced, onRateLimit: waitOut, onSecondaryRateLimit: waitOut },
  };
  const [owner = "", repo = ""] = fullName.split("/");
  return { octokit: getOctokit(token, options, throttling, retry), repository: { owner, repo }, send, warn };
}

import { setTimeout as sleep } from "node:timers/promises";
import { RETRIES, RETRY_BASE_MS } from "./github-api.js";

/** For a request that makes something: it may have worked although its reply was lost, so Octokit must not repeat it. */
export const SEND_ONCE = { request: { retries: 0 } };

interface Steps<T> {
  find: () => Promise<T | undefined>;
  make: () => Promise<T>;
  /** Whether this error of `make` calls for another look and another try. */
  mayExist: (error: unknown) => boolean;
}

export async function findOrMake<T>({ find, make, mayExist }: Steps<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const found = await find();
    if (found !== undefined) return found;
    try {
      return await make();
    } catch (error) {
      if (attempt > RETRIES || !mayExist(error)) throw error;
      await sleep(RETRY_BASE_MS * attempt ** 2);
    }
  }
}

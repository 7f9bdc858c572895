import { setTimeout as sleep } from "node:timers/promises";
import { RETRIES, RETRY_BASE_MS } from "./github-api.js";

/** For a request that makes something: it may have worked although its reply was lost, so Octokit must not repeat it. */
export const SEND_ONCE = { request: { retries: 0 } };

interface Steps<T> {
  find: () => Promise<T[]>;
  make: () => Promise<T>;
  /** Whether this error of `make` calls for another look and another try. */
  mayExist: (error: unknown) => boolean;
}

interface Outcome<T> {
  /** The oldest, so that jobs which mend at the same time agree. */
  kept: T;
  /** This call made it, so it is up to date. */
  isNew: boolean;
  duplicates: T[];
}

function keepOldest<T extends { id: number }>(first: T, others: T[]): Omit<Outcome<T>, "isNew"> {
  const all = [first, ...others.filter(({ id }) => id !== first.id)];
  const kept = all.reduce((oldest, item) => (item.id < oldest.id ? item : oldest));
  return { kept, duplicates: all.filter((item) => item !== kept) };
}

export async function findOrMake<T extends { id: number }>({ find, make, mayExist }: Steps<T>): Promise<Outcome<T>> {
  for (let attempt = 1; ; attempt++) {
    const [found, ...others] = await find();
    if (found) return { ...keepOldest(found, others), isNew: false };

    let made: T;
    try {
      made = await make();
    } catch (error) {
      if (attempt > RETRIES || !mayExist(error)) throw error;
      await sleep(RETRY_BASE_MS * attempt ** 2);
      continue;
    }
    // Another job may have made one at the same moment.
    const outcome = keepOldest(made, await find());
    return { ...outcome, isNew: outcome.kept === made };
  }
}

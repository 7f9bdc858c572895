import { setTimeout as sleep } from "node:timers/promises";

const RETRIES = 3;
const RETRY_BASE_MS = 500;

interface Steps<T> {
  /** In an order that every job sees alike, the oldest first. */
  find: () => Promise<T[]>;
  make: () => Promise<T>;
  /** Whether to search again, and then retry, after this error from `make`. */
  mayExist: (error: unknown) => boolean;
}

interface Outcome<T> {
  /** The oldest, so that jobs which remove duplicates at the same time all keep the same item. */
  kept: T;
  /** This call made it, so it is up to date. */
  isNew: boolean;
  duplicates: T[];
}

/** Creates a comment or pull request unless it exists, allowing for lost replies and for other jobs that do the same. */
export async function findOrMake<T extends { id: number | string }>(steps: Steps<T>): Promise<Outcome<T>> {
  const { find, make, mayExist } = steps;
  for (let attempt = 1; ; attempt++) {
    const [found, ...others] = await find();
    if (found) return { kept: found, duplicates: others, isNew: false };

    let made: T;
    try {
      made = await make();
    } catch (error) {
      if (attempt > RETRIES || !mayExist(error)) throw error;
      await sleep(RETRY_BASE_MS * attempt ** 2);
      continue;
    }
    // Another job may have made one at the same moment, and a list can lag behind a write.
    const listed = (await find()).map((one) => (one.id === made.id ? made : one));
    const [kept = made, ...duplicates] = new Set([...listed, made]);
    return { kept, duplicates, isNew: kept === made };
  }
}

import { join } from "node:path";
import { copy, remove } from "../folders.js";
import type { DependencyCache } from "./dependency-cache.js";
import pLimit from "p-limit";

/** The cache finds an entry only under the path that saved it. A relative path is the same on every runner. */
const STAGING_DIR = ".harness-dependencies";
const FORBIDDEN = -1;

const queue = pLimit(1);
const toolkit = () => import("@actions/cache");

function withStagingDir(action: (stagingDir: string) => Promise<boolean>): Promise<boolean> {
  const stagingDir = join(process.cwd(), STAGING_DIR);
  return queue(async () => {
    await remove(stagingDir);
    try {
      return await action(stagingDir);
    } finally {
      await remove(stagingDir);
    }
  });
}

/** The runner's cache service, or null when it offers none. */
export function actionsCache(): DependencyCache | null {
  const { ACTIONS_CACHE_URL, ACTIONS_CACHE_SERVICE_V2, ACTIONS_RESULTS_URL } = process.env;
  if (!ACTIONS_CACHE_URL && !(ACTIONS_CACHE_SERVICE_V2 && ACTIONS_RESULTS_URL)) return null;
  return {
    async has(key) {
      const { restoreCache } = await toolkit();
      return (await restoreCache([STAGING_DIR], key, [], { lookupOnly: true })) !== undefined;
    },
    restore: (key, dir) =>
      withStagingDir(async (stagingDir) => {
        const { restoreCache } = await toolkit();
        if ((await restoreCache([STAGING_DIR], key)) === undefined) return false;
        await copy(`${stagingDir}/.`, dir);
        return true;
      }),
    save: (key, dir) =>
      withStagingDir(async (stagingDir) => {
        const { saveCache } = await toolkit();
        await copy(dir, stagingDir);
        return (await saveCache([STAGING_DIR], key)) !== FORBIDDEN;
      }),
  };
}

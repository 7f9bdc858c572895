import { join } from "node:path";
import pLimit from "p-limit";
import { copy, remove } from "../folders.js";
import type { DependencyCache } from "./dependency-cache.js";

/** An entry is found only under the path that saved it. A relative one is the same on every runner. */
const STAGE = ".harness-dependencies";
const FORBIDDEN = -1;

const inTurn = pLimit(1);
const toolkit = () => import("@actions/cache");

function withStage(action: (stage: string) => Promise<boolean>): Promise<boolean> {
  const stage = join(process.cwd(), STAGE);
  return inTurn(async () => {
    await remove(stage);
    try {
      return await action(stage);
    } finally {
      await remove(stage);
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
      return (await restoreCache([STAGE], key, [], { lookupOnly: true })) !== undefined;
    },
    restore: (key, dir) =>
      withStage(async (stage) => {
        const { restoreCache } = await toolkit();
        if ((await restoreCache([STAGE], key)) === undefined) return false;
        await copy(`${stage}/.`, dir);
        return true;
      }),
    save: (key, dir) =>
      withStage(async (stage) => {
        const { saveCache } = await toolkit();
        await copy(dir, stage);
        return (await saveCache([STAGE], key)) !== FORBIDDEN;
      }),
  };
}

import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Started late, one of these would run alone at the end, with a core idle. */
const LONGEST = [
  "e2e/crash",
  "e2e/queue",
  "e2e/workflow",
  "e2e/toolchains",
  "e2e/eval",
  "e2e/long-run",
  "e2e/sweep",
  "state/crowd",
];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const longest = LONGEST.flatMap((name) => files.filter(({ moduleId }) => moduleId.endsWith(`/${name}.test.ts`)));
    return [...new Set([...longest, ...(await super.sort(files))])];
  }
}

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 4,
    unstubEnvs: true,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        extends: true,
        // Most of these files take longer to import than to run, so they share their workers' modules.
        test: { name: "modules", include: ["test/**/*.test.ts"], exclude: ["test/e2e/**"], isolate: false },
      },
      {
        extends: true,
        test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], globalSetup: "test/support/build.ts" },
      },
    ],
  },
});

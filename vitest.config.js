import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Started late, one of these would run alone at the end, with a core idle. */
const LONGEST = ["e2e/disputes", "e2e/later-requests", "e2e/proof", "e2e/eval", "e2e/toolchains"];

/** Each takes minutes by itself, so they have a command of their own: `npm run soak`. */
const SOAKS = [
  "test/e2e/{long-run,queue,unattended}.test.ts",
  "test/state/crowd.test.ts",
  "test/trackers/tapd/real-client.test.ts",
];

/** `npm test` runs a fixed sample of their cases, and `npm run soak` runs them all. */
const MATRICES = ["test/e2e/{crash,eval,zombie}.test.ts"];

const BUILT = { globalSetup: "test/support/build.ts" };

/** These wait on real toolchains, servers or many git processes, so `npm run test:quick` leaves them out. */
const SLOW = [
  "test/{act,shipped,workflows}/*.test.ts",
  "test/state/{damage,files,store}.test.ts",
  "test/trackers/github/{contract,faults}.test.ts",
  "test/workspace/{checkout,results,sandbox,setup,toolchains}/*.test.ts",
  "test/workspace/workspaces.test.ts",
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
    // Files share their workers' modules: many take longer to import than to run, and GitHub's description is read once.
    isolate: false,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        extends: true,
        test: {
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e/**", ...SLOW, ...SOAKS],
        },
      },
      { extends: true, test: { name: "slow", include: SLOW } },
      { extends: true, test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], exclude: SOAKS, ...BUILT } },
      {
        extends: true,
        test: { name: "soak", include: [...SOAKS, ...MATRICES], provide: { isExhaustive: true }, ...BUILT },
      },
    ],
  },
});

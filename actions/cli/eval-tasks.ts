import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { Failure, messageOf } from "../lib/base/failure.js";
import { clip } from "../lib/base/text.js";
import type { Config } from "../lib/config/schema.js";
import { Git } from "../lib/git/git.js";
import { ownFolder } from "../lib/runtime/own-folder.js";
import { localHost } from "../lib/runtime/terminal/hosts.js";
import { terminalAt, type Basics } from "../lib/runtime/terminal/terminal.js";
import { readInstances } from "../lib/stages/eval/swe-bench.js";
import { readTaskFolder } from "../lib/stages/eval/task-folder.js";
import type { EvalTask } from "../lib/stages/eval/task.js";
import type { Venue } from "../lib/stages/eval/trial.js";
import type { EvalOptions } from "./eval.js";

export interface Suite {
  tasks: EvalTask[];
  /** Those that `--task` names. */
  chosen: EvalTask[];
  isSweBench: boolean;
  /** The paths that hold hidden tests, fixes or later history. */
  answers: string[];
}

function choose(tasks: EvalTask[], patterns: string[] = []): EvalTask[] {
  const matches = (id: string, pattern: string) => pattern !== "" && picomatch.isMatch(id, pattern);
  const idle = patterns.find((pattern) => !tasks.some(({ id }) => matches(id, pattern)));
  if (idle !== undefined) {
    const names = clip(tasks.map(({ id }) => id).join(", "), 1000);
    throw new Failure("config", `No task is named "${idle}". Name one of: ${names}.`);
  }
  return tasks.filter(({ id }) => patterns.length === 0 || patterns.some((pattern) => matches(id, pattern)));
}

export async function openSuite({ shared }: Basics, given: string | undefined, options: EvalOptions): Promise<Suite> {
  const path = resolve(given ?? join(shared.packageRoot, "evals"));
  const stats = await stat(path).catch((error: unknown) => {
    throw new Failure(
      "config",
      `Could not read ${path}. Name a folder of tasks or a JSONL file. (${messageOf(error)})`,
    );
  });
  const isSweBench = !stats.isDirectory();
  const { testCommand } = options;
  if (!isSweBench && testCommand !== undefined) {
    throw new Failure(
      "config",
      "--test-command is for a SWE-bench file. A folder's tasks each set `test` in task.yml.",
    );
  }
  const mirror = existsSync(options.repos) ? resolve(options.repos) : null;
  const tasks = isSweBench
    ? await readInstances(path, { repos: mirror ?? options.repos, testCommand, signal: shared.signal })
    : await readTaskFolder(path);
  const answers = mirror === null ? [path] : [path, mirror];
  return { tasks, chosen: choose(tasks, options.task), isSweBench, answers };
}

/** Each repository is worked on as `harness run --config` would. The sandbox covers the `answers`. */
export function venueOf(basics: Basics, config: Config, answers: string[]): Venue {
  return {
    config,
    scratchDir: () => ownFolder(basics.root),
    hostIn(dir, own) {
      const git = new Git(join(dir, ".git"));
      const configFile = { name: "the evaluation's config", bytes: Buffer.from(JSON.stringify(own)) };
      return { ...localHost(terminalAt({ dir, git, commonDir: git.dir }, basics, answers)), configFile };
    },
  };
}

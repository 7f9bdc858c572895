import { createHash } from "node:crypto";
import type { Change } from "../../git/commits.js";
import type { Git } from "../../git/git.js";

/** Files to lay over a tree. They are worked out against the task's base, and replace any of the same name. */
export type Overlay = (git: Git, base: string) => Promise<Change[]>;

export interface HiddenTests {
  files: Overlay;
  command: string;
  /** Text that the end of a passing run's output holds, so that code which exits early with 0 does not pass. */
  expect?: string;
}

/** A repository, an issue, and the tests that judge a change. */
export interface EvalTask {
  /** Safe as a file's name. */
  id: string;
  issue: { title: string; body: string };
  /** Changes whenever anything in the task does. */
  digest: string;
  /** In place of the config's commands. */
  commands: { setup?: string; ci?: string };
  /** Writes the repository's files into `git`, and returns their tree. */
  tree: (git: Git) => Promise<string>;
  /** Null when only a harness elsewhere can score the task. */
  hidden: HiddenTests | null;
  fix: Overlay | null;
}

export const TASK_ID = /^\w[\w.-]{0,99}$/;
export const TASK_ID_RULE = "may hold up to 100 letters, digits, dots, dashes and underscores";

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

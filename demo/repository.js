import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";

export const ISSUE_FILE = "issues/split-bill.md";

/** The user's signing, hooks and line-ending settings are for their own repositories, and stay out of this one. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!EXEC_PATH$)/.test(name))),
  GIT_CONFIG_GLOBAL: join(import.meta.dirname, "gitconfig"),
  GIT_CONFIG_NOSYSTEM: "1",
};

export function git(dir, ...args) {
  return execFileSync("git", args, { cwd: dir, env: ENV, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function createExample(dir) {
  cpSync(join(import.meta.dirname, "example"), dir, { recursive: true });
  git(dir, "init", "--initial-branch=main");
  git(dir, "add", "--all");
  git(dir, "commit", "--message", "Total and format a bill");
}

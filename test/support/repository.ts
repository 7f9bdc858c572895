import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Git with a fixed identity and none of the developer's own settings. */
export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Maintainer",
  GIT_AUTHOR_EMAIL: "maintainer@example.com",
  GIT_COMMITTER_NAME: "Maintainer",
  GIT_COMMITTER_EMAIL: "maintainer@example.com",
};

/** A folder that is removed when the current test ends. */
export function tempDir() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "harness-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

export function git(dir, ...args) {
  const options = { cwd: dir, env: { ...process.env, ...GIT_ENV }, maxBuffer: 1 << 28 };
  return execFileSync("git", args, { ...options, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

/** Writes each file; null deletes it. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    if (content === null) rmSync(join(dir, path));
    else writeFileSync(join(dir, path), content);
  }
}

export function commitFiles(dir, files, message = "Change files") {
  writeFiles(dir, files);
  git(dir, "add", "--all");
  git(dir, "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message);
  return git(dir, "rev-parse", "HEAD");
}

/** A repository with one commit. */
export function createRepository(files, { branch = "main" } = {}) {
  const dir = tempDir();
  git(dir, "init", "--quiet", `--initial-branch=${branch}`);
  return { dir, gitDir: join(dir, ".git"), commit: commitFiles(dir, files, "Start") };
}

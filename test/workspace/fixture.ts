import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { Git } from "../../actions/lib/git/git.js";
import { openSandbox } from "../../actions/lib/workspace/sandbox/open.js";
import { Workspaces } from "../../actions/lib/workspace/workspaces.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";

export const ONCE = { timeoutMs: 60_000, retries: 0 };

/** The sandbox modes that this machine can run. */
export function modes(suite) {
  return lacks(suite, "bwrap") ? ["none"] : ["bubblewrap", "none"];
}

export async function openWorkspaces(repository, { mode = "none", cache = null, hooks = {}, ...settings } = {}) {
  const config = configSchema.parse({ ...settings, sandbox: { mode } });
  const root = tempDir();
  const sandbox = await openSandbox({ config, env: process.env, hidden: [root, repository.gitDir], install: false });
  const lines = [];
  const record = (line) => lines.push(line);
  const controller = new AbortController();
  const workspaces = new Workspaces({
    git: new Git(repository.gitDir),
    sandbox,
    config,
    baseCommit: repository.commit,
    root,
    cache,
    ...hooks,
    signal: controller.signal,
    log: { info: record, warn: record, detail() {} },
  });
  onTestFinished(() => workspaces.dispose());
  const setupCount = () => lines.filter((line) => line.startsWith("Setting up")).length;
  return { workspaces, sandbox, root, controller, lines, setupCount };
}

/** The output of a command that must succeed. */
export async function output(worktree, command) {
  const result = await worktree.run(command, ONCE);
  if (result.exitCode !== 0) throw new Error(`${command} failed: ${result.output}`);
  return result.output.trimEnd();
}

export function folderCache() {
  const dir = tempDir();
  const has = async (key) => existsSync(join(dir, key));
  return {
    dir,
    has,
    async restore(key, target) {
      if (await has(key)) cpSync(join(dir, key), target, { recursive: true });
      return has(key);
    },
    async save(key, source) {
      cpSync(source, join(dir, key), { recursive: true });
      return true;
    },
  };
}

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { tempDir } from "../support/repository.js";

const ROOT = join(import.meta.dirname, "../..");
const NOT_IN_A_CLONE = [".git", "node_modules", ".build", ".tools"];

/** The working tree as a clone has it, with its committed bundles and nothing installed. */
export function copyOfPackage() {
  const dir = join(tempDir(), "a copy");
  for (const name of readdirSync(ROOT).filter((entry) => !NOT_IN_A_CLONE.includes(entry))) {
    cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  }
  return dir;
}

/** Offline and with an empty cache, so that a package which needed anything from a registry would fail. */
export async function npm(cwd, ...args) {
  // This is npm 12's default, which npm 11 can also be given.
  const env = cleanEnv({
    npm_config_allow_git: "none",
    npm_config_cache: tempDir(),
    npm_config_update_notifier: "false",
  });
  const { code, stdout, output } = await runProcess("npm", [...args, "--offline", "--no-audit"], { cwd, env });
  expect(code, output).toBe(0);
  return stdout;
}

export const pack = async (dir) => join(dir, JSON.parse(await npm(dir, "pack", "--json"))[0].filename);

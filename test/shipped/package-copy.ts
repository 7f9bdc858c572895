import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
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

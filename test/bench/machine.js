import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus, machine, release, totalmem, type } from "node:os";
import { join } from "node:path";

/** What the figures were measured on. */
export function describeMachine(packageRoot) {
  return {
    processor: `${availableParallelism()} cores of ${cpus()[0].model.trim()}`,
    memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
    system: `${type()} ${release()} ${machine()}`,
    node: process.versions.node,
    git: execFileSync("git", ["--version"], { encoding: "utf8" }).replace("git version", "").trim(),
    harness: JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version,
  };
}

import { build } from "esbuild";
import { existsSync } from "node:fs";
import { cp, mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { writeLaunchers } from "../../scripts/launchers.js";

declare module "vitest" {
  export interface ProvidedContext {
    packageRoot: string;
  }
}

// CommonJS dependencies load Node's own modules with `require`, which an ES module lacks.
const REQUIRE = `import { createRequire as createBundleRequire } from "node:module";
const require = createBundleRequire(import.meta.url);`;

async function buildPackage(source: string, packageRoot: string) {
  const { files } = JSON.parse(await readFile(join(source, "package.json"), "utf8"));
  for (const name of ["package.json", ...files]) {
    if (name === "dist" || !existsSync(join(source, name))) continue;
    await cp(join(source, name), join(packageRoot, name), { recursive: true });
  }
  await build({
    entryPoints: { index: join(source, "actions", "entries.ts") },
    outdir: join(packageRoot, "dist", "lib"),
    bundle: true,
    splitting: true,
    // Hundreds of processes parse this. Names are kept, so that a stack can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    format: "esm",
    platform: "node",
    banner: { js: REQUIRE },
  });
  await writeLaunchers(join(packageRoot, "dist"));
}

/** Lays the current source out as the shipped package, so that tests run it as real processes without waiting for ncc. */
export default async function setup(project: TestProject) {
  const packageRoot = await realpath(await mkdtemp(join(tmpdir(), "harness-package-")));
  const remove = () => rm(packageRoot, { recursive: true, force: true });
  try {
    await buildPackage(project.config.root, packageRoot);
  } catch (error) {
    await remove();
    throw error;
  }
  project.provide("packageRoot", packageRoot);
  return remove;
}

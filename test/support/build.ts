import { build } from "esbuild";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ENTRIES } from "../../actions/entries.js";
import { writeLaunchers } from "../../scripts/launchers.js";

declare module "vitest" {
  export interface ProvidedContext {
    packageRoot: string;
    /** A matrix runs all of its cases, and not only its sample. */
    isExhaustive?: boolean;
  }
}

/** esbuild leaves regular expressions as written, and one wide character doubles the size of the source in memory. */
const inAscii = (code: string) =>
  code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);

async function buildPackage(source: string, packageRoot: string) {
  const { files } = JSON.parse(await readFile(join(source, "package.json"), "utf8"));
  for (const name of ["package.json", ...files]) {
    if (name === "dist" || !existsSync(join(source, name))) continue;
    await cp(join(source, name), join(packageRoot, name), { recursive: true });
  }
  const lib = join(packageRoot, "dist", "lib");
  const { outputFiles } = await build({
    entryPoints: [join(source, "actions", "entries.ts")],
    write: false,
    legalComments: "none",
    bundle: true,
    // Names are kept, so that a stack can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    // V8 can keep the compiled code of a script, which can neither import nor export. Its modules still run on demand.
    format: "cjs",
    platform: "node",
    supported: { "dynamic-import": false },
    banner: { js: '(function (require, module) { "use strict";' },
    footer: { js: "return module.exports; })" },
  });
  await mkdir(lib, { recursive: true });
  await writeFile(join(lib, "bundle.cjs"), inAscii(outputFiles[0].text));
  await cp(new URL("cached-library.js", import.meta.url), join(lib, "cached-library.js"));
  const names = JSON.stringify(Object.fromEntries(Object.keys(ENTRIES).map((name) => [name, null])));
  await writeFile(join(lib, "index.js"), `export * from "./cached-library.js";\nexport const ENTRIES = ${names};\n`);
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

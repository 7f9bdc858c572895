import ncc from "@vercel/ncc";
import { transform } from "esbuild";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { writeLaunchers } from "./launchers.js";
import { noticesFor } from "./notices.js";

const COMPILED = ".build/compiled";
const FRESH = ".build/dist";
const NOTICES = "licenses.txt";
/** sql.js sets `module` to undefined and then tests for it, a test that ncc folds away. So it is shipped as it is. */
const SQLITE = "sql.js/dist/sql-wasm-inline.js";
/** ncc imports an external at the top of its entry, which every job loads. This stands in for it until it is called. */
const SQLITE_LOADER = 'export default async () => (await import("./sqlite.cjs")).default();\n';
/** The MCP client has these compiled in, and its licence file does not mention them. */
const INSIDE_MCP = ["ajv", "ajv-formats", "content-type", "fast-deep-equal", "fast-uri", "json-schema-traverse"];

async function compile() {
  await rm(COMPILED, { recursive: true, force: true });
  const tsc = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
  if (tsc.status !== 0) process.exit(1);
}

/** ncc minifies only its entry file. Names are kept because libraries tell errors and signals apart by them. */
async function minifyChunk(source) {
  const { code } = await transform(source, { minifyWhitespace: true, minifySyntax: true, target: "node20" });
  return code;
}

async function bundle(dist) {
  const externals = { [SQLITE]: "./sqlite.js" };
  const options = { minify: true, cache: false, quiet: true, externals, target: "es2022" };
  const { code, assets, stats } = await ncc(resolve(COMPILED, "entries.js"), options);
  await rm(dist, { recursive: true, force: true });
  for (const [name, { source }] of Object.entries({ ...assets, "index.js": { source: code } })) {
    const file = join(dist, "lib", name);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, name.endsWith(".index.js") ? await minifyChunk(source) : source);
  }
  const sqlite = fileURLToPath(import.meta.resolve(SQLITE));
  await writeFile(join(dist, "lib", "sqlite.cjs"), await readFile(sqlite));
  await writeFile(join(dist, "lib", "sqlite.js"), SQLITE_LOADER);
  // Modules that were joined into one are listed inside it.
  const modules = [...stats.compilation.modules].flatMap((module) => module.modules ?? module);
  const files = modules.flatMap(({ resource }) => resource ?? []);
  const compiledIn = INSIDE_MCP.map((name) => resolve("node_modules", name));
  await writeFile(join(dist, NOTICES), noticesFor([...files, sqlite, ...compiledIn]));
  await writeLaunchers(dist);
}

/** What git would record of each file: its bytes, and whether it is executable. */
async function contentsOf(folder) {
  const contents = new Map();
  if (!existsSync(folder)) return contents;
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const file = join(entry.parentPath, entry.name);
    const { mode } = await stat(file);
    contents.set(relative(folder, file), `${mode & 0o100} ${await readFile(file, "latin1")}`);
  }
  return contents;
}

async function check() {
  const [shipped, fresh] = await Promise.all([contentsOf("dist"), contentsOf(FRESH)]);
  const names = new Set([...shipped.keys(), ...fresh.keys()]);
  const stale = [...names].filter((name) => shipped.get(name) !== fresh.get(name));
  if (stale.length === 0) {
    console.log("dist/ matches the source.");
    return;
  }
  console.error("dist/ does not match the source. Run `npm run bundle` and commit the result. These files differ:");
  for (const name of stale.sort()) console.error(`  dist/${name}`);
  process.exitCode = 1;
}

async function install() {
  await rm("dist", { recursive: true, force: true });
  await rename(FRESH, "dist");
  console.log("Built dist/.");
}

const { values } = parseArgs({ options: { check: { type: "boolean" } } });
// Module ids are hashes of paths relative to the working directory.
process.chdir(fileURLToPath(new URL("..", import.meta.url)));
await compile();
await bundle(FRESH);
await (values.check ? check() : install());

// Starts the bundle in the package that tests run. Hundreds of short processes load the same bundle, and
// would spend more time compiling it than running it, so they hand V8's compiled code on to each other.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
const { appendFileSync, existsSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");

const BUNDLE = fileURLToPath(new URL("bundle.cjs", import.meta.url));
const BUILT_IN = ["assert", "child_process", "crypto", "fs/promises", "http", "https", "stream/promises", "zlib"];
/** A process that lasts a second or two is too short for the optimising compilers to earn their cores. */
const SHORT_LIVED = "--no-opt --liftoff-only --no-flush-bytecode";

/** Node's own modules come compiled for the default flags only, so they are loaded before those change. */
function setFlags() {
  for (const module of BUILT_IN) require(`node:${module}`);
  void globalThis.Response;
  require("node:v8").setFlagsFromString(SHORT_LIVED);
}

/** Each process compiles what it is the first to call. Saving costs time, so the 1st, 2nd, 4th, 8th… do it. */
function save(script, cache) {
  appendFileSync(`${cache}.tally`, ".");
  if (!Number.isInteger(Math.log2(statSync(`${cache}.tally`).size))) return;
  // Others are starting meanwhile, and none may read half of it.
  writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
  renameSync(`${cache}.${process.pid}`, cache);
}

export function start(name, packageRoot) {
  setFlags();
  const { Script } = require("node:vm");
  const cache = `${BUNDLE}.${name}`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(BUNDLE, "latin1"), { filename: BUNDLE, cachedData });
  process.on("exit", () => save(script, cache));
  return script.runInThisContext()(require, {}).start(name, packageRoot);
}

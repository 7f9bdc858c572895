import { JEST_HOOK, MOCHA_HOOK, NODE_TEST_HOOK, VITEST_HOOK } from "./node-hooks.js";
import { readHookLogs, type TestRunner } from "./runner.js";

/** Node loads this at every start. It patches a runner from inside, so the repository's reporters stay as they are. */
const HOOK = String.raw`
const { appendFileSync, realpathSync } = require("fs");
const Module = require("module");
const { basename, dirname, resolve } = require("path");
const { stringify } = JSON;

const root = dirname(__dirname);
const patches = [];
let hasLeft = false;

function patch(target, method, wrap) {
  const own = Object.getOwnPropertyDescriptor(target, method);
  const value = wrap(target[method]);
  Object.defineProperty(target, method, { value, writable: true, configurable: true });
  return () => target[method] === value && (own ? Object.defineProperty(target, method, own) : delete target[method]);
}

function drop(variable, separator, entry) {
  const all = separator + (process.env[variable] || "") + separator;
  const rest = all.split(separator + entry + separator).join(separator).slice(1, -1);
  if (rest) process.env[variable] = rest;
  else delete process.env[variable];
}

/** Tests see their usual environment, and a runner that they start is not recorded. */
function leave() {
  hasLeft = true;
  drop("NODE_OPTIONS", " ", '--require "' + root + '/node_modules/hook.cjs"');
  drop("PYTHONPATH", ":", root + "/python");
  drop("PATH", ":", root + "/bin");
  drop("HARNESS_RESULTS", ":", root);
  for (const undo of patches.splice(0)) undo();
}

function write(file, kind, text) {
  try {
    appendFileSync(root + "/logs/" + file, stringify([kind, text]) + "\n");
  } catch (error) {
    // The run will be reported as unfinished.
  }
}

/** In a package's script such as "mocha && eslint .", a failing test keeps the rest from running. */
function cutShortBy(word) {
  const { npm_lifecycle_script: script = "", npm_lifecycle_event: name } = process.env;
  const commands = script.split("&&").slice(0, -1);
  const isFollowed = commands.some((command) => command.split(/[\s/]+/).includes(word));
  return isFollowed && resolve("package.json") + ': the rest of the script "' + name + '" did not run';
}

function openLog(runner, word = runner) {
  const file = "node." + process.pid + "-" + Math.random();
  let cutShort = cutShortBy(word);
  leave();
  write(file, "start", runner);
  return (kind, ...names) => {
    write(file, kind, names.filter(Boolean).join(" > "));
    if (!cutShort || (kind !== "failed" && kind !== "error")) return;
    write(file, "error", cutShort);
    cutShort = false;
  };
}

function watchPackageManager(program) {
  const [, manager] = /^(npm|pnpm|yarn)(-cli|-[\d.]+)?(\.[cm]?js)?$/.exec(basename(program)) || [];
  if (!manager) return;
  const words = process.argv.slice(2);
  const cutShort = cutShortBy(words.find((word) => !/^(-|run$)/.test(word)));
  if (cutShort) process.on("exit", (code) => code && write("script." + process.pid, "error", cutShort));
  if (manager === "pnpm" && /^(run )?(-r|--recursive)( --\S+)*( run)? test/.test(words.join(" "))) {
    process.argv.splice(2, 0, "--no-bail");
  }
}
${NODE_TEST_HOOK}${JEST_HOOK}${VITEST_HOOK}${MOCHA_HOOK}
if (process.env.NODE_TEST_CONTEXT) leave();
else if (require("worker_threads").isMainThread) {
  let program = process.argv[1] || "";
  try {
    program = realpathSync(program);
  } catch (error) {
    // It has no extension, or is in one of Yarn's archives.
  }
  for (const hook of [watchNodeTest, watchJest, watchVitest, watchMocha, watchPackageManager]) {
    try {
      hook(program);
    } catch (error) {
      // A version that the hook does not fit runs unrecorded.
    }
  }
}
`;

export const nodeRunners: TestRunner = {
  // Coverage tools and transpilers ignore files under `node_modules`.
  files: { "node_modules/hook.cjs": HOOK },
  // The shim puts the hook back after `NODE_OPTIONS=… jest`. Node's permission model would refuse to load it.
  shims: { node: 'if [[ " $* ${NODE_OPTIONS-}" =~ " --"(experimental-)?permission ]]; then leave; else enter; fi' },
  async *read(recorded) {
    let hasRun = false;
    for await (const run of readHookLogs(recorded.logs("node"))) {
      hasRun = true;
      yield run;
    }
    if (hasRun) yield* readHookLogs(recorded.logs("script"));
  },
};

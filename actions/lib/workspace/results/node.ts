import { readHookLogs } from "./hook-log.js";
import { JEST_HOOK } from "./jest.js";
import { MOCHA_HOOK } from "./mocha.js";
import { NODE_TEST_HOOK } from "./node-test.js";
import type { Runner } from "./runner.js";
import { VITEST_HOOK } from "./vitest.js";

/** Node loads this at every start. It joins a runner from inside, so the repository's reporters stay as they are. */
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
  drop("NODE_OPTIONS", " ", '--require "' + root + '/node/hook.cjs"');
  drop("PYTHONPATH", ":", root + "/python");
  drop("PATH", ":", root + "/bin");
  drop("HARNESS_RESULTS", ":", root);
  for (const undo of patches.splice(0)) undo();
}

function openLog(runner, command = runner) {
  const file = root + "/logs/node." + process.pid + "-" + Math.random();
  const { npm_lifecycle_script: script = "", npm_lifecycle_event: scriptName } = process.env;
  const isFollowed = new RegExp("(^|[\\s/])" + command + "(\\s.*)?&&").test(script);
  const cutShort = resolve("package.json") + ': what follows ' + runner + ' in the script "' + scriptName + '" did not run';
  const add = (kind, ...names) => {
    try {
      appendFileSync(file, stringify([kind, names.filter(Boolean).join(" > ")]) + "\n");
    } catch (error) {
      // The run will be reported as unfinished.
    }
  };
  leave();
  add("start", runner);
  if (isFollowed) process.on("exit", (code) => (code || process.exitCode) && add("error", cutShort));
  return add;
}

function goOnWithPnpm(program) {
  const words = process.argv.slice(2).join(" ");
  if (/^pnpm(\.[cm]?js)?$/.test(basename(program)) && /^(run )?(-r|--recursive)( --\S+)*( run)? test/.test(words)) {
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
  for (const hook of [watchNodeTest, watchJest, watchVitest, watchMocha, goOnWithPnpm]) {
    try {
      hook(program);
    } catch (error) {
      // A version that the hook does not fit runs unrecorded.
    }
  }
}
`;

export const node: Runner = {
  files: { "node/hook.cjs": HOOK },
  // The shim puts the hook back after `NODE_OPTIONS=… jest`. Node's permission model would refuse to load it.
  shims: { node: 'if [[ " $* ${NODE_OPTIONS-}" =~ " --"(experimental-)?permission ]]; then leave; else enter; fi' },
  read: (recorded) => readHookLogs(recorded.logs("node")),
};

import { spawn } from "node:child_process";
import { createTools } from "../../../actions/lib/agent/tools/toolbox.js";
import { createRepository, GIT_ENV } from "../../support/repository.js";

function runBash(dir, command, { timeoutMs }) {
  return new Promise((resolve) => {
    const env = { ...process.env, ...GIT_ENV };
    const child = spawn("bash", ["-c", command], { cwd: dir, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      process.kill(-child.pid, "SIGKILL");
    }, timeoutMs);
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("close", (exitCode) => {
      clearTimeout(timer);
      resolve({ exitCode, timedOut, output, durationMs: 0 });
    });
  });
}

/** Tools over a real repository and real bash. */
export function createBench(files = {}, { install = null, ...overrides } = {}) {
  const { dir } = createRepository(files);
  const written = [];
  const notes = [];
  const run = (command, options) => runBash(dir, command, options);
  const context = {
    workbench: { dir, commandDir: "/workspace", sandboxed: true, run, install, leftOut: async () => [] },
    permissions: { allow: [], deny: ["rm"], unlisted: "sandboxed" },
    commandTimeoutMs: 60_000,
    fetchHosts: [],
    signal: new AbortController().signal,
    onNote: (text) => notes.push(text),
    onWrite: (path) => written.push(path),
    ...overrides,
  };
  function call(name, args = {}) {
    const [tool] = createTools([name], context);
    return tool.run(tool.schema.parse(args));
  }
  return { dir, context, call, written, notes };
}

/** What a failed call answers, as `CODE: message`. */
export function refusalOf(promise) {
  return promise.then(
    (output) => `succeeded: ${output}`,
    (error) => `${error.code}: ${error.message}`,
  );
}

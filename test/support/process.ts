import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { GIT_ENV } from "./repository.js";

/**
 * The environment of a machine with no keys, tokens or runner, whatever the developer's own has.
 * Extra certificates go too: loopback needs none, and reading them doubles the time that Node takes to start.
 */
export function cleanEnv(extra = {}) {
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM } = GIT_ENV;
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(GITHUB|GH|ACTIONS|RUNNER|INPUT)_|_API_KEY$|^NODE_EXTRA_CA_CERTS$/.test(name),
  );
  return { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM, ...extra };
}

/** A promise of `{ code, signal, stdout, stderr, output }` that also has the `child`, for sending it signals. */
export function runProcess(program, args, { cwd, env }) {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
      seen.output += text;
    });
  }
  const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...seen }));
  return Object.assign(ended, { child, seen });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

import { chmodSync } from "node:fs";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { openSandbox } from "../../../actions/lib/workspace/sandbox/open.js";
import { tempDir, writeFiles } from "../../support/repository.js";

export const TOKEN = "planted-token-4f9a1c";

/** Opens a sandbox with empty folders. `env` adds to this process's environment. */
export async function open({ env = {}, hidden = [], install = false, ...settings } = {}) {
  const config = configSchema.parse({ sandbox: settings });
  const sandbox = await openSandbox({ config, env: { ...process.env, ...env }, hidden, install });
  const spec = { workDir: tempDir(), homeDir: tempDir() };
  const run = (command, { timeoutMs = 60_000, signal, ...changes } = {}) =>
    sandbox.run({ ...spec, ...changes }, command, { timeoutMs, signal });
  const output = async (command, changes) => (await run(command, changes)).output;
  return { sandbox, ...spec, run, output };
}

/** The control for a probe: the same command with no sandbox at all. */
export function bare(command, env = {}) {
  const options = { env: { ...process.env, ...env }, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] };
  return execFileSync("bash", ["-c", command], options);
}

export function writePrograms(dir, scripts) {
  for (const [path, script] of Object.entries(scripts)) {
    writeFiles(dir, { [path]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(dir, path), 0o755);
  }
}

/** A `sleep` that can be told from every other process. */
export function sleeper() {
  const command = `sleep 30.${String(process.hrtime.bigint())}`;
  return { command, isAlive: () => bare("ps -A -o args=").split("\n").includes(command) };
}

/** A loopback service that answers, once the request has ended, with its size. */
export async function listener() {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let size = 0;
    socket.on("data", (chunk) => (size += chunk.length));
    socket.on("end", () => socket.end(`received ${size}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

export function send(port, size = 5) {
  const client = `require("net").connect(${port}, "127.0.0.1").end(Buffer.alloc(${size}))
    .on("error", (error) => console.log(error.code)).pipe(process.stdout)`;
  return `node -e '${client}'`;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { open, readFile, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { join, resolve } from "node:path";
import type { Config } from "../../config/schema.js";
import type { CommandResult } from "../sandbox/sandbox.js";
import { Output } from "../sandbox/supervise.js";

const MARK = "HARNESS_PREPARED";

/**
 * Waits until its input closes, which happens however Harness ends. It then runs `prepare.cleanup` and kills whatever
 * the command left running. A daemon leaves the command's process group, so it is found by MARK in its environment.
 */
const CLEANUP_SCRIPT = `
root=$1 cleanup=$2
read -r group; read -r
${MARK}=$root bash -ec "$cleanup" & cleaning=$!
for _ in {1..600}; do kill -0 $cleaning || break; sleep 0.1; done
kill -KILL $cleaning; wait $cleaning; status=$?
signal() {
  local target found=1
  for target in \${group:+-$group} $(grep -lzxF "${MARK}=$root" /proc/[0-9]*/environ | cut -d/ -f3); do
    kill "-$1" -- "$target" && found=0
  done
  return $found
}
signal TERM
for _ in {1..50}; do signal 0 || break; sleep 0.1; done
signal KILL
chmod -R u+rwX "$root"; rm -rf -- "$root"
exit $status`;

interface PrepareOptions {
  /** A folder that holds `workDir`, and that `stop` removes. */
  root: string;
  workDir: string;
  env: NodeJS.ProcessEnv;
}

/** One run of `prepare.command`, outside the sandbox, and whatever it leaves running. */
export class PrepareCommand {
  private readonly cleaner;
  private readonly ended: Promise<unknown>;
  private readonly pathFile: string;
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    private readonly options: PrepareOptions,
    private readonly settings: Config["prepare"],
  ) {
    this.pathFile = join(options.root, "path");
    this.env = { ...options.env, HARNESS_PATH: this.pathFile };
    this.cleaner = spawn("bash", ["-c", CLEANUP_SCRIPT, "bash", options.root, settings.cleanup], {
      cwd: options.workDir,
      env: this.env,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.ended = once(this.cleaner, "exit");
    this.cleaner.unref();
    (this.cleaner.stdin as Socket).unref().on("error", () => this.cleaner.stdin.destroy());
  }

  /** After a timeout or an abort the command goes on until `stop`. */
  async run(signal: AbortSignal): Promise<CommandResult> {
    const { root, workDir } = this.options;
    const started = performance.now();
    await writeFile(this.pathFile, "");
    // Not a pipe, which a service would hold open.
    const logFile = join(root, "output");
    const log = await open(logFile, "a");
    const child = spawn("bash", ["-ec", this.settings.command], {
      cwd: workDir,
      env: { ...this.env, [MARK]: root },
      detached: true,
      stdio: ["ignore", log.fd, log.fd],
    });
    this.cleaner.stdin.write(`${child.pid ?? ""}\n`);

    const limit = AbortSignal.timeout(this.settings.timeout_ms);
    try {
      await once(child, "exit", { signal: AbortSignal.any([signal, limit]) });
    } catch (error) {
      signal.throwIfAborted();
      if (!limit.aborted) throw error;
    } finally {
      await log.close();
    }
    const { exitCode } = child;
    const timedOut = exitCode === null && limit.aborted;
    const output = new Output();
    for await (const text of createReadStream(logFile, "utf8")) output.add(text as string);
    return { exitCode, timedOut, output: output.text(), durationMs: performance.now() - started };
  }

  /** The folders that the command added to PATH. As with GITHUB_PATH, the last one written comes first. */
  async programFolders(): Promise<string[]> {
    const lines = (await readFile(this.pathFile, "utf8")).split(/\r?\n/).filter(Boolean);
    return lines.map((line) => resolve(this.options.workDir, line)).reverse();
  }

  /** False when `prepare.cleanup` failed. */
  async stop(): Promise<boolean> {
    this.cleaner.ref();
    this.cleaner.stdin.end();
    await this.ended;
    return this.cleaner.exitCode === 0;
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv } from "../process.js";

const SIGTERM_AFTER_MS = 7500;
const KILL_AFTER_MS = 10_000;
const ASSIGNMENT = /^([^=\n]+?)(?:<<(.+)\n([^]*?)\n\2|=(.*))$/gm;

function assignments(content) {
  return Object.fromEntries([...content.matchAll(ASSIGNMENT)].map(([, name, , block, line]) => [name, block ?? line]));
}

/** One job's runner: a disk of its own, and one process at a time. */
export class Machine {
  frozen = false;
  #child = null;
  #interruptOnThaw = false;

  constructor({ dir, nodeArgs }, event, onOutput) {
    this.disk = mkdtempSync(join(dir, "job-"));
    this.nodeArgs = nodeArgs;
    this.onOutput = onOutput;
    const folders = { HOME: "home", TMPDIR: "tmp", RUNNER_TEMP: "temp", GITHUB_WORKSPACE: "workspace" };
    this.env = { GITHUB_EVENT_PATH: join(this.disk, "temp/event.json") };
    for (const [name, folder] of Object.entries(folders)) mkdirSync((this.env[name] = join(this.disk, folder)));
    writeFileSync(this.env.GITHUB_EVENT_PATH, JSON.stringify(event));
  }

  async run(main, variables) {
    const folder = mkdtempSync(join(this.env.RUNNER_TEMP, "step-"));
    const env = cleanEnv({ ...variables, ...this.env });
    for (const name of ["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_STEP_SUMMARY"]) {
      writeFileSync((env[name] = join(folder, name)), "");
    }
    const options = { cwd: env.GITHUB_WORKSPACE, env, detached: true, stdio: ["ignore", "pipe", "pipe"] };
    const child = (this.#child = spawn(process.execPath, [...this.nodeArgs, main], options));
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", this.onOutput);
    child.on("exit", () => this.kill());
    const [code] = await once(child, "close");
    this.#child = null;
    const read = (name) => readFileSync(env[name], "utf8");
    const [outputs, exported] = [assignments(read("GITHUB_OUTPUT")), assignments(read("GITHUB_ENV"))];
    return { code, outputs, exported, summary: read("GITHUB_STEP_SUMMARY") };
  }

  #signalAll(signal) {
    try {
      if (this.#child) process.kill(-this.#child.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }

  kill() {
    this.frozen = false;
    this.#signalAll("SIGKILL");
  }

  freeze() {
    this.frozen = true;
    this.#signalAll("SIGSTOP");
  }

  thaw() {
    this.frozen = false;
    this.#signalAll("SIGCONT");
    if (this.#interruptOnThaw) this.interrupt();
  }

  /** As the runner cancels a step: only the entry process is signalled. */
  interrupt() {
    this.#interruptOnThaw = this.frozen;
    const child = this.#child;
    if (this.frozen || !child) return;
    child.kill("SIGINT");
    setTimeout(() => child.kill("SIGTERM"), SIGTERM_AFTER_MS).unref();
    setTimeout(() => child.kill("SIGKILL"), KILL_AFTER_MS).unref();
  }

  wipe() {
    rmSync(this.disk, { recursive: true, force: true, maxRetries: 3 });
  }
}

// Commands are watched, because the kernel's own limits do not fit: a cgroup needs privileges, the JVM and sanitizers
// fail under a limit on address space, and the limit on processes does not bind root.
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { someOf } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import { deleteExcess, diskFull, diskOf, isExcessive, isFull, MB, ranOutOfSpace, type Disk } from "../disk.js";
import type { CommandOptions, CommandResult, Sandbox, SandboxSpec } from "./sandbox.js";
import { machineMemory, usageOf } from "./usage.js";

/** A command that ends sooner is never looked at. */
const POLL_MS = 250;
/** Watching takes at most this share of a processor, however many processes the machine has. */
const MOST_LOAD = 0.02;
const LONGEST_POLL_MS = 2000;
/** How long a command bears a full disk, since the one that filled it may be about to be stopped. */
const PATIENCE_MS = 1000;
/** Files are stamped by a coarser clock. */
const CLOCK_TICK_MS = 10;

type Limits = Pick<Config["sandbox"], "max_memory_mb" | "max_processes">;

/** By default nearly all the memory. When the machine has almost none left, a command that holds much of it must go. */
export function memoryLimit(configuredMb: number | undefined, { total, available }: ReturnType<typeof machineMemory>) {
  if (configuredMb !== undefined) return configuredMb * MB;
  return available < total / 50 ? total / 4 : total * 0.9;
}

/** What the command holds too much of, if anything. */
async function excessOf(leader: number, { max_memory_mb, max_processes }: Limits): Promise<string | null> {
  const usage = usageOf(leader);
  if (usage.processes > max_processes)
    return `it had over ${max_processes} processes and threads (sandbox.max_processes)`;
  const limit = memoryLimit(max_memory_mb, machineMemory());
  if (usage.roughBytes <= limit || (await usage.exactBytes()) <= limit) return null;
  return `it held over ${Math.round(limit / MB)} MB of memory, counting files in /tmp (sandbox.max_memory_mb)`;
}

/** Watches one command, and kills it when it passes a limit. */
class Watch {
  excess: string | null = null;
  stoppedForDisk = false;
  private readonly startedAt = Date.now() - CLOCK_TICK_MS;
  private readonly before: Disk;
  private fullSince = Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly spec: SandboxSpec,
    private readonly limits: Limits,
  ) {
    this.before = diskOf(spec.workDir);
  }

  start(leader: number, kill: () => void, delayMs = POLL_MS): void {
    this.stop();
    const look = async () => {
      const started = performance.now();
      const excess = await excessOf(leader, this.limits);
      // The command has ended meanwhile, and a shared sandbox may be running the next one.
      if (this.timer !== timer) return;
      this.excess = excess;
      this.stoppedForDisk = this.mustStopForDisk();
      if (excess !== null || this.stoppedForDisk) return kill();
      const pauseMs = (performance.now() - started) / MOST_LOAD;
      this.start(leader, kill, Math.min(LONGEST_POLL_MS, Math.max(POLL_MS, pauseMs)));
    };
    const timer = setTimeout(() => void look(), delayMs);
    this.timer = timer;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** Deletes what the command wrote, if that is what filled the disk. Returns the paths. */
  async clear(disk: Disk): Promise<string[]> {
    const { workDir, homeDir } = this.spec;
    const deleted = await deleteExcess(disk, [workDir, homeDir], this.startedAt);
    return deleted.map((path) =>
      path.startsWith(`${workDir}/`) ? relative(workDir, path) : `~/${relative(homeDir, path)}`,
    );
  }

  private mustStopForDisk(): boolean {
    const disk = diskOf(this.spec.workDir);
    this.fullSince = isFull(disk) ? Math.min(this.fullSince, Date.now()) : Infinity;
    const { free } = this.before;
    const taken = { bytes: free.bytes - disk.free.bytes, files: free.files - disk.free.files };
    return Date.now() - this.fullSince >= (isExcessive(disk, taken) ? 0 : PATIENCE_MS);
  }
}

async function requireSpace(folder: string, signal?: AbortSignal): Promise<void> {
  if (!isFull(diskOf(folder))) return;
  await sleep(PATIENCE_MS);
  signal?.throwIfAborted();
  const disk = diskOf(folder);
  if (isFull(disk)) throw diskFull(disk);
}

/** Why the disk spoiled an agent's command, or null. Throws when only a person can make room. */
async function diskFault(watch: Watch, { workDir }: SandboxSpec, result: CommandResult, options: CommandOptions) {
  const disk = diskOf(workDir);
  if (!options.byAgent) {
    const hasFailed = result.exitCode !== 0 && (isFull(disk) || ranOutOfSpace(disk, result.output));
    if (watch.stoppedForDisk || hasFailed) throw diskFull(disk);
  }
  const deleted = options.byAgent && isFull(disk) ? await watch.clear(disk) : [];
  await requireSpace(workDir, options.signal);
  if (deleted.length > 0) return `it filled the disk. What it wrote to ${someOf(deleted)} was deleted`;
  return watch.stoppedForDisk ? "the disk was full for a while. It has room again" : null;
}

/** Stops a command that would take all the memory, processes or disk. The last line of its output says why. */
export function withLimits(sandbox: Sandbox, limits: Limits): Sandbox {
  // A fork bomb outruns any watch. Only in a sandbox does this limit leave out the user's other processes.
  const backstop = sandbox.confined ? `ulimit -u ${2 * limits.max_processes} 2>/dev/null; ` : "";
  return {
    ...sandbox,
    async run(spec, command, options) {
      const watch = new Watch(spec, limits);
      const result = await sandbox
        .run(spec, backstop + command, { ...options, onStart: (leader, kill) => watch.start(leader, kill) })
        .finally(() => watch.stop());
      const why = (await diskFault(watch, spec, result, options)) ?? watch.excess;
      if (why === null) return result;
      return { ...result, exitCode: null, output: `${result.output}\n[Harness stopped this command: ${why}.]\n` };
    },
  };
}

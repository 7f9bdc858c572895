import { describe, expect, test } from "vitest";
import { memoryLimit } from "../../../actions/lib/workspace/sandbox/limits.js";
import { lacks } from "../../support/programs.js";
import { open, sleeper } from "./fixtures.js";

const MODES = lacks("limits in bubblewrap", "bwrap") ? ["none"] : ["bubblewrap", "none"];
const LIMITS = { max_memory_mb: 100, max_processes: 40 };

/** Every hog here takes a fixed amount, so a limit that fails harms nothing. */
const holding = (megabytes) => `node -e 'held = Buffer.alloc(${megabytes} << 20, 1); setTimeout(() => {}, 30000)'`;
const stopped = (why) => ({ exitCode: null, timedOut: false, output: expect.stringContaining(why) });

describe.each(MODES)("limits with sandbox.mode %s", (mode) => {
  test("stop processes that together hold too much memory, and keep their output", async () => {
    const { run } = await open({ mode, ...LIMITS });
    const result = await run(`echo begun; ${holding(60)} & setsid ${holding(60)} & wait`);
    expect(result).toMatchObject(stopped("begun\n\n[Harness stopped this command: it held over 100 MB of memory"));
  });

  test("stop too many processes", async () => {
    const { run } = await open({ mode, ...LIMITS });
    const { command, isAlive } = sleeper();
    expect(await run(`for _ in {1..60}; do (${command} &); done; ${command}`)).toMatchObject(stopped("over 40 proc"));
    await expect.poll(isAlive).toBe(false);
  });

  test("count neither address space nor a page twice", async () => {
    const { run } = await open({ mode, ...LIMITS });
    const reserves = "node -e 'held = new ArrayBuffer(2 ** 30); setTimeout(() => {}, 600)'";
    const forks = "text=$(head -c 10M /dev/zero | tr '\\0' x); for _ in {1..10}; do (sleep 0.6; :) & done";
    expect(await run(`${forks}; ${reserves}; wait`)).toMatchObject({ exitCode: 0, output: "" });
  });

  test("make a command the kernel's first choice when memory runs out", async () => {
    const { output } = await open({ mode });
    expect(await output("cat /proc/self/oom_score_adj")).toBe("1000\n");
  });
});

test.skipIf(!MODES.includes("bubblewrap"))("files in a shared sandbox's /tmp count, and go when it stops", async () => {
  const { run } = await open(LIMITS);
  const lifetime = new AbortController();
  const shared = { sharedUntil: lifetime.signal };
  expect(await run("head -c 120M /dev/zero > /tmp/big; sleep 30", shared)).toMatchObject(stopped("100 MB of memory"));
  expect(await run("ls /tmp/big", shared)).toMatchObject({ exitCode: 2 });
  lifetime.abort();
});

test("by default a command may hold nearly all the memory, until the machine has none left", () => {
  expect(memoryLimit(undefined, { total: 1000, available: 100 })).toBe(900);
  expect(memoryLimit(undefined, { total: 1000, available: 10 })).toBe(250);
});

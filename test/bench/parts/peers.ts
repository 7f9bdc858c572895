/**
 * Harness beside three coding agents, on one instant scripted model that asks for 40 shell commands, one a turn. Harness
 * runs its whole pipeline with the sandbox on; the peers have none. All take turns, and each keeps its home folder, which
 * an uncounted first run warms. A figure is the median of the runs.
 *
 * - Start: from the spawn to the model's first request. For Harness that is the analyst's.
 * - A turn: from the first request of the conversation with the commands to its last, over 40. This includes the model
 *   server's own time, the shell's, and whatever is loaded or started at the first command.
 *   It must beat every peer; the aim is half of the best. Its profile splits it by the kernel's count of processor time.
 * - Memory: the peak of the whole process tree over a whole run, in runs of its own (peers/memory.ts).
 * - Size: the files that the install made, without Node or Python.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../support/repository.js";
import { floor, harness, miniSweAgent, opencode, pi } from "../peers/contenders.js";
import { sizeOf } from "../peers/install.js";
import { trial, TURNS } from "../peers/trial.js";
import { median } from "../timing.js";

const TIMED_RUNS = Number(process.env.BENCH_RUNS || 21);
const MEMORY_RUNS = Math.min(TIMED_RUNS, 3);
const [KB, MB] = [1e3, 1e6];

async function race(contenders) {
  const entrants = contenders.map((contender) => ({ ...contender, home: tempDir(), timed: [], sampled: [] }));
  for (const one of entrants) await trial(one, one.home);
  for (let run = 0; run < TIMED_RUNS; run++) {
    for (const one of entrants) one.timed.push(await trial(one, one.home));
  }
  for (let run = 0; run < MEMORY_RUNS; run++) {
    for (const one of entrants) one.sampled.push(await trial(one, one.home, { memory: true }));
  }
  return entrants;
}

const timing = (field) => (one) => median(one.timed.map((run) => run[field]));
const waitingOf = (one) => median(one.timed.map(({ turnMs, busyMs }) => turnMs - busyMs));
const memoryOf = (one) => median(one.sampled.map((run) => run.peakBytes)) / MB;
const atMost = (figure, limit) => ({ ...figure, target: `at most ${limit}`, holds: figure.value <= limit });

export default async function peers({ packageRoot }) {
  const [own, bare, ...others] = await race([harness(packageRoot), floor(), pi(), opencode(), miniSweAgent()]);

  const figure = (name, unit, valueOf) => (one) => ({ name: `${name}: ${one.name}`, value: valueOf(one), unit });
  function compared(name, unit, valueOf, share) {
    const [best] = others.toSorted((a, b) => valueOf(a) - valueOf(b));
    const ratio = { name: `${name}: Harness over the best peer`, value: valueOf(own) / valueOf(best), unit: "x" };
    return [...[...others, own].map(figure(name, unit, valueOf)), atMost({ ...ratio, note: best.name }, share)];
  }
  function limited(name, unit, valueOf, limit) {
    const of = figure(name, unit, valueOf);
    return [...others.map(of), atMost(of(own), limit)];
  }
  const floorOf = (field) => median(bare.timed.map(({ output }) => JSON.parse(output)[field])) / TURNS;
  const { dependencies = {} } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));

  return [
    ...[...others, own].map(figure("version", "", (one) => one.version)),
    ...compared("start to first model request", "ms", timing("startMs"), 0.5),
    { ...figure("start to first executor request", "ms", timing("executorStartMs"))(own), note: "after the plan" },
    ...compared("overhead of a turn", "ms", timing("turnMs"), 1.25),
    { ...figure("of a turn, its own code", "ms", timing("busyMs"))(own), note: "the main thread's processor time" },
    { ...figure("of a turn, waiting", "ms", waitingOf)(own), note: "for the sandbox, the shell and the server" },
    { name: "floor of a turn: a bare loopback request", value: floorOf("requestMs"), unit: "ms", note: "node:http" },
    {
      name: "floor of a turn: a bare shell",
      value: floorOf("shellMs"),
      unit: "ms",
      note: "forked by a resident shell, no sandbox",
    },
    ...[...others, own].map(figure("first executor request", "KB", (one) => timing("requestBytes")(one) / KB)),
    ...compared("peak memory", "MB", memoryOf, 0.7),
    ...limited("installed size", "MB", (one) => sizeOf(one.dir) / MB, 12),
    atMost({ name: "dependencies to install: Harness", value: Object.keys(dependencies).length, unit: "" }, 0),
  ];
}

/** Whole runs on public repositories, beside the same commands in a plain checkout. See "Time" in docs/performance.md. */
import { setTimeout as sleep } from "node:timers/promises";
import { plainTimes } from "../real/plain.js";
import { COMPILED, REPOSITORIES } from "../real/repositories.js";
import { cloneOf, scriptedProject } from "../real/scripted-run.js";

const REPLY_MS = Number(process.env.BENCH_REPLY_MS || 10_000);
/** Lets the last run's folders be deleted before the next is timed. */
const SETTLE_MS = 3000;

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const atMost = (value, most) => ({ value, target: `at most ${most}`, holds: value <= most });

async function measure(repository) {
  const { name, file, ecosystem } = repository;
  const source = cloneOf(repository);
  const project = await scriptedProject(source, file, 0);
  const instant = await project.run();
  await sleep(SETTLE_MS);
  const followUp = await project.followUp();
  await sleep(SETTLE_MS);
  const { setup, first, warm } = await plainTimes(source, file, instant.run.plan);
  const slow = await (await scriptedProject(source, file, REPLY_MS)).run();
  await sleep(SETTLE_MS);

  const runMs = instant.ms - instant.run.proof.duration_ms;
  const chain = Math.max(REPLY_MS, setup + first) + (slow.requests - 1) * REPLY_MS + warm;
  const [accepted, checked] = [/is accepted/, /check passes|checks pass|criteria pass/].map(
    (pattern) => instant.lines.find(({ text }) => pattern.test(text)).at,
  );
  const checkMs = checked - accepted - instant.run.proof.duration_ms;
  const firstCall = followUp.calls.find(({ role }) => role === "executor").at;
  const figures = {
    "instant model": {
      ...atMost((runMs - 3000) / (setup + first + warm), 1.25),
      note:
        `${seconds(runMs)}, against setup ${seconds(setup)}, first CI ${seconds(first)}, warm CI ${seconds(warm)}; ` +
        `${((runMs - 3000) / (setup + 2 * warm)).toFixed(2)} with the first build left out`,
    },
    "slow model": { ...atMost(slow.ms / chain, 1.15), note: `${seconds(slow.ms)}, against ${seconds(chain)}` },
    "a later check": {
      ...(COMPILED.includes(ecosystem) ? atMost(checkMs / warm, 1.5) : { value: checkMs / warm }),
      note: seconds(checkMs),
    },
    "a follow-up's first call": { ...atMost(firstCall / 1000, 3), unit: "s" },
    "result to exit": { ...atMost(Math.max(instant.exitMs, slow.exitMs) / 1000, 2), unit: "s" },
  };
  return Object.entries(figures).map(([what, figure]) => ({ unit: "×", ...figure, name: `${name}: ${what}` }));
}

export default async function real() {
  const chosen = new RegExp(process.env.BENCH_ONLY ?? "");
  const figures = [];
  for (const repository of REPOSITORIES.filter(({ name }) => chosen.test(name)))
    figures.push(...(await measure(repository)));
  return figures;
}

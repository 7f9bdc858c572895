import pLimit from "p-limit";
import { Failure } from "../lib/base/failure.js";
import { counted } from "../lib/report/wording.js";
import { EXIT, type Basics } from "../lib/runtime/terminal/terminal.js";
import type { Flaw } from "../lib/stages/eval/judge.js";
import type { EvalTask } from "../lib/stages/eval/task.js";
import { Stand, type Venue } from "../lib/stages/eval/trial.js";
import type { EvalOptions } from "./eval.js";
import { printJson, printText } from "./print.js";
import { aligned } from "./status-layout.js";

const SOUND = "fails before the reference fix, and passes after";
const INTERRUPTED = { problem: "Interrupted.", output: "" };

async function flawOf(venue: Venue, task: EvalTask, signal: AbortSignal): Promise<Flaw | null> {
  if (task.fix === null) return { problem: "It has no reference fix. Add one.", output: "" };
  try {
    const flaw = await Stand.with(venue, task, (stand) => stand.flaw());
    return signal.aborted ? INTERRUPTED : flaw;
  } catch (error) {
    if (signal.aborted) return INTERRUPTED;
    if (!(error instanceof Failure)) throw error;
    const [problem = "", ...output] = error.message.split("\n");
    return { problem, output: output.join("\n") };
  }
}

export async function verify({ shared }: Basics, venue: Venue, chosen: EvalTask[], options: EvalOptions) {
  const { log, secrets, signal } = shared;
  if (chosen.some(({ hidden }) => hidden === null)) {
    throw new Failure("config", "--verify runs the tests, so a SWE-bench file needs --test-command.");
  }
  const tasks = await pLimit(options.jobs).map(chosen, async (task, index) => {
    if (signal.aborted) return { task: task.id, verified: false, problem: INTERRUPTED.problem };
    log.info(`[${index + 1}/${chosen.length}] ${task.id}`);
    const flaw = await flawOf(venue, task, signal);
    if (flaw?.output) log.detail(`${task.id}: ${flaw.problem}`, flaw.output);
    return { task: task.id, verified: flaw === null, problem: flaw?.problem ?? null };
  });

  log.close();
  const verified = tasks.filter((task) => task.verified).length;
  const rows = tasks.map(({ task, problem }) => [task, problem ?? SOUND]);
  if (options.json) printJson({ tasks }, secrets);
  else printText(`${aligned(rows, Infinity)}\n\n${verified} of ${counted(tasks.length, "task")} verified.`, secrets);
  return verified === tasks.length ? EXIT.succeeded : EXIT.unfinished;
}

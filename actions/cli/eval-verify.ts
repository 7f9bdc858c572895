import pLimit from "p-limit";
import type { Flaw, Replay } from "../lib/admin/eval/judge.js";
import { share } from "../lib/admin/eval/score.js";
import type { EvalTask } from "../lib/admin/eval/task.js";
import { PreparedTask, type EvalContext } from "../lib/admin/eval/trial.js";
import { Failure } from "../lib/base/failure.js";
import { counted } from "../lib/report/wording.js";
import type { CliProcess } from "../lib/runtime/terminal/terminal.js";
import { aligned, paragraphs } from "./layout.js";

const VERIFIED = "fails before the reference fix, and passes after";

interface Verification {
  task: string;
  verified: boolean;
  problem: string | null;
  /** Each is null when it could not be scored. */
  fix_resolves: boolean | null;
  empty_resolves: boolean | null;
}

async function replay(context: EvalContext, task: EvalTask, signal: AbortSignal): Promise<Partial<Replay>> {
  const unscored = (problem: string, output = ""): { flaw: Flaw } => ({ flaw: { problem, output } });
  if (task.fix === null) return unscored("It has no reference fix. Add one.");
  try {
    signal.throwIfAborted();
    const result = await PreparedTask.with(context, task, async ({ judge }) => {
      const replayed = await judge!.replay(task.fix);
      return { ...replayed, flaw: replayed.flaw ?? (await judge!.ciFlaw()) };
    });
    signal.throwIfAborted();
    return result;
  } catch (error) {
    if (signal.aborted) return unscored("Interrupted.");
    if (!(error instanceof Failure)) throw error;
    const [problem = "", ...output] = error.message.split("\n");
    return unscored(problem, output.join("\n"));
  }
}

/** Scores each task's reference fix and an empty change, and runs its CI. It calls no model. */
export async function verifyTasks(
  { log, signal }: CliProcess,
  context: EvalContext,
  tasks: EvalTask[],
  jobs: number,
): Promise<Verification[]> {
  if (tasks.some(({ hidden }) => hidden === null)) {
    throw new Failure("config", "--verify runs the tests, so a SWE-bench file needs --test-command.");
  }
  return pLimit(jobs).map(tasks, async (task, index) => {
    if (!signal.aborted) log.info(`[${index + 1}/${tasks.length}] Verifying ${task.id}`);
    const { flaw, fixPasses = null, emptyPasses = null } = await replay(context, task, signal);
    if (flaw?.output) log.detail(`${task.id}: ${flaw.problem}`, flaw.output);
    const problem = flaw?.problem ?? null;
    return { task: task.id, verified: !flaw, problem, fix_resolves: fixPasses, empty_resolves: emptyPasses };
  });
}

export function verificationText(tasks: Verification[]): string {
  const count = (key: keyof Verification) => tasks.filter((task) => task[key] === true).length;
  const rows = tasks.map(({ task, problem }) => [task, problem ?? VERIFIED]);
  const scored = tasks.filter(({ fix_resolves }) => fix_resolves !== null).length;
  const [fix, empty] = [share(count("fix_resolves"), scored), share(count("empty_resolves"), scored)];
  return paragraphs([
    aligned(rows, Infinity),
    scored > 0 && `The reference fix resolves ${fix}, and an empty change ${empty}.`,
    `${count("verified")} of ${counted(tasks.length, "task")} verified.`,
  ]);
}

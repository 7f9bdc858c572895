import { fixRound } from "./fix.js";
import type { Job } from "./job.js";
import { runTasks } from "./schedule.js";
import { verify } from "./verify.js";

/** The execute stage: the plan's tasks, or the fix that is due, until the work is ready for a review. */
export async function execute(job: Job): Promise<void> {
  while (job.run.phase === "executing" || job.run.phase === "fixing") {
    const { phase, fix } = job.run;
    if (phase === "fixing" && fix) {
      await fixRound(job, fix);
    } else {
      await runTasks(job);
      await verify(job);
    }
  }
}

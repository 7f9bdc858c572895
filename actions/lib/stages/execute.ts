import { verify } from "./evidence/verify.js";
import type { Job } from "./job/job.js";
import { fixRound } from "./rounds/fix.js";
import { runTasks } from "./rounds/schedule.js";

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

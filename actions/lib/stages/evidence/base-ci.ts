import { commandsOf } from "../../run/criteria.js";
import { Failure } from "../../run/failure.js";
import type { Plan } from "../../run/protocol.js";
import type { Job } from "../job/job.js";
import { describeFailures, measureCi } from "./checks.js";

/** How CI fails on the base, or null when it passes there or there is none. */
export async function baseCiFailure(job: Job, command: string | null): Promise<string | null> {
  const base = job.run.base_commit;
  return command ? describeFailures([await measureCi(job, base, command, base)]) : null;
}

/** The planner says that an issue is about the failing CI by making the CI command a criterion. */
export function mendsCi({ tasks }: Plan, command: string): boolean {
  return commandsOf(tasks.flatMap((task) => task.acceptance_criteria)).some((own) => own.trim() === command.trim());
}

export function redBase({ run }: Job, failure: string): Failure {
  return new Failure(
    "base_red",
    `CI already fails on ${run.base_branch}, and this issue is not about that, so no change could be shown to pass. ` +
      `Mend CI, or give Harness an issue about it. If the command is wrong, or fails only in the sandbox, set setup.command or ci.command ("" for none).\n\n${failure}`,
  );
}

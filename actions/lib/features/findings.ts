// A reviewer's finding may come with a command. Harness runs it, and one that fails on the work becomes a criterion.
import { clip } from "../base/text.js";
import type { Checks } from "../evidence/checks.js";
import { cannotFail, commandJudge, LONGEST_COMMAND, whyBroken } from "../evidence/faulty-commands.js";
import type { Finding, Review } from "../run/protocol.js";
import { findingId, isBlocking } from "../run/review.js";
import type { CheckResult, Run } from "../run/schema.js";
import { commandsOf, criteriaOf, liveTasks } from "../run/tasks.js";

const MOST_COMMANDS = 10;
const LONGEST_DESCRIPTION = 400;

/** Only these are run, since a minor finding must not block the work. */
function commandOf(finding: Finding): string | null {
  const command = finding.command?.trim();
  return command && isBlocking(finding) && command.length <= LONGEST_COMMAND ? command : null;
}

function doubtAbout(result: CheckResult): string | null {
  if (result.passed) return "passes on the work, so it does not show the fault";
  if (result.timed_out) return "timed out";
  if (cannotFail(result.command) || result.command === "false") return "fails whatever the code does";
  return whyBroken(result) && `fails because ${whyBroken(result)}`;
}

/** The commands of one review's findings. */
export class FindingCommands {
  private readonly judge = commandJudge(
    (result) => doubtAbout(result) && `Harness ran this, and it ${doubtAbout(result)}`,
    "Submit again: with a command that fails because of the fault, or without the finding if it was mistaken.",
  );

  constructor(
    private readonly checks: Checks,
    private readonly commit: string,
    /** False when the config keeps the reviewer from running code. */
    private readonly mayRun: boolean,
  ) {}

  private run({ feedback }: Review): Promise<CheckResult[]> {
    const commands = [...new Set(feedback.flatMap((finding) => commandOf(finding) ?? []))];
    return this.checks.runCommands(this.commit, commands.slice(0, this.mayRun ? MOST_COMMANDS : 0));
  }

  /** Why the review goes back to its author, or null to take it. */
  async objection(review: Review): Promise<string | null> {
    return this.judge(await this.run(review));
  }

  /** The review with only the commands that show their fault, and the change that makes criteria of those. */
  async confirm(review: Review): Promise<{ feedback: Finding[]; record: (run: Run) => void }> {
    const failing = (await this.run(review)).filter((result) => !doubtAbout(result));
    const resultOf = (finding: Finding) => failing.find(({ command }) => command === commandOf(finding));
    const feedback = review.feedback.map((finding) => ({ ...finding, command: resultOf(finding)?.command }));
    const record = (run: Run) => {
      for (const [index, finding] of review.feedback.entries()) {
        const after = resultOf(finding);
        if (!after || commandsOf(criteriaOf(run)).includes(after.command)) continue;
        liveTasks(run)
          .at(-1)
          ?.acceptance_criteria.push({
            id: `${findingId(index)}.${run.review_history.length}`,
            description: clip(`This fault is mended: ${finding.issue}`, LONGEST_DESCRIPTION),
            ...{ spec: null, command: after.command, by: "reviewer" },
            ...{ before: null, without_change: null, after },
          });
      }
    };
    return { feedback, record };
  }
}

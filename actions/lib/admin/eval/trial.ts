import { Failure, type FailureCode } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { RunRequest } from "../../features/queue/requests.js";
import { GitError } from "../../git/git.js";
import { localRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import { currentSettings, type Settings } from "../../runtime/settings.js";
import { remove } from "../../workspace/folders.js";
import { Judge } from "./judge.js";
import { isResult, type Arm, type EvalTrial } from "./score.js";
import { anonymousCommit, copyBase, newRepository, patchBetween, type EvalTask } from "./task.js";

export type ArmRunner = (host: Host, request: RunRequest, settings: Settings) => Promise<Run>;

/** A trial that gave no result, but may still have cost money. */
export interface NoResult {
  reason: string;
  cost_usd: number;
}

/** Where trials run. */
export interface EvalContext {
  config: Config;
  /** Makes an empty folder, which the caller removes. */
  scratchDir(): Promise<string>;
  hostIn(repository: string, config: Config): Host;
}

/**
 * The config for one task. Nobody is there to approve a plan, and the user's base branch and projects belong to another
 * repository.
 */
function configFor(config: Config, commands: EvalTask["commands"]): Config {
  return {
    ...config,
    plan: { ...config.plan, approval: "none" },
    git: { ...config.git, base_branch: undefined },
    projects: [],
    setup: { ...config.setup, command: commands.setup ?? config.setup.command },
    ci: { ...config.ci, command: commands.ci ?? config.ci.command },
  };
}

const IN_TASK = "in the task's task.yml, if it has one, or";

/** What a run's error tells a person to do, and what applies to an evaluation in its place. */
const ADVICE: Partial<Record<FailureCode, [forRun: RegExp, forEvaluation: string]>> = {
  budget: [/Its work is kept\..*/s, "A config with a higher limit starts a new set of results."],
  setup_failed: [
    /(?<=on the base) branch\.\n.*?(?=Its output:)/s,
    `.\nSet \`setup\` ${IN_TASK} \`setup.command\` in the file that --config names. `,
  ],
  base_red: [
    /(?<=^CI already fails) on .*?(?=\n\n)/s,
    ` with no change, and no test's result to go by. Set \`ci\` ${IN_TASK} \`ci.command\` in the file that --config names.`,
  ],
};

function withEvalAdvice(code: string | null, message: string): string {
  const advice = ADVICE[code as FailureCode];
  return advice ? message.replace(...advice) : message;
}

function errorOf({ error, error_code }: Run): string | null {
  if (error_code === "daily_budget") return "Stopped at the limit on spending. Raise it with --max-usd.";
  return error && withEvalAdvice(error_code, error);
}

/** A task whose base commit and judge are ready for its trials. */
export class PreparedTask {
  private constructor(
    private readonly context: EvalContext,
    private readonly task: EvalTask,
    private readonly source: Host,
    private readonly base: string,
    readonly judge: Judge | null,
  ) {}

  /** A Failure means that the task cannot be tried on this machine now. */
  static async with<T>(context: EvalContext, task: EvalTask, use: (prepared: PreparedTask) => Promise<T>): Promise<T> {
    const dir = await context.scratchDir();
    let judge: Judge | null = null;
    try {
      await newRepository(dir);
      const config = configFor(context.config, task.commands);
      const source = context.hostIn(dir, config);
      const base = await anonymousCommit(source.repo.git, await task.tree(source.repo.git));
      judge = task.hidden && (await Judge.open(source, config, base, task.hidden));
      return await use(new PreparedTask(context, task, source, base, judge));
    } catch (error) {
      if (error instanceof GitError)
        throw new Failure("setting", `Its files could not be put together: ${error.message}`);
      if (error instanceof Failure) error.message = withEvalAdvice(error.code, error.message);
      throw error;
    } finally {
      await judge?.close();
      await remove(dir);
    }
  }

  /** Runs one arm in a new repository in `dir`. It is stopped, with no result, once it has cost `usdLeft`. */
  async runTrial(arm: Arm, runArm: ArmRunner, dir: string, usdLeft: number): Promise<EvalTrial | NoResult> {
    const { task, base } = this;
    await copyBase(this.source.repo.git, base, dir);
    // The pipeline finds the commands that work by itself, and a single pass has no stage that does.
    const found = arm === "single" ? await this.judge?.foundCommands() : undefined;
    const config = configFor(this.context.config, found ?? task.commands);
    const host = this.context.hostIn(dir, { ...config, budget: { ...config.budget, max_usd_per_day: usdLeft } });
    const issue = { id: localRunId(task.id), number: null, url: null, ...task.issue };
    const request: RunRequest = { issue, authority: "try_again", trigger: "cli" };
    const started = performance.now();
    const run = await runArm(host, request, await currentSettings(host.repo));
    const duration_ms = Math.round(performance.now() - started);
    if (!isResult(run)) {
      const reason = host.signal.aborted ? "Interrupted." : (errorOf(run) ?? `The run is ${run.status}.`);
      return { reason, cost_usd: run.usage.cost_usd };
    }

    const offer = run.status === "succeeded" ? await host.repo.git.resolve(`refs/heads/${run.branch}`) : null;
    const patch = offer === null ? "" : await patchBetween(host.repo.git, base, offer);
    const { by_role, rounds, calls, prompt_tokens, cached_tokens, completion_tokens, unpriced_tokens, cost_usd } =
      run.usage;
    return host.secrets.redactAll({
      ...{ task: task.id, task_digest: task.digest, arm },
      ...(await this.outcomeOf(run, patch)),
      ...{ rounds, reviews: run.review_history.length, calls, prompt_tokens, cached_tokens, completion_tokens },
      ...{ unpriced_tokens, cost_usd, duration_ms },
      models: [...new Set(Object.values(by_role).flatMap(({ models }) => models))],
      repository: dir,
      patch,
    });
  }

  private async outcomeOf(run: Run, patch: string): Promise<Pick<EvalTrial, "outcome" | "detail">> {
    // A research run succeeds with a report and no patch, so it has no error to quote.
    if (patch === "") return { outcome: "not_offered", detail: errorOf(run) ?? "It ended with no change." };
    if (this.judge === null) return { outcome: "unscored", detail: "" };
    const { passed, output } = await this.judge.testPatch(patch);
    return { outcome: passed ? "resolved" : "false_success", detail: output };
  }
}

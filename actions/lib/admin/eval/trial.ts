import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { RunRequest } from "../../features/queue/requests.js";
import { GitError } from "../../git/git.js";
import { localRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import { currentSettings, type Settings } from "../../runtime/settings.js";
import { remove } from "../../workspace/folders.js";
import { Judge, type Flaw } from "./judge.js";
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
function configFor(config: Config, { commands }: EvalTask): Config {
  return {
    ...config,
    plan: { ...config.plan, approval: "none" },
    git: { ...config.git, base_branch: undefined },
    projects: [],
    setup: { ...config.setup, command: commands.setup ?? config.setup.command },
    ci: { ...config.ci, command: commands.ci ?? config.ci.command },
  };
}

/** A task whose base commit and judge are ready for its trials. */
export class PreparedTask {
  private constructor(
    private readonly context: EvalContext,
    private readonly task: EvalTask,
    private readonly source: Host,
    private readonly base: string,
    private readonly judge: Judge | null,
  ) {}

  /** A Failure means that the task cannot be tried on this machine now. */
  static async with<T>(context: EvalContext, task: EvalTask, use: (prepared: PreparedTask) => Promise<T>): Promise<T> {
    const dir = await context.scratchDir();
    let judge: Judge | null = null;
    try {
      await newRepository(dir);
      const config = configFor(context.config, task);
      const source = context.hostIn(dir, config);
      const base = await anonymousCommit(source.repo.git, await task.tree(source.repo.git));
      judge = task.hidden && (await Judge.open(source, config, base, task.hidden));
      return await use(new PreparedTask(context, task, source, base, judge));
    } catch (error) {
      throw error instanceof GitError
        ? new Failure("setting", `Its files could not be put together: ${error.message}`)
        : error;
    } finally {
      await judge?.close();
      await remove(dir);
    }
  }

  async flaw(): Promise<Flaw | null> {
    return this.judge && this.judge.flaw(this.task.fix);
  }

  /** Runs one arm in a new repository in `dir`. */
  async runTrial(arm: Arm, runArm: ArmRunner, dir: string): Promise<EvalTrial | NoResult> {
    const { task, base } = this;
    await copyBase(this.source.repo.git, base, dir);
    const host = this.context.hostIn(dir, configFor(this.context.config, task));
    const issue = { id: localRunId(task.id), number: null, url: null, ...task.issue };
    const request: RunRequest = { issue, authority: "try_again", trigger: "cli" };
    const started = performance.now();
    const run = await runArm(host, request, await currentSettings(host.repo));
    const duration_ms = Math.round(performance.now() - started);
    if (!isResult(run)) {
      const reason = host.signal.aborted ? "Interrupted." : (run.error ?? `The run is ${run.status}.`);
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
    if (patch === "") return { outcome: "not_offered", detail: run.error ?? "It ended with no change." };
    if (this.judge === null) return { outcome: "unscored", detail: "" };
    const { passed, output } = await this.judge.testPatch(patch);
    return { outcome: passed ? "resolved" : "false_success", detail: output };
  }
}

import { once } from "../../base/once.js";
import { someOf } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import { runCiOnBase } from "../../evidence/ci-steps.js";
import { resultByExitCode, testsOf, type CiRun } from "../../evidence/ci-table.js";
import { ciSuite } from "../../evidence/suites.js";
import { settleCommands } from "../../features/repair/settle.js";
import { failureOf, isUnusable, type CommandTrial } from "../../features/repair/trial.js";
import { applyChanges } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { isUnrunnable, type Commands } from "../../run/check-commands.js";
import type { Host } from "../../runtime/host.js";
import { preparedSandbox } from "../../runtime/prepare.js";
import { addNamedSecrets, requireSetupSecrets } from "../../runtime/secret-variables.js";
import { inferCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { labelOf, scriptOf } from "../../workspace/shell.js";
import { Workspaces } from "../../workspace/workspaces.js";
import {
  anonymousCommit,
  changesOfPatch,
  patchBetween,
  type EvalTask,
  type HiddenTests,
  type Overlay,
} from "./task.js";

interface HiddenTestResult {
  passed: boolean;
  unrunnable?: boolean;
  output: string;
}

/** Why a task cannot be used. */
export interface Flaw {
  problem: string;
  output: string;
}

export interface Replay {
  emptyPasses: boolean;
  /** Null when the task has no reference fix. */
  fixPasses: boolean | null;
  flaw: Flaw | null;
}

/** Where no runner gives results by test, each step of CI counts as one test. */
function passedIn({ steps }: CiRun): Set<string> {
  if (steps.some(({ results }) => results?.tests.size)) return new Set(steps.flatMap((run) => testsOf(run, "passed")));
  return new Set(steps.filter(({ exitCode }) => exitCode === 0).map(({ step }) => labelOf(step)));
}

function flawOf(empty: HiddenTestResult, fixed: HiddenTestResult | null): Flaw | null {
  if (empty.passed) return { problem: "The hidden tests pass with no change. Make them stricter.", output: "" };
  if (fixed === null && empty.unrunnable) {
    const problem = "The test command cannot be run. Correct it, or add a reference fix if the change provides it.";
    return { problem, output: empty.output };
  }
  const problem = "The hidden tests fail on the reference fix. Install what they need, or correct the task.";
  return fixed === null || fixed.passed ? null : { problem, output: fixed.output };
}

/** Runs one task's hidden tests. Its repository is the only one that ever holds them, and no agent works there. */
export class Judge {
  private readonly git: Git;

  private constructor(
    private readonly host: Pick<Host, "repo" | "machine" | "log">,
    private readonly config: Config,
    private readonly base: string,
    private readonly hidden: HiddenTests,
    private readonly workspaces: Workspaces,
  ) {
    this.git = host.repo.git;
  }

  static async open(host: Host, config: Config, base: string, hidden: HiddenTests): Promise<Judge> {
    const { signal } = host;
    const { git } = host.repo;
    const log = { ...host.log, info() {}, detail() {} };
    addNamedSecrets(host, config);
    const workspaces = new Workspaces({
      ...{ git, config, signal, log, baseCommit: base, cache: null, env: host.machine.env },
      sandbox: await host.machine.sandbox(config),
      root: await host.machine.scratchDir(config),
      prepare: () => preparedSandbox(host, config, base),
      setupSecrets: () => requireSetupSecrets(host, config),
    });
    return new Judge({ ...host, log }, config, base, hidden, workspaces);
  }

  /** Setup and CI on the base, with the commands that a run would choose before it asks a model for better ones. */
  readonly baseCi = once(async (): Promise<CommandTrial> => {
    const { config, base, workspaces } = this;
    const project = await Project.at(this.git, base);
    const trial = await settleCommands({
      ...{ config, project, log: this.host.log },
      candidates: await inferCommands(project, config, this.host.machine.env),
      measure: async (commands, script) => {
        await workspaces.useCommands(commands).setUp();
        return script === null ? null : this.runCi(base, commands, script, 0);
      },
      recall: () => Promise.resolve(null),
      remember() {},
      repair: () => Promise.resolve(null),
    });
    if (trial.setupFailure) throw trial.setupFailure;
    workspaces.useCommands(trial.commands);
    return trial;
  });

  /** Why the pipeline could show no change to pass CI. */
  async ciFlaw(): Promise<Flaw | null> {
    const trial = await this.baseCi();
    const problem = "CI fails with no change, and no test's result to go by. Correct the CI command.";
    return isUnusable(trial) ? { problem, output: failureOf(trial) ?? "" } : null;
  }

  /** The commands that work on the base, for a task that is judged by the repository's CI. */
  async foundCommands(): Promise<EvalTask["commands"] | undefined> {
    if (!("mustPass" in this.hidden)) return undefined;
    const { setup, ci } = (await this.baseCi()).commands;
    return { setup: setup ?? undefined, ci: ci ?? undefined };
  }

  /** Scores an empty change and the reference fix, just as it would a model's patch. */
  async replay(fix: Overlay | null): Promise<Replay> {
    const empty = await this.testPatch("");
    const fixed = fix && (await this.testPatch(await this.patchOf(fix)));
    return { emptyPasses: empty.passed, fixPasses: fixed && fixed.passed, flaw: flawOf(empty, fixed) };
  }

  async patchOf(overlay: Overlay): Promise<string> {
    const { git, base } = this;
    return patchBetween(git, base, await applyChanges(git, base, await overlay(git, base)));
  }

  async testPatch(patch: string): Promise<HiddenTestResult> {
    if ("mustPass" in this.hidden) {
      const { passed, output } = await this.runTests(patch);
      const failing = this.hidden.mustPass.filter((name) => !passed.has(name));
      if (failing.length === 0) return { passed: true, output };
      return { passed: false, output: `These tests must pass, and do not: ${someOf(failing)}\n${output}` };
    }
    const { command, expect = "" } = this.hidden;
    const options = { timeoutMs: this.config.agents.executor.command_timeout_ms, retries: 0 };
    const { results } = await this.workspaces.check(await this.withHiddenFiles(patch), [command], options);
    const { passed, exit_code, timed_out, output } = results[0]!;
    if (timed_out) return { passed: false, output: `${output}\nThe tests timed out.` };
    if (passed && !output.includes(expect))
      return { passed: false, output: `${output}\nThe output lacks "${expect}".` };
    return { passed, output, unrunnable: isUnrunnable(exit_code) };
  }

  /** Runs CI, without its linters, on the patch and the hidden files. A test that passes on a rerun has passed. */
  async runTests(patch: string, retries = this.config.ci.retries) {
    const { commands, ci } = await this.baseCi();
    const script = ci ? scriptOf(ciSuite(ci).steps) : "";
    const run = await this.runCi(await this.withHiddenFiles(patch), commands, script, retries);
    const { passed: isGreen, output } = resultByExitCode(script, "", run);
    return { passed: passedIn(run), isGreen, output };
  }

  close(): Promise<void> {
    return this.workspaces.dispose();
  }

  private async runCi(commit: string, { sources }: Commands, script: string, retries: number): Promise<CiRun> {
    const context = {
      workspaces: this.workspaces,
      settings: { ...this.config.ci, retries },
      leftovers: new Set<string>(),
      announce() {},
    };
    return runCiOnBase(context, await Project.at(this.git, commit), commit, script, sources.ci);
  }

  private async withHiddenFiles(patch: string): Promise<string> {
    const { git, base } = this;
    const tree = await applyChanges(git, base, await changesOfPatch(git, base, patch));
    const files = await this.hidden.files(git, base, await anonymousCommit(git, tree, [base]));
    return anonymousCommit(git, await applyChanges(git, tree, files), [base]);
  }
}

import type { Config } from "../../config/schema.js";
import { applyChanges, type Change } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { isUnrunnable } from "../../run/check-commands.js";
import type { Host } from "../../runtime/host.js";
import { preparedSandbox } from "../../runtime/prepare.js";
import { addNamedSecrets, requireSetupSecrets } from "../../runtime/secret-variables.js";
import { Workspaces } from "../../workspace/workspaces.js";
import { anonymousCommit, changesOfPatch, type HiddenTests, type Overlay } from "./task.js";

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

/** Runs one task's hidden tests. Its repository is the only one that ever holds them, and no agent works there. */
export class Judge {
  private constructor(
    private readonly git: Git,
    private readonly config: Config,
    private readonly base: string,
    private readonly hidden: HiddenTests,
    private readonly workspaces: Workspaces,
  ) {}

  static async open(host: Host, config: Config, base: string, hidden: HiddenTests): Promise<Judge> {
    const { signal } = host;
    const { git } = host.repo;
    const log = { ...host.log, info() {}, detail() {} };
    addNamedSecrets(host, config);
    const workspaces = new Workspaces({
      ...{ git, config, signal, log, baseCommit: base, cache: null },
      sandbox: await host.machine.sandbox(config),
      root: await host.machine.scratchDir(config),
      prepare: () => preparedSandbox(host, config, base),
      setupSecrets: () => requireSetupSecrets(host, config),
    });
    return new Judge(git, config, base, hidden, workspaces);
  }

  /** Why the tests cannot judge a change on this machine; null when they fail before the fix and pass after it. */
  async flaw(fix: Overlay | null): Promise<Flaw | null> {
    const before = await this.test([]);
    if (before.passed) return { problem: "The hidden tests pass with no change. Make them stricter.", output: "" };
    if (fix === null && before.unrunnable) {
      const problem = "The test command cannot be run. Correct it, or add a reference fix if the change provides it.";
      return { problem, output: before.output };
    }
    if (fix === null) return null;
    const { passed, output } = await this.test(await fix(this.git, this.base));
    const problem = "The hidden tests fail on the reference fix. Install what they need, or correct the task.";
    return passed ? null : { problem, output };
  }

  async testPatch(patch: string): Promise<HiddenTestResult> {
    return this.test(await changesOfPatch(this.git, this.base, patch));
  }

  close(): Promise<void> {
    return this.workspaces.dispose();
  }

  private async test(changes: Change[]): Promise<HiddenTestResult> {
    const { git } = this;
    const { files, command, expect = "" } = this.hidden;
    const tree = await applyChanges(git, this.base, [...changes, ...(await files(git, this.base))]);
    const options = { timeoutMs: this.config.agents.executor.command_timeout_ms, retries: 0 };
    const { results } = await this.workspaces.check(await anonymousCommit(git, tree, [this.base]), [command], options);
    const { passed, exit_code, timed_out, output } = results[0]!;
    if (timed_out) return { passed: false, output: `${output}\nThe tests timed out.` };
    if (passed && !output.includes(expect))
      return { passed: false, output: `${output}\nThe output lacks "${expect}".` };
    return { passed, output, unrunnable: isUnrunnable(exit_code) };
  }
}

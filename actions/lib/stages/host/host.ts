import { Failure, type FailureCode } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import type { Config } from "../../config/schema.js";
import type { Branches } from "../../git/branches.js";
import type { SigningKey } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import type { Log } from "../../report/log.js";
import type { Hold } from "../../run/queue.js";
import type { Owner } from "../../run/schema.js";
import type { StateStore } from "../../state/store.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { Sandbox } from "../../workspace/sandbox/sandbox.js";
import type { DependencyCache } from "../../workspace/setup/dependency-cache.js";

/** Where the stages run: a job in GitHub Actions, or a terminal. */
export interface Host {
  /** The folder that holds `agents/`. */
  packageRoot: string;
  env: NodeJS.ProcessEnv;
  log: Log;
  secrets: Secrets;
  /** Aborts with an `Interruption`. */
  signal: AbortSignal;
  owner: Owner;

  git: Git;
  branches: Branches;
  store: StateStore;
  defaultBranch(): Promise<string>;
  /** The tip of a branch that people write, with its files at hand. */
  baseTip(branch: string, config: Config): Promise<string | null>;
  /** Given with `--config`, in place of the default branch's. */
  configFile: { name: string; bytes: Uint8Array } | null;

  /** Null for local issues. */
  github: GitHub | null;
  /** Where the pull request's branch goes in a push of its own; null when it moves with the state. */
  publishing(): Promise<Branches | null>;
  /** Signs the commits of the pull request's branch. Only a step that publishes is given one. */
  signingKey: SigningKey | null;
  /** The caller's workflow file; null in a terminal. */
  workflow: string | null;
  links: { repoUrl: string | null; runUrl: string | null };

  /** Folders that outlast this process: the user's checkout, and Harness's own. Null on a runner. */
  home: { checkout: string; own: string } | null;
  /** Makes an empty folder, which the caller removes. */
  scratchDir(config: Config): Promise<string>;
  /** `programFolders` go before the machine's PATH. */
  sandbox(config: Config, programFolders?: string[]): Promise<Sandbox>;
  cache: DependencyCache | null;
}

/** Work stops, and is saved, for a reason that is no fault of the run's. */
export class Interruption extends Error {
  constructor(readonly reason: "signal" | "time_limit") {
    super(reason === "signal" ? "Stopped by a signal." : "The job's time limit is near.");
  }
}

/** The run goes back in the queue, and uses no attempt. */
export class Held extends Error {
  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}

/** A role's provider stayed down through all of one call's tries. */
export class ProviderDown extends Error {
  constructor(
    readonly role: string,
    message: string,
  ) {
    super(message);
  }
}

export function wasSignalled({ signal }: Pick<Host, "signal">): boolean {
  return signal.reason instanceof Interruption && signal.reason.reason === "signal";
}

/** Work that no branch may take. It is kept as a patch instead. */
export class Unpushable extends Failure {
  constructor(
    code: FailureCode,
    message: string,
    /** A commit or a tree. */
    readonly work: string,
  ) {
    super(code, message);
  }
}

/** The repository would not take the work branch, so state must not name its new commits. */
export class PushRefused extends Unpushable {
  constructor(message: string, work: string) {
    super("setting", message, work);
  }
}

import type { CommandOptions, CommandResult } from "./sandbox/sandbox.js";

/** A file or folder that no commit will hold. */
export interface LeftOut {
  path: string;
  /** Completes a sentence after "because". */
  reason: string;
  /** What an agent can do about it. */
  advice: string;
}

/** Packages to add, as a model named them. */
export interface PackageRequest {
  packages: string[];
  dev: boolean;
  /** A manifest or its folder, relative to the workspace's root. It contains no symbolic link. */
  path: string;
}

/** Nothing was run. The text says what to do instead. */
export interface InstallRefusal {
  refusal: string;
}

/** The folder in which an agent works, and the ways to run commands there. */
export interface Workbench {
  /** The files, as Harness's process sees them. */
  readonly dir: string;
  /** The same folder, as commands see it. */
  readonly commandDir: string;
  readonly sandboxed: boolean;
  /** How the folder differs from a full clone. */
  readonly notes: readonly string[];
  /**
   * Runs a bash command, once the folder is set up unless it `needsNoSetup`. Nothing that it started outlives it.
   * Rejects only with the signal's reason, or with the failure of the base's setup.
   */
  run(command: string, options: CommandOptions & { needsNoSetup?: boolean }): Promise<CommandResult>;
  /** Set for a folder whose setup may be under way. Waits for that if the path is not there, since setup may make it. */
  readonly reach?: (path: string) => Promise<void>;
  /**
   * Set for a read-only folder. Returns a writable copy with its dependencies, in which to try things. The copy is made
   * on the first call, and removed with this folder.
   */
  readonly openCopy?: () => Promise<Workbench>;
  /** Which of these existing paths stay out of commits. */
  leftOut(paths: string[]): Promise<LeftOut[]>;
  /** Adds packages, or installs what the manifests now name, with network; null when there is no setup. */
  readonly install:
    ((signal?: AbortSignal, request?: PackageRequest) => Promise<CommandResult | InstallRefusal>) | null;
}

import type { Project } from "../project.js";

export interface Steps {
  setup: string[];
  ci: string[];
}

export interface PackageManager {
  program: string;
  lockFiles?: string[];
  /** Builds the command that adds packages, given as shell words. Absent if the manager cannot record a package. */
  add?: (words: string, dev: boolean, setup: string) => string;
}

/** How an agent adds a package from an ecosystem's registry. */
export interface Registry {
  manifests: string[];
  /** Matches a name with an optional version, but no option, URL, path or shorthand for a git repository. */
  name: RegExp;
  example: string;
  /** The first is the default. */
  managers: [PackageManager, ...PackageManager[]];
}

/** Where commands see the base's build cache. */
export const BUILD_CACHE = "/build-cache";

/**
 * How the output of a tool that goes by file times is reused. The scripts are bash, in which `$real` is the tool and
 * `$kept` is its folder in the cache. `setup/build-cache.ts` has the functions that they call.
 */
export interface BuildTool {
  program: string;
  /** The programs through which CI may build with it, as alternatives of a pattern. */
  callers: string;
  /** Git's patterns of the files whose edits the tool is sure to notice. */
  sources: string[];
  /** Stands in for the tool on the base. It builds, and runs no test. */
  build: string;
  /** Then moves the output into the cache, less the programs that a check could run without building them. */
  keep: string;
  /** Runs before the tool in each later checkout, and copies the output into place. */
  restore: string;
}

/** How to install and check one kind of project. To add an ecosystem, write one of these and list it in `all.ts`. */
export interface Ecosystem {
  /** A folder that holds one of these is a project of this kind. */
  manifests: string[];
  /** Patterns of the other files that decide what setup installs. */
  inputs: string[];
  /** Lock files, unless they are named `*.lock` or `*.lockb`. */
  lockFiles?: string[];
  /** Patterns of the files that setup makes from manifests alone. Commits with the same manifests share them. */
  dependencies?: string[];
  /** Patterns of the files that are never committed, whether or not the repository ignores them. */
  neverCommitted?: string[];
  /** Download caches in the home folder. They are named one by one, since other files there may hold a token. */
  downloads: string[];
  /** Variables for every command in a checkout. */
  env?: Record<string, string>;
  /** Variables for a command with no network. Without them, a tool retries for minutes before it uses its cache. */
  offlineEnv?: Record<string, string>;
  registry?: Registry;
  /** The names of the packages that a file declares, if it is one of this ecosystem's. It may throw on a broken file. */
  dependenciesIn?: (path: string, text: string) => string[];
  /** Replacements that turn a setup command into one that brings the lock file up to date. */
  unlock?: [RegExp, string][];
  /** The programs that need its dependencies. */
  programs: RegExp;
  /** Matches a command that installs the project's dependencies. */
  installs?: RegExp;
  /** Used only when no other ecosystem runs tests. */
  isLastResort?: boolean;
  steps(project: Project): Steps | Promise<Steps>;
  /** Steps that use the language's own installer and no lock file. Tried when the project's package manager fails. */
  fallbackSteps?: (project: Project) => Promise<Steps>;
  /** Installs the programs that these scripts use and the machine may lack. */
  tools?(project: Project, scripts: { setup: string; ci: string }): Promise<string[]>;
  /** Given a check's words, returns a command that downloads in advance whatever the check would download. */
  download?(words: string[], project: Project): string | null | Promise<string | null>;
  /**
   * Set this when `download` also builds the source. It then runs in a copy of the checkout, followed by this command.
   */
  cleanUpAfterDownload?: string;
  buildTool?: BuildTool;
}

export const addWith = (command: string, devOption: string) => (words: string, dev: boolean) =>
  `${command}${dev ? ` ${devOption}` : ""} ${words}`;

export function uses(script: string, program: string): boolean {
  return new RegExp(`(^|[\\s;&|(])(${program})($|[\\s;)])`).test(script);
}

/** Each match of the pattern's first group. */
export const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, group = ""]) => group);

/** Every value in a parsed manifest, at any depth, whose key matches. */
export function valuesUnder(data: unknown, key: RegExp): object[] {
  if (typeof data !== "object" || data === null) return [];
  return Object.entries(data as Record<string, unknown>).flatMap(([name, value]) =>
    key.test(name) && typeof value === "object" && value !== null ? [value] : valuesUnder(value, key),
  );
}

import type { Project } from "../project.js";

export interface Steps {
  setup: string[];
  ci: string[];
}

export interface Ecosystem {
  /** A folder that holds one of these is a project of this kind. */
  manifests: string[];
  /** Patterns of the other files that decide what setup installs. */
  inputs: string[];
  /** Its download caches in the home folder, named one by one since the rest may hold a registry's token. */
  downloads: string[];
  /** The programs that need its dependencies. */
  programs: RegExp;
  /** A command that installs the project's dependencies. */
  installs?: RegExp;
  /** Used only when no other ecosystem runs tests. */
  isLastResort?: boolean;
  steps(project: Project): Steps | Promise<Steps>;
  /** With the language's own installer and no lock file, for when the project's package manager fails here. */
  plainSteps?: (project: Project) => Promise<Steps>;
  /** Installs the programs that these scripts use and the machine may lack. */
  tools?(project: Project, scripts: { setup: string; ci: string }): Promise<string[]>;
  /** A command that downloads what this check, given as its words, would download as it runs. */
  download?(words: string[], project: Project): string | null | Promise<string | null>;
  /** Downloading builds the source too, so it is done in a copy. This runs there afterwards. */
  afterBuildingCopy?: string;
}

export function uses(script: string, program: string): boolean {
  return new RegExp(`(^|[\\s;&|(])(${program})($|[\\s;)])`).test(script);
}

import type { Project } from "../project.js";

export interface Steps {
  setup: string[];
  ci: string[];
}

export interface Ecosystem {
  /** A folder that holds one of these is a project of this kind. */
  manifests: string[];
  steps(project: Project): Steps | Promise<Steps>;
}

import type { Config } from "../../config/schema.js";
import type { ProjectConfig } from "../../config/sections/projects.js";
import { typeOf } from "../../run/classification.js";
import { projectOf } from "../../run/routing.js";
import type { Run } from "../../run/schema.js";

export function withCommands(config: Config, own: Pick<ProjectConfig, "setup" | "ci"> | null): Config {
  return {
    ...config,
    setup: { ...config.setup, command: own?.setup ?? config.setup.command },
    ci: { ...config.ci, command: own?.ci ?? config.ci.command },
  };
}

/** The config as one run has it: with its project's setup and CI, or with neither when it changes no code. */
export function configFor(config: Config, run: Run): Config {
  return withCommands(config, typeOf(run) === "RESEARCH" ? { setup: "", ci: "" } : projectOf(config.projects, run));
}

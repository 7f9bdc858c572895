import { ONE_JOB } from "../../support/actions/index.js";
import { hostedProject } from "../../support/hosted.js";
import { localProject } from "../../support/local.js";
import { git } from "../../support/repository.js";

/** One review round and no sandbox. */
export const quick = ({ agents, ...rest } = {}) => ({
  agents: { reviewer: { min_iterations: 1 }, ...agents },
  sandbox: { mode: "none" },
  ...rest,
});

export const local = ({ config, ...options } = {}) => localProject({ config: quick(config), ...options });

export const oneJob = ({ config, ...options } = {}) =>
  hostedProject({ workflows: { "harness.yml": ONE_JOB }, config: quick(config), ...options });

export const changed = (dir, from, to) => git(dir, "diff", "-z", "--name-only", from, to).split("\0").slice(0, -1);

import { cleanEnvironment } from "./environment.js";
import type { Host } from "./host.js";
import type { Sandbox } from "./sandbox.js";
import { SHELL, supervise } from "./supervise.js";

/** Keeps commands from meeting secrets by accident, and no more: they have the user's files and network. */
export function unconfinedSandbox(host: Host): Sandbox {
  const environment = cleanEnvironment(host);
  return {
    confined: false,
    paths: ({ workDir, homeDir }) => ({ workDir, homeDir }),
    async run(jail, command, options) {
      const env = environment({ ...jail, network: true }, jail.homeDir);
      return await supervise({ argv: SHELL, cwd: jail.workDir, env, inputs: [command] }, options);
    },
  };
}

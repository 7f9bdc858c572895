import { join } from "node:path";
import { cleanEnvironment } from "./environment.js";
import type { Host } from "./host.js";
import type { Sandbox } from "./sandbox.js";
import { SHELL, supervise } from "./supervise.js";

/** Keeps commands from meeting secrets by accident, and no more: they have the user's files and network. */
export function unconfinedSandbox(host: Host): Sandbox {
  const environment = cleanEnvironment(host);
  const { USER } = host.env;
  return {
    confined: false,
    paths: ({ workDir, homeDir }) => ({ workDir, homeDir }),
    async run(jail, command, options) {
      const clean = environment({ ...jail, network: true }, jail.homeDir);
      const env = { ...(USER && { USER, LOGNAME: USER }), ...clean, ...javaHomes(jail.homeDir, clean.MAVEN_OPTS) };
      return await supervise({ argv: SHELL, cwd: jail.workDir, env, inputs: [command] }, options);
    },
  };
}

/** Java takes the home folder from the account, not from HOME. JAVA_TOOL_OPTIONS would add a line to tests' output. */
function javaHomes(homeDir: string, mavenOptions = ""): Record<string, string> {
  return {
    GRADLE_USER_HOME: join(homeDir, ".gradle"),
    MAVEN_USER_HOME: join(homeDir, ".m2"),
    // Maven splits its options at spaces, and knows no quoting.
    ...(!/\s/.test(homeDir) && { MAVEN_OPTS: `-Duser.home=${homeDir} ${mavenOptions}`.trim() }),
  };
}

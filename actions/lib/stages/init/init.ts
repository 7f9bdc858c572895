import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import type { Git } from "../../git/git.js";
import type { Commands } from "../../run/check-commands.js";
import { inferCommands, resolveCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { callersIn, WORKFLOWS_DIR } from "../doctor/callers.js";
import { workflowsIn, writeUnlessPresent, type Written } from "./files.js";
import { calling, type Source } from "./source.js";
import { starterConfig } from "./starter-config.js";

const WORKFLOW_PATH = `${WORKFLOWS_DIR}/harness.yml`;

interface Request {
  packageRoot: string;
  checkout: { dir: string; git: Git };
  source: Source;
  oneJob: boolean;
}

export interface Initialised {
  /** `calls_harness` is false when another workflow has the name. */
  workflow: Written & { calls_harness: boolean };
  config: Written;
  /** What the repository's files suggest. */
  commands: Pick<Commands, "setup" | "ci">;
}

/** Runs see only what is committed, so the working tree counts only while HEAD suggests nothing. */
async function suggestedCommands({ dir, git }: Request["checkout"]): Promise<Commands> {
  const { config } = parseConfig(null, CONFIG_PATH);
  const head = await git.resolve("HEAD");
  const committed = head === null ? null : await resolveCommands(git, head, config);
  if (committed?.setup || committed?.ci) return committed;
  const paths = await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: dir,
    env: { GIT_WORK_TREE: dir },
  });
  return (await inferCommands(Project.onDisk(dir, paths), config, process.env))[0];
}

/** Writes the caller and the config into a checkout. A second caller would start every run twice, so any counts. */
export async function init({ packageRoot, checkout, source, oneJob }: Request): Promise<Initialised> {
  const example = await readFile(join(packageRoot, "examples", oneJob ? "harness-one-job.yml" : "harness.yml"), "utf8");
  const commands = await suggestedCommands(checkout);
  const callers = callersIn(await workflowsIn(checkout.dir)).map(({ path }) => path);
  const workflow = await writeUnlessPresent(checkout.dir, WORKFLOW_PATH, calling(example, source), callers);
  const misspelt = CONFIG_PATH.replace(/yml$/, "yaml");
  return {
    workflow: { ...workflow, calls_harness: workflow.written || callers.length > 0 },
    config: await writeUnlessPresent(checkout.dir, CONFIG_PATH, starterConfig(commands, source), [misspelt]),
    commands: { setup: commands.setup, ci: commands.ci },
  };
}

import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { stringify } from "yaml";
import { shellWord } from "../../base/text.js";
import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import type { Git } from "../../git/git.js";
import { PROVIDERS } from "../../model/providers.js";
import type { Commands } from "../../run/check-commands.js";
import { inferCommands, resolveCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { branchBuildersIn } from "../doctor/branch-builders.js";
import { ownerlessAmong, workflowsIn } from "../doctor/callers.js";
import { PLACEHOLDER, type ActionSource } from "./source.js";
import { step, type SetupStep } from "./step.js";
import { chooseTrackers, trackerSteps, trackerYaml } from "./trackers.js";
import { writeWorkflows, type WorkflowRequest } from "./workflows.js";
import { writeUnlessPresent, type Written } from "./write.js";

type FoundCommands = Pick<Commands, "setup" | "ci"> & Partial<Commands>;

/**
 * A command that was not found is commented out, so that it is inferred once the repository has one. A command taken
 * from a workflow is commented out too, so that runs follow that workflow as it changes.
 */
function section(name: "setup" | "ci", commands: FoundCommands, meaning: string, sample: string): string {
  const [command, source] = [commands[name], commands.sources?.[name]];
  const yaml = stringify({ [name]: { command: command ?? sample } }, { lineWidth: 0 }).trimEnd();
  if (command !== null && source?.kind !== "workflow") return `# ${meaning}\n${yaml}`;
  const found = command === null ? "None was found" : "This is from your workflows";
  return `# ${meaning} ${found}; until one is set, each run looks again.\n${yaml.replace(/^/gm, "# ")}`;
}

export function starterConfig(commands: FoundCommands, { repo, ref }: ActionSource): string {
  const head = [
    `# yaml-language-server: $schema=https://raw.githubusercontent.com/${repo}/${ref}/schemas/config.json`,
    `# Every key is optional: https://github.com/${repo}/blob/${ref}/docs/config.md`,
  ];
  const sections = [
    section("setup", commands, "Installs the dependencies, with the network.", "make install"),
    section("ci", commands, "Must show no new failure before a pull request opens. It has no network.", "make test"),
  ];
  return `${[head.join("\n"), ...sections].join("\n\n")}\n`;
}

interface InitRequest extends WorkflowRequest {
  checkout: { dir: string; git: Git };
  /** Names of trackers, or addresses in them. */
  trackers?: string[];
}

export interface Initialised {
  /** `calls_harness` is false when an unrelated workflow already has the file name. */
  workflow: Written & { calls_harness: boolean };
  /** The hourly and the daily sweep. Empty if there is no caller, or if another workflow runs the sweep. */
  sweeps: Written[];
  config: Written;
  /** What to see to before the first run. */
  advice: SetupStep[];
  /** How to start a run from the trackers that were set up. */
  start: SetupStep[];
  /** What the repository's files suggest. */
  commands: Pick<Commands, "setup" | "ci">;
}

/** Runs see only committed files, so the working tree is consulted only if HEAD suggests no command. */
async function suggestedCommands({ dir, git }: InitRequest["checkout"], paths: string[]): Promise<Commands> {
  const { config } = parseConfig(null, CONFIG_PATH);
  const head = await git.resolve("HEAD");
  const committed = head === null ? null : await resolveCommands(git, head, config);
  if (committed?.setup || committed?.ci) return committed;
  return (await inferCommands(Project.onDisk(dir, paths), config, process.env))[0];
}

/** Writes the workflows and the config into a checkout. */
export async function init(request: InitRequest): Promise<Initialised> {
  const { checkout } = request;
  const { dir, git } = checkout;
  const trackers = chooseTrackers(request.trackers ?? []);
  const inTree = { cwd: dir, env: { GIT_WORK_TREE: dir } };
  const paths = await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], inTree);
  const commands = await suggestedCommands(checkout, paths);
  const { workflow, sweeps, source, advice: ofWorkflows } = await writeWorkflows(request);

  const misspelt = CONFIG_PATH.replace(/yml$/, "yaml");
  const starter = [starterConfig(commands, source), ...(trackers.length > 0 ? [trackerYaml(trackers)] : [])].join("\n");
  const config = await writeUnlessPresent(dir, CONFIG_PATH, starter, [misspelt]);
  const text = config.written ? null : await readFile(join(dir, config.path), "utf8").catch(() => "");
  const ofTrackers = trackerSteps(trackers, { path: config.path, text }, posix.basename(workflow.path));

  const ownerless = ownerlessAmong(await workflowsIn(dir));
  if (config.written && source.repo === PLACEHOLDER.repo) ownerless.push(config.path);
  const advice = [
    ownerless.length > 0 && step(`Replace OWNER with the account that hosts Harness, in ${ownerless.join(", ")}.`),
    ...ofWorkflows,
    ...ofTrackers.advice,
    ...branchBuildersIn(paths).map(({ detail, fix }) => step(`${detail} ${fix}`)),
  ].filter((one) => one !== false);
  return {
    workflow,
    sweeps,
    config,
    advice,
    start: ofTrackers.start,
    commands: { setup: commands.setup, ci: commands.ci },
  };
}

/** What `harness init` cannot do for the user. */
export function remainingSteps({ workflow, sweeps, config, advice, start }: Initialised): SetupStep[] {
  const written = [workflow, ...sweeps, config].filter((file) => file.written).map(({ path }) => path);
  const keys = Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv);
  const steps = [
    !workflow.calls_harness &&
      step(`${workflow.path} does not call Harness, or is not valid YAML. Rename it, and run \`harness init\` again.`),
    config.path !== CONFIG_PATH && step(`Rename ${config.path} to ${CONFIG_PATH}, which is what Harness reads.`),
    ...advice,
    written.length > 0 &&
      step(
        "Commit and push to the default branch:",
        `git add ${written.join(" ")}`,
        'git commit -m "Set up Harness" && git push',
      ),
    step(`Add one model key, any of ${keys.join(", ")}:`, `gh secret set ${PROVIDERS.glm.keyEnv}`),
    step('In Settings > Actions > General, switch on "Allow GitHub Actions to create and approve pull requests".'),
    step("Create the label:", "gh label create harness-ready"),
    step(
      "Check the set-up on the runner, or here with `harness doctor`:",
      `gh workflow run ${shellWord(posix.basename(workflow.path))} -f issue=doctor`,
    ),
    ...(start.length > 0 ? start : [step("Label an issue:", "gh issue edit NUMBER --add-label harness-ready")]),
  ];
  return steps.filter((one) => one !== false);
}

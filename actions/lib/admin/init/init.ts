import { lstat, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { stringify } from "yaml";
import { Failure, messageOf } from "../../base/failure.js";
import { shellWord } from "../../base/text.js";
import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import type { Git } from "../../git/git.js";
import { PROVIDERS } from "../../model/providers.js";
import type { Commands } from "../../run/check-commands.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../../run/names.js";
import { inferCommands, resolveCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { branchBuildersIn } from "../doctor/branch-builders.js";
import {
  callersIn,
  oneFileCost,
  ownerlessAmong,
  runsSweep,
  WORKFLOWS_DIR,
  workflowsIn,
  type Caller,
} from "../doctor/callers.js";
import { step, type SetupStep } from "./step.js";
import { chooseTrackers, trackerSteps, trackerYaml } from "./trackers.js";
import { splitCaller } from "./upgrade.js";

/** The repository and ref from which a workflow uses Harness. */
interface ActionSource {
  /** `owner/name` */
  repo: string;
  ref: string;
}

/** How the example workflows refer to Harness. */
export const PLACEHOLDER: ActionSource = { repo: "OWNER/harness", ref: "v1" };

const SOURCE = /^(?<owner>[a-z\d][\w-]*)(?:\/(?<name>\.?\w[\w.-]*?)(?:\.git)?)?\/?(?:@(?<ref>\w[\w./+-]*))?$/i;

export function parseSource(written: string): ActionSource {
  const {
    owner,
    name = "harness",
    ref = PLACEHOLDER.ref,
  } = SOURCE.exec(written.replace("https://github.com/", ""))?.groups ?? {};
  if (owner !== undefined) return { repo: `${owner}/${name}`, ref };
  throw new Failure("config", `--from is "${written}". Give where Harness lives, such as acme or acme/harness@v1.`);
}

/** Points an example workflow at the given copy of Harness. */
export function withSource(example: string, { repo, ref }: ActionSource): string {
  return example.replace(/(?<=uses: )OWNER\/harness(\S*)@v1$/gm, (_, path: string) => `${repo}${path}@${ref}`);
}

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

const WORKFLOW_PATH = `${WORKFLOWS_DIR}/harness.yml`;

interface InitRequest {
  packageRoot: string;
  checkout: { dir: string; git: Git };
  source: ActionSource;
  oneJob: boolean;
  upgrade?: boolean;
  /** Names of trackers, or addresses in them. */
  trackers?: string[];
}

export interface Written {
  path: string;
  written: boolean;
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

/** Writes the file, unless it exists or one of `others`, which do the same job, exists. */
async function writeUnlessPresent(root: string, path: string, text: string, others: string[]): Promise<Written> {
  for (const present of [...others, path]) {
    if (await lstat(join(root, present)).catch(() => null)) return { path: present, written: false };
  }
  try {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { flag: "wx" });
    return { path, written: true };
  } catch (error) {
    throw new Failure(
      "config",
      `Could not write ${path}: ${messageOf(error)}. Mend that, and run \`harness init\` again.`,
    );
  }
}

const SWEEP_PATHS = [HOURLY_WORKFLOW, DAILY_WORKFLOW].map((name) => `${WORKFLOWS_DIR}/${name}`);

const readExample = (packageRoot: string, path: string) =>
  readFile(join(packageRoot, "examples", posix.basename(path)), "utf8");

/** The caller is rewritten last, so that its schedules are never lost. */
async function upgradeCaller({ packageRoot, checkout: { dir } }: InitRequest, caller: Caller): Promise<Written[]> {
  const [hourly = "", daily = ""] = await Promise.all(SWEEP_PATHS.map((path) => readExample(packageRoot, path)));
  const files = splitCaller(caller, { hourly, daily });
  const sweeps: Written[] = [];
  for (const path of SWEEP_PATHS) sweeps.push(await writeUnlessPresent(dir, path, files.get(path)!, []));
  await writeFile(join(dir, caller.path), files.get(caller.path)!);
  return sweeps;
}

async function writeSweeps({ packageRoot, checkout }: InitRequest, source: ActionSource, callerPath: string) {
  const sweeps: Written[] = [];
  const named = stringify({ workflow: posix.basename(callerPath) });
  for (const path of SWEEP_PATHS) {
    const text = withSource(await readExample(packageRoot, path), source).replace(
      "workflow: harness.yml\n",
      () => named,
    );
    sweeps.push(await writeUnlessPresent(checkout.dir, path, text, []));
  }
  return sweeps;
}

/** Where an existing caller takes Harness from, so that the sweeps run the same copy. */
function sourceOf({ text }: Caller): ActionSource | undefined {
  const called =
    /uses: ["']?([\w-]+\/[\w.-]+?)(?:\/\.github\/workflows\/harness\.yml|\/actions\/plan|(?<=\/harness))@([^\s"']+)/i;
  const [, repo, ref] = called.exec(text) ?? [];
  return repo && ref ? { repo, ref } : undefined;
}

/**
 * Writes the workflows and the config into a checkout. No caller is written if any workflow already calls Harness,
 * because a second would start every run twice.
 */
export async function init(request: InitRequest): Promise<Initialised> {
  const { packageRoot, checkout, oneJob } = request;
  const { dir, git } = checkout;
  const trackers = chooseTrackers(request.trackers ?? []);
  const inTree = { cwd: dir, env: { GIT_WORK_TREE: dir } };
  const paths = await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], inTree);
  const commands = await suggestedCommands(checkout, paths);
  const workflows = await workflowsIn(dir);
  const callers = callersIn(workflows);
  const source = (request.source === PLACEHOLDER && callers[0] && sourceOf(callers[0])) || request.source;
  const oneFile = callers.find(({ text }) => runsSweep(text));

  const example = withSource(await readExample(packageRoot, oneJob ? "harness-one-job.yml" : "harness.yml"), source);
  const others = callers.map(({ path }) => path);
  let workflow = await writeUnlessPresent(dir, WORKFLOW_PATH, example, others);
  const calls_harness = workflow.written || callers.length > 0;
  let sweeps: Written[] = [];
  if (oneFile && request.upgrade) {
    const taken = SWEEP_PATHS.find((path) => workflows.has(path) && !runsSweep(workflows.get(path)!));
    if (taken) throw new Failure("config", `${taken} does not run the sweep. Rename it, and upgrade again.`);
    sweeps = await upgradeCaller(request, oneFile);
    workflow = { path: oneFile.path, written: true };
  } else if (calls_harness && ![...workflows].some(([path, text]) => !SWEEP_PATHS.includes(path) && runsSweep(text)))
    sweeps = await writeSweeps(request, source, workflow.path);
  const misspelt = CONFIG_PATH.replace(/yml$/, "yaml");
  const starter = [starterConfig(commands, source), ...(trackers.length > 0 ? [trackerYaml(trackers)] : [])].join("\n");
  const config = await writeUnlessPresent(dir, CONFIG_PATH, starter, [misspelt]);
  const text = config.written ? null : await readFile(join(dir, config.path), "utf8").catch(() => "");
  const ofTrackers = trackerSteps(trackers, { path: config.path, text }, posix.basename(workflow.path));

  const ownerless = ownerlessAmong(await workflowsIn(dir));
  if (config.written && source.repo === PLACEHOLDER.repo) ownerless.push(config.path);
  const advice = [
    ownerless.length > 0 && step(`Replace OWNER with the account that hosts Harness, in ${ownerless.join(", ")}.`),
    callers.length > 0 &&
      (oneJob || request.source !== PLACEHOLDER) &&
      step(
        `--from and --one-job do not change ${workflow.path}. To replace it, delete it and run \`harness init\` again.`,
      ),
    oneFile !== undefined &&
      !request.upgrade &&
      step(`${oneFileCost(oneFile.path)} Move them:`, "harness init --upgrade"),
    ...ofTrackers.advice,
    ...branchBuildersIn(paths).map(({ detail, fix }) => step(`${detail} ${fix}`)),
  ].filter((one) => one !== false);
  return {
    workflow: { ...workflow, calls_harness },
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

import { lstat, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { stringify } from "yaml";
import { Failure, messageOf } from "../../base/failure.js";
import { shellWord } from "../../base/text.js";
import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import type { Git } from "../../git/git.js";
import { PROVIDERS } from "../../model/providers.js";
import type { Commands } from "../../run/check-commands.js";
import { inferCommands, resolveCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { callersIn, WORKFLOWS_DIR, workflowsIn } from "../doctor/callers.js";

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
}

export interface Written {
  path: string;
  written: boolean;
}

export interface Initialised {
  /** `calls_harness` is false when an unrelated workflow already has the file name. */
  workflow: Written & { calls_harness: boolean };
  config: Written;
  /** What the repository's files suggest. */
  commands: Pick<Commands, "setup" | "ci">;
}

/** Runs see only committed files, so the working tree is consulted only if HEAD suggests no command. */
async function suggestedCommands({ dir, git }: InitRequest["checkout"]): Promise<Commands> {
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

/**
 * Writes the workflow and the config into a checkout. No workflow is written if any already calls Harness, because a
 * second would start every run twice.
 */
export async function init({ packageRoot, checkout, source, oneJob }: InitRequest): Promise<Initialised> {
  const example = await readFile(join(packageRoot, "examples", oneJob ? "harness-one-job.yml" : "harness.yml"), "utf8");
  const commands = await suggestedCommands(checkout);
  const callers = callersIn(await workflowsIn(checkout.dir)).map(({ path }) => path);
  const workflow = await writeUnlessPresent(checkout.dir, WORKFLOW_PATH, withSource(example, source), callers);
  const misspelt = CONFIG_PATH.replace(/yml$/, "yaml");
  return {
    workflow: { ...workflow, calls_harness: workflow.written || callers.length > 0 },
    config: await writeUnlessPresent(checkout.dir, CONFIG_PATH, starterConfig(commands, source), [misspelt]),
    commands: { setup: commands.setup, ci: commands.ci },
  };
}

export interface SetupStep {
  text: string;
  commands: string[];
}

const step = (text: string, ...commands: string[]): SetupStep => ({ text, commands });

/** What `harness init` cannot do for the user. */
export function remainingSteps({ workflow, config }: Initialised, source: ActionSource): SetupStep[] {
  const written = [workflow, config].filter((file) => file.written).map(({ path }) => path);
  const keys = Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv);
  const steps = [
    !workflow.calls_harness &&
      step(`${workflow.path} does not call Harness, or is not valid YAML. Rename it, and run \`harness init\` again.`),
    config.path !== CONFIG_PATH && step(`Rename ${config.path} to ${CONFIG_PATH}, which is what Harness reads.`),
    written.length > 0 &&
      source.repo === PLACEHOLDER.repo &&
      step(`Replace OWNER in ${written.join(" and ")} with the account that hosts Harness.`),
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
    step("Label an issue:", "gh issue edit NUMBER --add-label harness-ready"),
  ];
  return steps.filter((one) => one !== false);
}

import type { Config } from "../../config/schema.js";
import type { Git } from "../../git/git.js";
import type { Commands, CommandSource } from "../../run/check-commands.js";
import { Project } from "../project.js";
import { invocationsIn, runsTests, scriptOf, stepsOf } from "../shell.js";
import { isOnMachine, type Pin } from "../toolchains/versions.js";
import { findSubprojects, type Subproject } from "./manifests.js";
import type { WorkflowCommands } from "./workflows/workflow-commands.js";

const CONFIGURED: CommandSource = { kind: "config", files: [] };

/** Lets a step of setup fail. Any check that needs the step is later reported as unable to run. */
const optional = (command: string) => `${/<<|[#&;]$/.test(command) ? `(\n${command}\n)` : command} || true`;

function fromManifests(parts: Subproject[]): Commands {
  const source: CommandSource = { kind: "manifest", files: parts.map(({ manifest }) => manifest) };
  const joined = (steps: string[]) => steps.join(" && ") || null;
  return {
    setup: joined(parts.flatMap(({ setup }) => setup)),
    ci: joined(parts.flatMap(({ ci }) => ci)),
    sources: { setup: source, ci: source },
    toolchains: [],
    not_run: [],
  };
}

/**
 * The manifests fill two gaps: a workflow may install through an action or its test tool, and its test job may have
 * been skipped.
 */
function fromWorkflows(found: WorkflowCommands, parts: Subproject[]): Commands {
  const own = scriptOf(found.checks);
  const borrowed = runsTests(own) ? [] : parts.filter(({ ci }) => ci.some(runsTests));
  const ci = [
    own,
    ...borrowed.flatMap((part) => part.ci.filter((step) => runsTests(step) || part.ecosystem.isLastResort)),
  ].join("\n");
  const installs = found.setup.flatMap(({ command }) => invocationsIn(command).map((words) => words.join(" ")));
  const programs = invocationsIn(ci).map(([program = ""]) => program);
  const notInstalled = parts.filter(
    ({ ecosystem }) =>
      !installs.some((line) => ecosystem.installs?.test(line)) &&
      (installs.length === 0 || programs.some((program) => ecosystem.programs.test(program))),
  );
  // These runners make their own environments, so only agents and criteria need the project's.
  const isOptional = /\b(tox|nox|hatch)\b/.test(ci);
  const workflowSetup = found.setup.map((step) =>
    step.isRequired ? step : { ...step, command: optional(step.command) },
  );
  const setup = [
    ...notInstalled.flatMap((part) => (isOptional ? part.setup.map(optional) : part.setup)),
    scriptOf(workflowSetup),
  ];
  const source = (used: Subproject[]): CommandSource => ({
    kind: "workflow",
    files: [...found.files, ...used.map(({ manifest }) => manifest)],
  });
  return {
    setup: setup.filter(Boolean).join("\n") || null,
    ci,
    sources: { setup: source(notInstalled), ci: source(borrowed) },
    toolchains: found.pins,
    not_run: found.notRun,
  };
}

function configured(commands: Commands, { setup, ci }: Config): Commands {
  return {
    ...commands,
    setup: (setup.command ?? commands.setup) || null,
    ci: (ci.command ?? commands.ci) || null,
    sources: {
      setup: setup.command === undefined ? commands.sources.setup : CONFIGURED,
      ci: ci.command === undefined ? commands.sources.ci : CONFIGURED,
    },
    not_run: ci.command === undefined ? commands.not_run : [],
  };
}

/** The configured commands, and where the config is silent, those that the manifests suggest. */
export async function commandsByManifests(project: Project, config: Config): Promise<Commands> {
  return configured(fromManifests(await findSubprojects(project)), config);
}

/** The candidate ways to install and check a repository, best first. Configured commands override each of them. */
export async function inferCommands(
  project: Project,
  config: Config,
  env: NodeJS.ProcessEnv,
): Promise<[Commands, ...Commands[]]> {
  const parts = await findSubprojects(project);
  const files = project.find(/^\.github\/workflows\/[^/]+\.ya?ml$/);
  const environment = { isOnMachine: (pin: Pin) => isOnMachine(pin, env), variables: Object.keys(config.ci.env) };
  const found =
    files.length > 0
      ? await (await import("./workflows/workflow-commands.js")).workflowCommands(project, files, environment)
      : null;
  // If the workflow's way to run the tests fails here, its other checks still count beside the manifests' way.
  const variants = found
    ? [found, { ...found, checks: found.checks.filter(({ command }) => !runsTests(command)) }]
    : [];
  const fromWorkflow = { toolchains: found?.pins ?? [], not_run: found?.notRun ?? [] };
  const candidates = [
    ...variants.filter(({ checks }) => checks.length > 0).map((each) => fromWorkflows(each, parts)),
    ...[parts, await findSubprojects(project, { useFallback: true })].map((each) => ({
      ...fromManifests(each),
      ...fromWorkflow,
    })),
  ];
  const all = candidates.map((each) => configured(each, config));
  const textOf = ({ setup, ci }: Commands) => JSON.stringify([setup, ci].map((script) => stepsOf(script ?? "")));
  const unique = all.filter((each, index) => all.findIndex((other) => textOf(other) === textOf(each)) === index);
  return unique as [Commands, ...Commands[]];
}

/** The first way to install and check a commit. It has not been tried. */
export async function resolveCommands(git: Git, commit: string, config: Config, env = process.env): Promise<Commands> {
  return (await inferCommands(await Project.at(git, commit), config, env))[0];
}

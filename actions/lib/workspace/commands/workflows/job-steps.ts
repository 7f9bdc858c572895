import { posix } from "node:path";
import { shellWord } from "../../../base/text.js";
import type { Commands } from "../../../run/check-commands.js";
import type { Project } from "../../project.js";
import { labelOf, stepsOf, wordsOf, type Step } from "../../shell.js";
import { versionIn } from "../../toolchains/pins.js";
import type { Pin, ToolName } from "../../toolchains/versions.js";
import { NEEDS_EVENT, type JobStep } from "./jobs.js";
import { adapted, kindOf } from "./step-kinds.js";

export type NotRun = Commands["not_run"][number];

/** What Harness can take from one job. */
export interface JobSteps {
  setup: (Step & { isProjects: boolean })[];
  checks: Step[];
  notRun: NotRun[];
  /** Why none of it can be taken. */
  obstacle: string | null;
}

/** Actions that ready the runner or carry files away, and check nothing. */
const PLUMBING =
  /checkout|cache|setup|install|toolchain|upload|codecov|coveralls|harden-runner|msvc|paths-filter|alls-green|comment|label|report|drafter/i;

const SETUP_INPUTS: [ToolName, action: RegExp, input: string][] = [
  ["node", /setup-node/, "node-version"],
  ["python", /setup-(python|uv|pdm)/, "python-version"],
  ["go", /setup-go/, "go-version"],
  ["java", /setup-java/, "java-version"],
  ["bun", /setup-bun/, "bun-version"],
  ["rust", /toolchain|setup-rust/, "toolchain"],
];
const SETUP_COMMANDS: [ToolName, RegExp][] = [
  ["node", /^nvm install (?:--\S+ )*(\S+)/m],
  ["rust", /\brustup (?:default|override set) ['"]?([\w.-]+)/],
];

/** The toolchains that a job's steps ask for. */
export async function pinsOf(project: Project, steps: JobStep[], from: string): Promise<Pin[]> {
  const pins: Pin[] = [];
  for (const { uses, run, with: given } of steps) {
    for (const [tool, pattern] of SETUP_COMMANDS) {
      const version = pattern.exec(run ?? "")?.[1];
      if (version) pins.push({ tool, version, from });
    }
    const [tool, , input = ""] = SETUP_INPUTS.find(([, action]) => action.test(uses ?? "")) ?? [];
    if (!tool) continue;
    const file = given[`${input}-file`];
    const byRef = /rust-toolchain@(stable|beta|nightly|miri|clippy|\d+\.[\d.]+)$/
      .exec(uses ?? "")?.[1]
      ?.replace(/miri|clippy/, "nightly");
    // Of several versions, the last is the default.
    const version =
      given[input]?.trim().split("\n").at(-1) ||
      byRef ||
      (file && (await versionIn(project, tool, posix.normalize(file))));
    const components = given.components?.split(/[\s,]+/).filter(Boolean);
    if (version || tool === "bun") pins.push({ tool, version: version || "", from, ...(components && { components }) });
  }
  return pins;
}

/** Quoted, but for the folders that only the shell knows. */
function shellText(text: string): string {
  return text
    .split(/(\$\{(?:GITHUB_WORKSPACE|RUNNER_TEMP)\})/)
    .map((part, index) => (index % 2 === 1 ? `"${part}"` : part && shellWord(part)))
    .join("");
}

/** What `echo X=1 >>$GITHUB_ENV` and its like do for later steps, as a line of shell. */
function exportOf(command: string): string | null {
  const [program, ...words] = wordsOf(command);
  const [, file] = />> *"?\$\{?GITHUB_(ENV|PATH)\b/.exec(command) ?? [];
  if (program !== "echo" || words.length !== 1 || !file) return null;
  if (file === "PATH") return `export PATH=${words[0]}:"$PATH"`;
  return /^["']?\w+=/.test(words[0] ?? "") ? `export ${words[0]}` : null;
}

function contextOf({ env, folder }: JobStep, checkoutPath: string, configured: string[]): string[] {
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value !== null && /^[A-Za-z_]\w*$/.test(name) && !configured.includes(name) ? [`${name}=${shellText(value)}`] : [],
  );
  const path = posix.relative(`/${checkoutPath}`, `/${folder.replace(/^\$\{GITHUB_WORKSPACE\}/, ".")}`);
  return [
    ...(variables.length > 0 ? [`export ${variables.join(" ")}`] : []),
    ...(path ? [`cd ${shellText(`./${path}`)}`] : []),
  ];
}

function obstacleIn({ uses, with: given }: JobStep): string | null {
  if (/download-artifact/.test(uses ?? "")) return "needs another job's artifact";
  return /^actions\/checkout/.test(uses ?? "") && given.repository ? "needs another repository" : null;
}

const REASONS = { publish: "publishes", network: "needs the network" };

/** Sorts a job's commands into those that install, those that check, and those that are left out. `configured` variables keep the config's values. */
export function sortSteps(steps: JobStep[], configured: string[]): JobSteps {
  const sorted: JobSteps = { setup: [], checks: [], notRun: [], obstacle: steps.map(obstacleIn).find(Boolean) ?? null };
  const checkoutPath = steps.find(({ uses }) => uses?.startsWith("actions/checkout"))?.with.path ?? ".";
  // Its plugins choose tox's environments for the job's Python, but only where they see this.
  const exported = steps.some(({ run }) => run?.includes("tox-gh")) ? ["export GITHUB_ACTIONS=true"] : [];

  for (const step of steps) {
    const action = step.uses?.replace(/^([\w-][^/]*\/[^/@]+).*/, "$1");
    if (action && !PLUMBING.test(step.uses ?? "")) sorted.notRun.push({ check: action, reason: "is an action" });
    for (const { context, command } of stepsOf(step.run ?? "")) {
      const kind = kindOf(command, step.name);
      const own = {
        context: [...exported, ...contextOf(step, checkoutPath, configured), ...context],
        command: adapted(command),
      };
      const reason = kind === "publish" || kind === "network" ? REASONS[kind] : step.obstacle;
      const variable = step.obstacle === null && exportOf(command);
      if (variable) exported.push(variable);
      else if (kind === "skip" || />> *"?\$\{?GITHUB_(ENV|PATH|OUTPUT)/.test(command)) continue;
      else if (reason !== null) sorted.notRun.push({ check: labelOf({ context: [], command }), reason });
      else if (/\$\{?GITHUB_(SHA|REF|BASE_REF|HEAD_REF|EVENT)|\borigin\//.test(command))
        sorted.notRun.push({ check: command, reason: NEEDS_EVENT });
      else if (kind === "edit") sorted.obstacle ??= "changes the source or its dependencies first";
      else if (kind === "check") sorted.checks.push(own);
      else sorted.setup.push({ ...own, isProjects: kind === "install" });
    }
  }
  return sorted;
}

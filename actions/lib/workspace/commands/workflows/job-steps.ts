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

/** The steps of one workflow job, grouped by how Harness uses them. */
export interface JobSteps {
  setup: (Step & { installsProject: boolean })[];
  checks: Step[];
  notRun: NotRun[];
  /** Why the whole job cannot be used. */
  skipReason: string | null;
}

const FIXES = /( --(fix|write)|[ :]fix)( |$)(?!.*--exit-non-zero-on-fix)/;

/** Actions that prepare the runner or upload files, and check nothing. */
const NON_CHECK_ACTION =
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

/** Quotes a text for the shell, but leaves the variables that name the runner's folders to be expanded. */
function shellText(text: string): string {
  return text
    .split(/(\$\{(?:GITHUB_WORKSPACE|RUNNER_TEMP)\})/)
    .map((part, index) => (index % 2 === 1 ? `"${part}"` : part && shellWord(part)))
    .join("");
}

/** Turns a command such as `echo X=1 >>$GITHUB_ENV` into the `export` that has the same effect on later steps. */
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

function skipReasonOfStep({ uses, with: given }: JobStep): string | null {
  if (/download-artifact/.test(uses ?? "")) return "needs another job's artifact";
  return /^actions\/checkout/.test(uses ?? "") && given.repository ? "needs another repository" : null;
}

const REASONS = { publish: "publishes", network: "needs the network" };

/** Groups a job's commands into setup, checks and those left out. `configured` variables keep the config's values. */
export function classifySteps(steps: JobStep[], configured: string[]): JobSteps {
  const result: JobSteps = {
    setup: [],
    checks: [],
    notRun: [],
    skipReason: steps.map(skipReasonOfStep).find(Boolean) ?? null,
  };
  const checkoutPath = steps.find(({ uses }) => uses?.startsWith("actions/checkout"))?.with.path ?? ".";
  // tox-gh chooses tox's environments for the job's Python, but only when this variable is set.
  const exported = steps.some(({ run }) => run?.includes("tox-gh")) ? ["export GITHUB_ACTIONS=true"] : [];

  const comparesFiles = steps.some(({ run }) => /\bgit (diff|status)\b/.test(run ?? ""));

  for (const step of steps) {
    const action = step.uses?.replace(/^([\w-][^/]*\/[^/@]+).*/, "$1");
    if (action && !NON_CHECK_ACTION.test(step.uses ?? ""))
      result.notRun.push({ check: action, reason: "is an action" });
    for (const { context, command } of stepsOf(step.run ?? "")) {
      const kind = kindOf(command, step.name);
      const own = {
        context: [...exported, ...contextOf(step, checkoutPath, configured), ...context],
        command: adapted(command),
      };
      const reason = kind === "publish" || kind === "network" ? REASONS[kind] : step.skipReason;
      const variable = step.skipReason === null && exportOf(command);
      if (variable) exported.push(variable);
      else if (kind === "skip" || />> *"?\$\{?GITHUB_(ENV|PATH|OUTPUT)/.test(command)) continue;
      else if (reason !== null) result.notRun.push({ check: labelOf({ context: [], command }), reason });
      else if (/\$\{?GITHUB_(SHA|REF|BASE_REF|HEAD_REF|EVENT)|\borigin\//.test(command))
        result.notRun.push({ check: command, reason: NEEDS_EVENT });
      else if (kind === "check" && FIXES.test(command) && !comparesFiles)
        result.notRun.push({ check: command, reason: "fixes files, which would hide what a later check finds" });
      else if (kind === "edit") result.skipReason ??= "changes the source or its dependencies first";
      else if (kind === "check") result.checks.push(own);
      else result.setup.push({ ...own, installsProject: kind === "install" });
    }
  }
  return result;
}

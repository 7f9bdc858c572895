import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { Config } from "../config/schema.js";
import { pinnedManager } from "./ecosystems/node.js";
import { commandsOf } from "./infer.js";
import { isManifest } from "./path-kinds.js";
import type { Project } from "./project.js";
import { strictScript } from "./shell/strict.js";

/** How one commit's dependencies are installed. */
export interface Recipe {
  /** As the user wrote it, or as it was inferred. */
  command: string;
  script: string;
  /** The form that brings lock files up to date with the manifests. */
  updateScript: string;
  /** Equal for commits that need the same dependencies. */
  key: string;
}

const UNLOCKED: [RegExp, string][] = [
  [/\bnpm ci\b/g, "npm install"],
  [/\b(pnpm [^&;|\n]*)--frozen-lockfile/g, "$1--no-frozen-lockfile"],
  [/ --(frozen-lockfile|immutable|locked|frozen)(?![\w-])/g, ""],
  [/\bgo mod download\b/g, "go mod tidy && if [ -f vendor/modules.txt ]; then go mod vendor; fi"],
  [/\bpoetry install\b/g, "poetry lock && poetry install"],
];

/** In the sandbox the home is a mount of its own, so pnpm would put its store among the repository's files. */
const PNPM_STORE = 'pnpm config set --global store-dir "$HOME/.local/share/pnpm/store"';

/** Go's build cache goes by content, so it cannot be stale. Cold, it has every check compile the standard library. */
function withGoBuildCache(command: string): string {
  const compile = "timeout 300 go vet ./... >/dev/null 2>&1 || true";
  return command.replace(/\bgo mod download(?= &&|\)|$)/g, (download) => `${download} && { ${compile}; }`);
}

async function nodeTool(project: Project, name: string, usualVersion: string): Promise<string> {
  const pinned = await pinnedManager(project);
  const install = (spec: string) => `npm install --global --prefix "$HOME/.local" --loglevel error ${spec}`;
  if (pinned?.name !== name) return `type ${name} >/dev/null 2>&1 || ${install(`${name}@${usualVersion}`)}`;
  const isModernYarn = name === "yarn" && !pinned.version.startsWith("1.");
  return install(`${isModernYarn ? "@yarnpkg/cli-dist" : name}@${pinned.version}`);
}

function pythonTool(name: string): string {
  const venv = `"$HOME/.local/share/${name}-tool"`;
  const install = `python3 -m venv ${venv} && ${venv}/bin/pip install --quiet ${name}`;
  const link = `mkdir -p "$HOME/.local/bin" && ln -s ${venv}/bin/${name} "$HOME/.local/bin/"`;
  return `${name} --version >/dev/null 2>&1 || { ${install} && ${link}; }`;
}

/** Hosted runners lack pnpm, uv and poetry, and the system's Python is not ours to install into. */
async function prerequisites(project: Project, command: string): Promise<string[]> {
  const uses = (name: string) => new RegExp(`(^|[\\s;&|(])${name}\\s`).test(command);
  const steps: string[] = [];
  if (uses("pnpm")) steps.push(await nodeTool(project, "pnpm", "10"), PNPM_STORE);
  if (uses("yarn")) steps.push(await nodeTool(project, "yarn", "1"));
  steps.push(...["uv", "poetry"].filter(uses).map(pythonTool));
  if (uses("pip3?") && !command.includes("venv")) steps.push("[ -d .venv ] || python3 -m venv .venv");
  return steps;
}

function keyOf(project: Project, command: string): string {
  const named = new Set(command.split(/[\s;&|()<>'"=]+/).map((word) => posix.normalize(word)));
  if (named.has("make")) named.add("Makefile").add("makefile").add("GNUmakefile");
  const inputs = [...project.files].filter(([path]) => named.has(path) || isManifest(path));
  return createHash("sha256")
    .update(JSON.stringify([command, inputs]))
    .digest("hex");
}

/** Null when the commit needs no setup. */
export async function recipeOf(project: Project, config: Config): Promise<Recipe | null> {
  const { setup: command } = await commandsOf(project, config);
  if (command === null) return null;
  const preamble = (await prerequisites(project, command)).map((step) => `${step} || exit\n`).join("");
  const update = UNLOCKED.reduce((text, [locked, unlocked]) => text.replace(locked, unlocked), command);
  return {
    command,
    script: preamble + (await strictScript(withGoBuildCache(command))),
    updateScript: preamble + (await strictScript(update)),
    key: keyOf(project, command),
  };
}

import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { Config } from "../../config/schema.js";
import type { Commands, CommandSource } from "../../run/check-commands.js";
import { commandsByManifests } from "../commands/infer.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import { isManifest } from "../path-kinds.js";
import type { Project } from "../project.js";
import { stepsOf, strictScript, wordsOf } from "../shell.js";

/** How one commit's dependencies are installed. */
export interface Recipe {
  /** As the user wrote it, or as it was inferred. */
  command: string;
  source: CommandSource;
  script: string;
  /** The form that brings lock files up to date with the manifests. */
  updateScript: string;
  /** Equal for commits that need the same dependencies. */
  key: string;
}

/** Applied in order, these turn a setup command into one that updates the lock files. */
const UNLOCKED: [RegExp, string][] = [
  ...ECOSYSTEMS.flatMap(({ unlock = [] }) => unlock),
  [/ --(frozen-lockfile|immutable|locked|frozen)(?![\w-])/g, ""],
];

/**
 * Checks have no network, but many download things as they run. So setup ends with steps that download the same things
 * without running a test. Such a step may fail: the check that needed it then reports why.
 */
async function downloadsFor(project: Project, scripts: string[]): Promise<string[]> {
  const steps = scripts.flatMap(stepsOf);
  const lines: string[] = [];
  for (const ecosystem of ECOSYSTEMS) {
    const own = new Set<string>();
    for (const { context, command } of steps) {
      const download = await ecosystem.download?.(wordsOf(command), project);
      if (download) own.add(`(\n${[...context, download].join("\n")}\n) || true`);
    }
    if (own.size === 0 || ecosystem.cleanUpAfterDownload === undefined) lines.push(...own);
    else {
      const start = 'copy=$(mktemp -d) && cp -a . "$copy" && cd "$copy" && GITHUB_WORKSPACE=$copy || exit';
      lines.push(`(\n${[start, ...own, ecosystem.cleanUpAfterDownload, 'rm -rf "$copy"'].join("\n")}\n) || true`);
    }
  }
  return lines;
}

function keyOf(project: Project, script: string): string {
  const named = new Set(script.split(/[\s;&|()<>'"=]+/).map((word) => posix.normalize(word)));
  if (named.has("make")) named.add("Makefile").add("makefile").add("GNUmakefile");
  const inputs = [...project.files].filter(([path]) => named.has(path) || isManifest(path));
  return createHash("sha256")
    .update(JSON.stringify([script, inputs]))
    .digest("hex");
}

async function recipeOf(project: Project, setup: string, ci: string, source: CommandSource): Promise<Recipe | null> {
  const tools = await Promise.all(ECOSYSTEMS.map(async (each) => (await each.tools?.(project, { setup, ci })) ?? []));
  const before = tools.flat().map((step) => `${step} || exit`);
  const after = await downloadsFor(project, [setup, ci]);
  if (setup === "" && before.length + after.length === 0) return null;
  const own = (script: string) => `(${strictScript(script || ":")}\n)\nstatus=$?; [ $status = 0 ] || exit $status`;
  const unlocked = (script: string) => UNLOCKED.reduce((text, [locked, free]) => text.replace(locked, free), script);
  const script = [...before, own(setup), ...after].join("\n");
  return {
    command: setup || "what CI downloads",
    source,
    script,
    updateScript: [...before, own(unlocked(setup)), ...after].join("\n"),
    key: keyOf(project, script),
  };
}

/**
 * Returns a function that gives a commit's recipe, or null when it needs no setup. A setup command that was inferred
 * from the base's manifests is inferred again from each commit's.
 */
export async function recipeMaker(base: Project, config: Config, given: Commands | null) {
  const suggested = await commandsByManifests(base, config);
  const { setup, ci, sources } = given ?? suggested;
  // Nothing derived from a command that a model proposed may run with the secrets, not even its downloads.
  const skipsCiDownloads =
    sources.ci.kind === "model" && sources.setup.kind !== "model" && config.setup.secrets.length > 0;
  return async (project: Project): Promise<Recipe | null> => {
    if (config.setup.command === "") return null;
    const follows = setup === suggested.setup && sources.setup.kind === "manifest";
    const own = follows ? (await commandsByManifests(project, config)).setup : setup;
    return recipeOf(project, own ?? "", skipsCiDownloads ? "" : (ci ?? ""), sources.setup);
  };
}

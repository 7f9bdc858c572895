// Builds the untouched base once, for the tools that keep their output in the checkout. Later checkouts see the result
// read-only, and a shim copies it into place when the tool is called. So nothing is written back, and a check that
// builds nothing finds no output at all.
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../base/text.js";
import { Checkout, type CheckoutContext } from "../checkout/checkout.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import { BUILD_CACHE, uses, type BuildTool } from "../ecosystems/ecosystem.js";
import { isManifest } from "../path-kinds.js";
import type { Project } from "../project.js";
import { isLinter, runsTests, stepsOf, strictScript } from "../shell.js";
import type { BaseSetup } from "./base-setup.js";

/**
 * The cache keeps its own times. A source counts as built only if git finds it the same as the base's, and nothing
 * else differs that the tool could overlook. Every other file is made newer than the cache.
 */
const FUNCTIONS = `
only_sources_differ() (
  cd "$GITHUB_WORKSPACE" && git update-index -q --refresh
  prose=(':(exclude,glob)*.'{md,rst,lock} ':(exclude,glob)[!C]*.txt')
  edited=$(git diff --name-only --no-renames --diff-filter=M "$base" -- "\${sources[@]}") &&
    all=$(git diff --name-only --no-renames "$base" -- "\${prose[@]}" && git ls-files -o --exclude-standard -- "\${prose[@]}") &&
    [[ $all == "$edited" ]]
)
date_sources() (
  cd "$GITHUB_WORKSPACE" && mkdir ~/".$name-dated" 2>/dev/null || exit 0
  git ls-files -z --recurse-submodules | xargs -0r touch -ch --
  if only_sources_differ; then
    comm -z23 <(git ls-files -z -- "\${sources[@]}" | sort -z) <(git diff -z --name-only "$base" | sort -z) |
      xargs -0r touch -ch -r "${BUILD_CACHE}/started" --
  fi
  git update-index -q --refresh
)`;

const variablesOf = ({ program }: BuildTool) => `name=${program} kept=${BUILD_CACHE}/${program}`;

function shimOf(tool: BuildTool, base: string, body: string): string {
  return `#!/usr/bin/env bash
${variablesOf(tool)} base=${base} sources=(${tool.sources.map(shellWord).join(" ")})
PATH=\${PATH//"${BUILD_CACHE}/bin:"}
real=$(type -P "$name") || { echo "$name: command not found" >&2; exit 127; }
${FUNCTIONS}
${body}
`;
}

/** CI's steps up to the last one that may build, less those that only test or lint. */
function buildSteps(ci: string, tools: BuildTool[]): string[] {
  const builds = (command: string) => tools.some(({ callers }) => uses(command, callers));
  const steps = stepsOf(ci).filter(({ command }) => builds(command) || !(runsTests(command) || isLinter(command)));
  return steps
    .slice(0, steps.findLastIndex(({ command }) => builds(command) || uses(command, "make")) + 1)
    .map(({ context, command }) => strictScript([...context, command].join("\n")));
}

/** Returns the cache's folder, or null when the project has nothing to keep. A step may fail: CI then reports why. */
export async function buildBase(context: CheckoutContext, project: Project, ci: string, base: BaseSetup | null) {
  const { config, history, log, sandbox } = context;
  const tools = ECOSYSTEMS.flatMap(({ manifests, buildTool: tool }) =>
    tool && uses(ci, tool.callers) && (uses(ci, tool.program) || project.has(manifests[0] ?? "")) ? [tool] : [],
  );
  // Build output names its folder, which is the same for each checkout only in the sandbox.
  if (tools.length === 0 || !sandbox.confined) return null;

  const { baseCommit } = history.repository;
  const dir = await mkdtemp(join(context.root, "build-"));
  const writeShims = async (bodyOf: (tool: BuildTool) => string) => {
    for (const tool of tools)
      await writeFile(join(dir, "bin", tool.program), shimOf(tool, baseCommit, bodyOf(tool)), { mode: 0o755 });
  };
  const template = await base?.template();
  await writeFile(join(dir, "started"), "");
  for (const name of ["bin", ...tools.map(({ program }) => program)]) await mkdir(join(dir, name));
  await writeShims(({ build }) => build);

  log.info("Building the base, so that each check starts warm");
  const checkout = await Checkout.create(context, baseCommit);
  try {
    await template?.copyTo(checkout, { isCheck: true });
    const deadline = Date.now() + config.ci.timeout_ms;
    const run = (script: string) =>
      checkout.run(`PATH=${BUILD_CACHE}/bin:$PATH; ${script}`, "write", {
        timeoutMs: Math.max(1, deadline - Date.now()),
        mounts: [{ source: dir, target: BUILD_CACHE, writable: true }],
      });
    for (const step of buildSteps(ci, tools)) if ((await run(step)).timedOut) return null;
    // What was built from edited sources is not the base's.
    if (!(await checkout.changedFiles()).every(isManifest)) return null;
    if ((await run(tools.map((tool) => `${variablesOf(tool)}${tool.keep}`).join("\n"))).exitCode === null) return null;
    await writeShims(({ restore }) => `${restore}\nexec "$real" "$@"`);
    return dir;
  } finally {
    await checkout.dispose();
  }
}

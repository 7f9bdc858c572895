import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Log } from "../../report/log.js";
import { remove } from "../folders.js";
import { LocalSystem, textOf } from "../sandbox/local-system.js";
import type { Mount, Sandbox, SandboxSpec } from "../sandbox/sandbox.js";
import { versionManagers } from "../sandbox/toolchains.js";
import { installerOf, otherToolchains, type Toolchain } from "./sources.js";
import { fits, PROBES, rangeOf, releaseLine, versionOf, type Pin, type ToolName } from "./versions.js";
import semver from "semver";

interface ToolchainOptions {
  /** An empty folder that lasts as long as the job's workspaces. */
  dir: string;
  env: NodeJS.ProcessEnv;
  log: Log;
  signal: AbortSignal;
  /** For each install. */
  timeoutMs: number;
}

/** The same in every job, since a cached virtualenv links to its Python. */
const CONFINED_DIR = "/toolchains";
const PROBE_TIMEOUT_MS = 60_000;

/** A toolchain and what its probe printed. The output is empty when the toolchain does not run. */
interface ProbedToolchain {
  toolchain: Toolchain;
  probeOutput: string;
}

/** A sandbox whose commands get the pinned toolchains, and a notice for each pin that is not met. */
export async function withToolchains(
  sandbox: Sandbox,
  pins: Pin[],
  options: ToolchainOptions,
): Promise<{ sandbox: Sandbox; notices: string[] }> {
  if (pins.length === 0) return { sandbox, notices: [] };
  const search = new ToolchainSearch(sandbox, options);
  const notices: string[] = [];
  await Promise.all([search.scratch, search.installs.source].map((folder) => mkdir(folder, { recursive: true })));
  try {
    // In the table's order, so that Gradle and Maven are tried on the JDK that they will get.
    for (const tool of Object.keys(PROBES) as ToolName[]) {
      const own = pins.filter((pin) => pin.tool === tool);
      const first = own.find(({ version }) => version !== "") ?? own[0];
      if (first === undefined) continue;
      const pin = narrowed(first, own);
      const { toolchain, probeOutput } = await search.find(pin);
      search.chosen.push({ variables: overrides(tool, own, probeOutput, search.system) }, toolchain);
      if (!fits(pin, probeOutput))
        notices.push(noticeOf([first, ...own].find((each) => !fits(each, probeOutput)) ?? pin, probeOutput));
    }
  } finally {
    await remove(search.scratch);
  }
  return { sandbox: search.sandboxWith(), notices };
}

class ToolchainSearch {
  readonly system: LocalSystem;
  readonly scratch: string;
  readonly installs: Mount;
  readonly chosen: Toolchain[] = [];

  constructor(
    private readonly sandbox: Sandbox,
    private readonly options: ToolchainOptions,
  ) {
    this.system = new LocalSystem(options.env, []);
    this.scratch = join(options.dir, "scratch");
    const source = join(options.dir, "installs");
    this.installs = { source, target: sandbox.confined ? CONFINED_DIR : source };
  }

  /** Tries the cheapest toolchain that fits, then the cheapest that nearly fits. Falls back on the one on PATH. */
  async find(wanted: Pin): Promise<ProbedToolchain> {
    const onPath = await this.probe(wanted.tool, {});
    if (fits(wanted, onPath.probeOutput)) return onPath;
    for (const pin of choicesFor(wanted)) {
      if (fits(pin, onPath.probeOutput)) return onPath;
      for (const toolchain of otherToolchains(pin, this.system)) {
        const existing = await this.probe(pin.tool, toolchain);
        if (fits(pin, existing.probeOutput)) return existing;
      }
      const installed = await this.install(pin);
      if (installed && fits(pin, installed.probeOutput)) return installed;
    }
    return onPath;
  }

  sandboxWith(...more: Toolchain[]): Sandbox {
    const { sandbox } = this;
    const toolchains = [...this.chosen, ...more];
    const variables = Object.fromEntries(toolchains.flatMap((each) => Object.entries(each.variables ?? {})));
    const programFolders = toolchains.flatMap(({ programFolder }) => programFolder ?? []);
    const existing = toolchains.flatMap(({ root }) =>
      root ? [{ source: root, target: root, isInstallation: true }] : [],
    );
    const withChosen = (spec: SandboxSpec): SandboxSpec => ({
      ...spec,
      programFolders,
      env: { ...variables, ...spec.env },
      mounts: [this.installs, ...existing, ...(spec.mounts ?? [])],
    });
    return {
      confined: sandbox.confined,
      paths: (spec) => sandbox.paths(spec),
      run: (spec, command, options) => sandbox.run(withChosen(spec), command, options),
    };
  }

  /** In the sandbox, so that a toolchain counts only if it runs there. */
  private async probe(tool: ToolName, toolchain: Toolchain): Promise<ProbedToolchain> {
    const spec = { workDir: this.scratch, homeDir: this.scratch };
    const options = { timeoutMs: PROBE_TIMEOUT_MS, signal: this.options.signal, title: `looking for ${tool}` };
    const result = await this.sandboxWith(toolchain).run(spec, `exec 2>/dev/null; ${PROBES[tool]}`, options);
    return { toolchain, probeOutput: result.exitCode === 0 ? result.output : "" };
  }

  private async install(pin: Pin): Promise<ProbedToolchain | null> {
    const { log, signal, timeoutMs } = this.options;
    // The folder is named after the pin, so that its path is the same in the next job.
    const name = `${pin.tool}-${pin.version}-${pin.components?.length ?? 0}`.replaceAll(/[^\w.-]/g, "_").slice(0, 60);
    const own = { source: join(this.installs.source, name), target: join(this.installs.target, name), writable: true };
    const installer = installerOf(pin, own.target);
    if (installer === null) return null;

    log.info(`Installing ${describePin(pin)}`);
    await mkdir(own.source, { recursive: true });
    const spec = { workDir: this.scratch, homeDir: this.scratch, network: true, mounts: [own] };
    const result = await this.sandboxWith().run(spec, installer.script, { timeoutMs, signal });
    if (result.exitCode === 0) return this.probe(pin.tool, installer.toolchain);
    log.detail(
      `Could not install ${describePin(pin)}`,
      result.timedOut ? "It ran past `setup.timeout_ms`." : result.output,
    );
    return null;
  }
}

/** The first pin, with the others' components and lower bounds: a workflow's Go 1.24 must still meet go.mod's 1.24.3. */
function narrowed(first: Pin, all: Pin[]): Pin {
  const pin = { ...first, components: [...new Set(all.flatMap(({ components = [] }) => components))] };
  const range = rangeOf(first);
  const least = range === null ? null : semver.minVersion(range);
  const bound = all.map(rangeOf).find((other) => other?.startsWith(">=") && least && semver.ltr(least, other));
  const both = `${range} ${bound}`;
  if (!bound || pin.tool === "rust" || pin.tool === "java" || both.includes("||")) return pin;
  if (semver.minVersion(both)) return { ...pin, version: both };
  // An older Go would itself switch to the one that go.mod names.
  return pin.tool === "go" ? { ...pin, version: bound } : pin;
}

/** The pins to try, best first. The fallback is Rust without the components, or another release of the same line. */
function choicesFor(pin: Pin): Pin[] {
  if (pin.tool === "rust") return pin.components?.length ? [pin, { ...pin, components: [] }] : [pin];
  const range = rangeOf(pin) ?? "*";
  const least = semver.minVersion(range);
  if (!least?.major) return [pin];
  const line = { ...pin, version: releaseLine(pin.tool, least) };
  // Gradle and Maven's plugins fail on a JDK that is newer than they are.
  if (pin.tool === "java" && range.startsWith(">")) return [line, pin];
  return semver.subset(range, line.version) && !semver.subset(line.version, range) ? [pin, line] : [pin];
}

/**
 * Variables that keep version managers, uv and Go from acting on the repository's pins themselves. They would fail when
 * they cannot download the pinned version.
 */
function overrides(tool: ToolName, pins: Pin[], probeOutput: string, system: LocalSystem): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const { variable, root } of versionManagers(system)) {
    const shim = { PYENV_ROOT: "python", NODENV_ROOT: "node" }[variable];
    const global = textOf(join(root, "version")).trim().split(/\s+/).join(":");
    if (shim === tool) variables[variable.replace("ROOT", "VERSION")] = global || "system";
  }
  const asdf = new RegExp(`^(${tool}(?:js|lang)?) +(\\S+)`, "m").exec(textOf(join(system.home, ".tool-versions")));
  if (asdf?.[1] && asdf[2]) variables[`ASDF_${asdf[1].toUpperCase()}_VERSION`] = asdf[2];

  const version = versionOf(tool, probeOutput);
  const unmet = pins.filter((pin) => !fits(pin, probeOutput));
  const sysroot = probeOutput.split("\n")[1] ?? "";
  if (tool === "rust" && sysroot.includes("/toolchains/")) variables.RUSTUP_TOOLCHAIN = basename(sysroot);
  // uv refuses a Python that `requires-python` rules out, so its own download is then the only way left.
  if (tool === "python" && version && unmet.length > 0 && !unmet.some(({ from }) => from.endsWith("pyproject.toml"))) {
    variables.UV_PYTHON = releaseLine(tool, version);
  }
  const unset = Object.fromEntries(Object.entries(variables).filter(([name]) => !system.env[name]));
  return tool === "go" && unmet.length > 0 ? { ...unset, GOTOOLCHAIN: "local" } : unset;
}

function describePin({ tool, version, components = [] }: Pin): string {
  return [tool, version, components.length > 0 && `with ${components.join(", ")}`].filter(Boolean).join(" ");
}

function noticeOf(pin: Pin, probeOutput: string): string {
  const version = versionOf(pin.tool, probeOutput);
  const outcome = version ? `Commands run with ${pin.tool} ${version.version}.` : "Commands run without it.";
  return `${pin.from} asks for ${describePin(pin)}, which is not on this machine and could not be installed. ${outcome}`;
}

import { execFile } from "node:child_process";
import semver, { type SemVer } from "semver";

export type ToolName = "node" | "python" | "go" | "rust" | "java" | "bun" | "gradle" | "maven";

export interface Pin {
  tool: ToolName;
  /** As written: "22", "20.x", "lts/*", ">=3.12", "nightly". Empty when the tool only has to be there. */
  version: string;
  /** The file that names it. */
  from: string;
  components?: string[];
}

/** Each prints the tool's version, and fails when the tool is missing. A build needs javac, which a JRE lacks. */
export const PROBES: Record<ToolName, string> = {
  node: "node --version",
  python: "python3 --version",
  go: "go version",
  rust: 'rustc --version && root=$(rustc --print sysroot) && echo "$root" && { cat "$root/lib/rustlib/components" || :; }',
  java: '"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1',
  bun: "bun --version",
  gradle: "gradle --version | grep ^Gradle",
  maven: "mvn --batch-mode --version",
};

const NODE_LINES = { erbium: 12, fermium: 14, gallium: 16, hydrogen: 18, iron: 20, jod: 22, krypton: 24 };
const NEWEST = /^(latest|current|node|stable|oldstable|system|lts(\/(\*|-\d))?)$/;

/** A Rust channel that no version number stands for. */
export const RUST_PREVIEW = /^(nightly|beta)(-\d{4}-\d\d-\d\d)?$/;

/** The version in a probe's output or a folder's name. */
export function versionOf(tool: ToolName, text: string): SemVer | null {
  const number = (/\d+(\.\d+)+/.exec(text) ?? /\d+/.exec(text))?.[0] ?? "";
  return semver.coerce(tool === "java" ? number.replace(/^1\./, "") : number);
}

/** The pin as a semver range. Null when it names something else, such as PyPy or a virtualenv. */
export function rangeOf({ tool, version }: Pin): string | null {
  const text = version.trim().toLowerCase();
  // Node's major version follows the year, so this admits the lines that have full support.
  if (NEWEST.test(text)) return tool === "node" && text !== "system" ? `>=${new Date().getFullYear() - 2002}` : "*";
  const named = Object.entries(NODE_LINES).find(([name]) => text === `lts/${name}`);
  if (named) return String(named[1]);
  if (tool === "java" && text !== "") {
    // Vendors number their builds in their own ways, as in temurin-17.0.5+8 and openjdk64-1.8.0.392.
    const [, bound = "", major] = /^(>=)?(?:[a-z][\w-]*?-)?(?:1\.)?(\d+)/.exec(text) ?? [];
    return major ? bound + major : null;
  }
  const range = text
    .replaceAll(/!=[^,]*|^go|(-dev|rc\d+)$/g, "")
    .replaceAll(/~=\s*(\d+\.\d+)(\.\d+)?/g, (_, minor: string, patch = "") => `${patch ? "~" : "^"}${minor}${patch}`)
    .replaceAll(/==+|,/g, " ");
  return semver.validRange(range) === null ? null : range.trim() || "*";
}

/** Names the releases that can replace each other: a major version, or a minor one where the major never changes. */
export function releaseLine(tool: ToolName, { major, minor }: SemVer): string {
  return ["python", "go", "rust"].includes(tool) ? `${major}.${minor}` : `${major}`;
}

/** Whether the toolchain whose probe printed this output satisfies the pin. */
export function fits(pin: Pin, probeOutput: string): boolean {
  const version = versionOf(pin.tool, probeOutput);
  if (version === null) return false;
  if (pin.tool === "rust") {
    const [, root = "", ...installed] = probeOutput.split("\n");
    if (pin.components?.some((name) => !installed.some((line) => line.startsWith(name)))) return false;
    if (RUST_PREVIEW.test(pin.version)) return new RegExp(`/${pin.version}-\\D[^/]*$`).test(root);
    if (/^rustc \S+-(nightly|beta)/.test(probeOutput) && !/^(>|$)/.test(pin.version)) return false;
  }
  const range = rangeOf(pin);
  return range !== null && semver.satisfies(version, range);
}

const PROBE_TIMEOUT_MS = 30_000;
const probed = new WeakMap<NodeJS.ProcessEnv, Partial<Record<ToolName, Promise<string>>>>();

/** Whether the machine's default toolchain fits. */
export async function isOnMachine(pin: Pin, env: NodeJS.ProcessEnv): Promise<boolean> {
  const outputs = probed.get(env) ?? {};
  probed.set(env, outputs);
  const output = (outputs[pin.tool] ??= new Promise((resolve) => {
    // In the user's checkout, a version manager would answer with the repository's own pin.
    const options = { cwd: "/", env, timeout: PROBE_TIMEOUT_MS };
    execFile("/bin/sh", ["-c", PROBES[pin.tool]], options, (error, stdout) => resolve(error ? "" : stdout));
  }));
  return fits(pin, await output);
}

import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import type { Project } from "../project.js";
import type { Pin, ToolName } from "./versions.js";

/** The files that name each tool's version. Those that give only a lower bound come last. */
const FILES: Record<ToolName, string[]> = {
  node: [".nvmrc", ".node-version", ".tool-versions", "package.json"],
  python: [".python-version", ".tool-versions", "pyproject.toml"],
  go: [".go-version", ".tool-versions", "go.work", "go.mod"],
  rust: ["rust-toolchain", "rust-toolchain.toml", ".tool-versions", "Cargo.toml"],
  java: [".java-version", ".tool-versions", "pom.xml", "build.gradle", "build.gradle.kts"],
  bun: [".bun-version", ".tool-versions", "package.json"],
  gradle: ["gradle/wrapper/gradle-wrapper.properties", ".tool-versions"],
  maven: [".tool-versions"],
};

/** Files that show that a tool is needed, in any version. */
const NEEDED_FOR: [ToolName, string[]][] = [
  ["bun", ["bun.lock", "bun.lockb"]],
  ["gradle", ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]],
  ["maven", ["pom.xml"]],
];

type Reader = (text: string, tool: ToolName) => string | undefined;

const readGoModule: Reader = (text) => atLeast((/^toolchain\s+go(\S+)/m.exec(text) ?? /^go\s+(\S+)/m.exec(text))?.[1]);
const readGradleBuild: Reader = (text) => atLeast(/(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)\)/.exec(text)?.[1]);

/** By file name. Any other file holds the version alone. */
const READERS: Record<string, Reader> = {
  ".tool-versions": (text, tool) => new RegExp(`^\\s*${tool}(?:js|lang)?[ \\t]+([^\\s#]+)`, "m").exec(text)?.[1],
  "package.json": (text, tool) =>
    new RegExp(`^${tool}@([^+]+)`).exec(stringIn(JSON.parse, text, ["packageManager"]) ?? "")?.[1] ??
    stringIn(JSON.parse, text, [`volta.${tool}`, `engines.${tool}`]),
  "pyproject.toml": (text) => stringIn(parseToml, text, ["project.requires-python", "tool.poetry.dependencies.python"]),
  "Cargo.toml": (text) =>
    atLeast(stringIn(parseToml, text, ["package.rust-version", "workspace.package.rust-version"])),
  "rust-toolchain": (text) => (text.includes("[toolchain]") ? readRustToolchain(text) : firstLine(text)),
  "rust-toolchain.toml": readRustToolchain,
  "go.mod": readGoModule,
  "go.work": readGoModule,
  "pom.xml": (text) => atLeast(/<(?:maven\.compiler\.(?:release|source)|java\.version)>\s*([\d.]+)/.exec(text)?.[1]),
  "build.gradle": readGradleBuild,
  "build.gradle.kts": readGradleBuild,
  "gradle-wrapper.properties": (text) => /^\s*distributionUrl\b.*gradle-(\d[\d.]*)-/m.exec(text)?.[1],
};

/**
 * The root's pins. For a tool that the root does not pin, those of the first subproject that does, as in `frontend/`.
 */
export async function pinsInFiles(project: Project): Promise<Pin[]> {
  const places = [".", ...project.subprojects()];
  const pins: Pin[] = [];
  for (const tool of Object.keys(FILES) as ToolName[]) {
    // A nested Gradle build is most often an app's Android part, which no check builds.
    for (const folder of tool === "gradle" ? ["."] : places) {
      if (pins.at(-1)?.tool === tool) break;
      for (const name of FILES[tool]) pins.push(...(await pinIn(project, tool, posix.join(folder, name))));
    }
  }
  for (const [tool, names] of NEEDED_FOR) {
    const from = names.find((name) => project.has(name));
    if (from) pins.push({ tool, version: "", from });
  }
  return pins;
}

export async function versionIn(project: Project, tool: ToolName, path: string): Promise<string | null> {
  const text = await project.read(posix.normalize(path));
  const name = posix.basename(path);
  const read = Object.hasOwn(READERS, name) ? READERS[name] : firstLine;
  return text === "" ? null : (read?.(text, tool) ?? null);
}

async function pinIn(project: Project, tool: ToolName, from: string): Promise<Pin[]> {
  const version = await versionIn(project, tool, from);
  if (version === null) return [];
  if (!from.includes("rust-toolchain")) return [{ tool, version, from }];
  const text = await project.read(from);
  const listed = (key: string) => [valueIn(parseToml, text, key)].flat().filter((item) => typeof item === "string");
  const targets = listed("toolchain.targets").map((target) => `rust-std-${target}`);
  return [{ tool, version, from, components: [...listed("toolchain.components"), ...targets] }];
}

function readRustToolchain(text: string): string {
  return stringIn(parseToml, text, ["toolchain.channel"]) ?? "";
}

function firstLine(text: string): string | undefined {
  return /^[ \t]*([^\s#][^#\r\n]*)/m.exec(text)?.[1]?.trim();
}

function atLeast(version: string | undefined): string | undefined {
  return version && `>=${version}`;
}

function stringIn(parse: (text: string) => unknown, text: string, keys: string[]): string | undefined {
  return keys.map((key) => valueIn(parse, text, key)).find((value) => typeof value === "string");
}

/** A file that does not parse pins nothing: its own tool will say what is wrong with it. */
function valueIn(parse: (text: string) => unknown, text: string, key: string): unknown {
  try {
    return key.split(".").reduce<unknown>((value, name) => Reflect.get(Object(value) as object, name), parse(text));
  } catch {
    return undefined;
  }
}

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { shellWord } from "../../base/text.js";
import { entriesOf, realPath, textOf, type LocalSystem } from "../sandbox/local-system.js";
import { versionManagers } from "../sandbox/toolchains.js";
import { rangeOf, releaseLine, RUST_PREVIEW, versionOf, type Pin, type ToolName } from "./versions.js";
import semver from "semver";

/** How commands get a toolchain. */
export interface Toolchain {
  /** Its folder on the machine, unless Harness installed it or every command sees it. */
  root?: string;
  programFolder?: string;
  variables?: Record<string, string>;
}

/** Where runners and version managers keep other versions. `*` stands for any name. */
const INSTALL_LOCATIONS: Record<ToolName, string[]> = {
  node: ["$RUNNER_TOOL_CACHE/node/*/$ARCH", "$HOME/.nvm/versions/node/*", "$NODENV_ROOT/versions/*"],
  python: ["$RUNNER_TOOL_CACHE/Python/*/$ARCH", "$PYENV_ROOT/versions/*"],
  go: ["$RUNNER_TOOL_CACHE/go/*/$ARCH", "$HOME/sdk/*"],
  rust: ["$RUSTUP_HOME/toolchains/*"],
  java: ["$RUNNER_TOOL_CACHE/*/*/$ARCH", "/usr/lib/jvm/*", "$HOME/.sdkman/candidates/java/*"],
  bun: [],
  gradle: ["$HOME/.sdkman/candidates/gradle/*"],
  maven: ["$HOME/.sdkman/candidates/maven/*"],
};

const CONDA_PACKAGES = { node: "nodejs", python: "python", java: "openjdk", gradle: "gradle", maven: "maven" };
const HOME_VARIABLES: Partial<Record<ToolName, string>> = { go: "GOROOT", java: "JAVA_HOME" };

/** The machine's other toolchains that may fit. The oldest release line comes first, being nearest to a lower bound. */
export function otherToolchains(pin: Pin, system: LocalSystem): Toolchain[] {
  const { tool } = pin;
  const roots = Object.fromEntries(versionManagers(system).map(({ variable, root }) => [variable, root]));
  const variables: NodeJS.ProcessEnv = { ...system.env, ...roots, HOME: system.home, ARCH: process.arch };
  const managed = ["$ASDF_DATA_DIR", "$MISE_DATA_DIR"].flatMap((root) =>
    ["", "js", "lang"].map((ending) => `${root}/installs/${tool}${ending}/*`),
  );
  const folders = [...INSTALL_LOCATIONS[tool], ...(tool === "rust" ? [] : managed)]
    .flatMap((location) => expand(location, variables))
    .filter((folder) => existsSync(join(folder, "bin")) && system.mayMount(folder));
  // Through rustup's proxies, so that `cargo +nightly` still works.
  if (tool === "rust") return folders.map((folder) => ({ variables: { RUSTUP_TOOLCHAIN: basename(folder) } }));

  const range = rangeOf(pin);
  const matching = folders.flatMap((folder) => {
    const release = /^JAVA_VERSION="(.*)"/m.exec(textOf(join(folder, "release")))?.[1];
    const name = basename(folder.replace(new RegExp(`/${process.arch}$`), ""));
    const version = versionOf(tool, tool === "java" ? (release ?? "") : name);
    return version && range !== null && semver.satisfies(version, range) ? [{ folder, version }] : [];
  });
  return matching
    .toSorted(({ version: a }, { version: b }) =>
      releaseLine(tool, a) === releaseLine(tool, b) ? b.compare(a) : a.compare(b),
    )
    .map(({ folder }) => realPath(folder) ?? folder)
    .map((root) => ({ root, ...toolchainAt(tool, root) }));
}

function expand(location: string, variables: NodeJS.ProcessEnv): string[] {
  let paths = ["/"];
  for (const part of location.split("/")) {
    const name = part.startsWith("$") ? variables[part.slice(1)] : part;
    if (name === undefined) return [];
    paths = paths.flatMap((path) =>
      name === "*" ? entriesOf(path).map((entry) => join(path, entry.name)) : [join(path, name)],
    );
  }
  return paths;
}

function toolchainAt(tool: ToolName, root: string): Toolchain {
  const home = HOME_VARIABLES[tool];
  return { programFolder: join(root, "bin"), variables: home ? { [home]: root } : {} };
}

/** The script that installs the pin under the empty folder `prefix`, and its result. Null when nothing can. */
export function installerOf(pin: Pin, prefix: string): { script: string; toolchain: Toolchain } | null {
  const { tool } = pin;
  const range = rangeOf(pin);
  const least = range === null ? null : semver.minVersion(range);
  const installer = (lines: string[], toolchain = toolchainAt(tool, join(prefix, "root"))) => ({
    script: ["set -e", `prefix=${shellWord(prefix)}`, ...lines].join("\n"),
    toolchain,
  });

  if (tool === "rust") {
    const channel = RUST_PREVIEW.test(pin.version) || /^\d+(\.\d+)+$/.test(pin.version) ? pin.version : "stable";
    if (range === null && channel === "stable") return null;
    const parts = ["clippy", "rustfmt", ...(pin.components ?? [])].map((name) =>
      shellWord(name.startsWith("rust-std-") ? name.replace("rust-std-", "--target=") : `--component=${name}`),
    );
    const lines = [
      `RUSTUP_HOME=$prefix rustup toolchain install ${channel} --profile minimal --no-self-update ${parts.join(" ")}`,
      'ln -s "$RUSTUP_HOME"/toolchains/* "$prefix/toolchains" || :',
    ];
    return installer(lines, { variables: { RUSTUP_HOME: prefix, RUSTUP_TOOLCHAIN: channel } });
  }
  if (range === null || least === null) return null;
  if (tool === "go") {
    const download = `root=$(GOROOT= GOTOOLCHAIN=go${least.version} GOMODCACHE=$prefix go env GOROOT)`;
    return installer([download, 'ln -s "$root" "$prefix/root"']);
  }
  if (tool === "bun") {
    const install = `npm install --global --prefix "$prefix/root" --fetch-retries 0 ${shellWord(`bun@${range}`)}`;
    return installer([install]);
  }

  // The range's oldest line if conda-forge has it, and otherwise the newest release.
  const line = releaseLine(tool, least);
  const specs = semver.valid(range) ? [`==${least.version}`] : [];
  if (specs.length === 0 && least.major > 0) specs.push(`>=${least.version},${line}.*`);
  if (semver.satisfies("999.0.0", range)) specs.push(`>=${least.version}`);
  // With their dependencies, Gradle and Maven would bring a JDK of their own.
  const flags = tool === "gradle" || tool === "maven" ? "--no-deps " : "";
  const create = `"$conda" create --yes --prefix "$prefix/root" --override-channels -c conda-forge ${flags}`;
  const lines = [
    'conda=$(command -v micromamba || command -v mamba || command -v conda) || { echo "No conda is on PATH."; exit 1; }',
    "export CONDA_PKGS_DIRS=$HOME/pkgs CONDA_REMOTE_MAX_RETRIES=1 MAMBA_REMOTE_MAX_RETRIES=1",
    specs.map((spec) => create + shellWord(CONDA_PACKAGES[tool] + spec)).join(" || "),
  ];
  if (tool !== "java") return installer(lines);
  const adoptJdk = [
    'home=$prefix/root; [ ! -d "$home/lib/jvm/bin" ] || home=$home/lib/jvm; ln -s "$home" "$prefix/jdk"',
    // The machine's trust store may hold the authority of a company's registry or proxy.
    'find "$home" -name cacerts -exec cp --remove-destination /etc/ssl/certs/java/cacerts {} \\; || :',
  ];
  return installer([...lines, ...adoptJdk], toolchainAt(tool, join(prefix, "jdk")));
}

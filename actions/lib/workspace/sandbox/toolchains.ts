import { existsSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, isProgram, isWithin, realPath, type LocalSystem } from "./local-system.js";

// pyenv.d is left out: its hooks rewrite the shims, which are read-only here, and would fail every `pip install`.
const SHIMMED = ["bin", "libexec", "shims", "versions", "version", "plugins"];

/** Version managers put only shims on PATH. A shim finds the real program through the home folder or `variable`. */
const MANAGERS = [
  { variable: "PYENV_ROOT", inHome: ".pyenv", parts: SHIMMED },
  { variable: "RBENV_ROOT", inHome: ".rbenv", parts: SHIMMED },
  { variable: "NODENV_ROOT", inHome: ".nodenv", parts: SHIMMED },
  { variable: "RUSTUP_HOME", inHome: ".rustup", parts: ["toolchains", "settings.toml", "update-hashes"] },
  { variable: "ASDF_DATA_DIR", inHome: ".asdf", parts: ["bin", "lib", "shims", "installs", "plugins"] },
  { variable: "MISE_DATA_DIR", inHome: ".local/share/mise", parts: ["shims", "installs", "plugins"] },
];

export function versionManagers(system: LocalSystem): { variable: string; root: string; paths: string[] }[] {
  return MANAGERS.flatMap(({ variable, inHome, parts }) => {
    const root = resolve(system.env[variable] || join(system.home, inHome));
    return existsSync(root) ? [{ variable, root, paths: parts.map((part) => join(root, part)) }] : [];
  });
}

/** A folder with one of these is one whole installation: conda, a virtualenv, Go, a JDK, Maven, Homebrew. */
const INSTALLATION_MARKS = ["conda-meta", "pyvenv.cfg", "pkg/tool", "lib/jvm.cfg", "jre/lib", "bin/m2.conf", "Cellar"];

/** Any other folder above a `bin`, such as ~/.cargo, may hold credentials, so only these parts of it are mounted. */
const PREFIX_PARTS = ["lib", "lib64", "libexec", "include", "share"];

/** The files and folders that the programs on PATH need. */
export function toolchainPaths(system: LocalSystem): string[] {
  const paths = new Set(versionManagers(system).flatMap((manager) => manager.paths));
  const folders = new Set(system.programFolders());

  const addProgram = (program: string) => {
    if (basename(dirname(program)) === "bin") folders.add(dirname(program));
    paths.add(packageTreeOf(program) ?? program);
  };
  addProgram(process.execPath);
  // Build tools find these by their variables, so they need not be on PATH.
  for (const [name, value] of Object.entries(system.env)) {
    if (value && /^(JAVA_HOME(_\d+_\w+)?|GOROOT)$/.test(name)) folders.add(resolve(value, "bin"));
  }

  // Links lead to further folders, which the loop reaches as the set grows.
  for (const folder of folders) {
    if (!system.mayMount(folder)) continue;
    for (const path of [folder, ...installationOf(folder, system)]) paths.add(path);
    linkedPrograms(folder).forEach(addProgram);
  }
  return [...paths].filter((path) => system.mayMount(path));
}

function installationOf(folder: string, system: LocalSystem): string[] {
  const packages = packageTreeOf(folder);
  if (packages) return [packages];
  const prefix = dirname(folder);
  if (basename(folder) !== "bin" || realPath(prefix) === realPath(system.home)) return [];
  const isWhole = system.mayMount(prefix) && INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
  return isWhole ? [prefix] : PREFIX_PARTS.map((part) => join(prefix, part));
}

/** A Node program loads its dependencies from the outermost node_modules above it. */
function packageTreeOf(path: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
}

/** Each link's target as it is written and as it resolves: both must exist in the sandbox. */
function linkedPrograms(folder: string): string[] {
  const links = entriesOf(folder)
    .filter((entry) => entry.isSymbolicLink())
    .map((entry) => join(folder, entry.name))
    .filter((link) => leavesSystem(link) && isProgram(link));
  const realFolder = realPath(folder) ?? folder;
  return links.flatMap((link) => [resolve(realFolder, readlinkSync(link)), realPath(link) ?? link]);
}

/** All of /usr is mounted, so its many links within itself need not be followed. */
function leavesSystem(link: string): boolean {
  return !(isWithin(link, "/usr") && isWithin(realPath(link) ?? link, "/usr"));
}

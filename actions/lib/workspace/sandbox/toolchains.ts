import { existsSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, isProgram, isWithin, realPath, type HostSystem } from "./host-system.js";

// Without the hooks in pyenv.d, which fail every `pip install` by rewriting the read-only shims.
const SHIMMED = ["bin", "libexec", "shims", "versions", "version", "plugins"];

/** Their programs on PATH are only shims, which find the real ones through the home folder or this variable. */
const MANAGERS = [
  { variable: "PYENV_ROOT", inHome: ".pyenv", parts: SHIMMED },
  { variable: "RBENV_ROOT", inHome: ".rbenv", parts: SHIMMED },
  { variable: "NODENV_ROOT", inHome: ".nodenv", parts: SHIMMED },
  { variable: "RUSTUP_HOME", inHome: ".rustup", parts: ["toolchains", "settings.toml", "update-hashes"] },
  { variable: "ASDF_DATA_DIR", inHome: ".asdf", parts: ["bin", "lib", "shims", "installs", "plugins"] },
  { variable: "MISE_DATA_DIR", inHome: ".local/share/mise", parts: ["shims", "installs", "plugins"] },
];

export function versionManagers(host: HostSystem): { variable: string; root: string; paths: string[] }[] {
  return MANAGERS.flatMap(({ variable, inHome, parts }) => {
    const root = resolve(host.env[variable] || join(host.home, inHome));
    return existsSync(root) ? [{ variable, root, paths: parts.map((part) => join(root, part)) }] : [];
  });
}

/** A folder with one of these is one whole installation: conda, a virtualenv, Go, a JDK, Maven, Homebrew. */
const INSTALLATION_MARKS = ["conda-meta", "pyvenv.cfg", "pkg/tool", "lib/jvm.cfg", "jre/lib", "bin/m2.conf", "Cellar"];

/** Any other folder above a `bin`, such as ~/.cargo, may hold credentials, so only these parts are shown. */
const PREFIX_PARTS = ["lib", "lib64", "libexec", "include", "share"];

/** The files and folders that the programs on PATH need. */
export function toolchainPaths(host: HostSystem): string[] {
  const paths = new Set(versionManagers(host).flatMap((manager) => manager.paths));
  const folders = new Set(host.programFolders());

  const addProgram = (program: string) => {
    if (basename(dirname(program)) === "bin") folders.add(dirname(program));
    paths.add(packageTreeOf(program) ?? program);
  };
  addProgram(process.execPath);
  // Build tools find these by their variables, so they need not be on PATH.
  for (const [name, value] of Object.entries(host.env)) {
    if (value && /^(JAVA_HOME(_\d+_\w+)?|GOROOT)$/.test(name)) folders.add(resolve(value, "bin"));
  }

  // Links lead to further folders, which the loop reaches as the set grows.
  for (const folder of folders) {
    if (!host.mayShow(folder)) continue;
    for (const path of [folder, ...installationOf(folder, host)]) paths.add(path);
    linkedPrograms(folder).forEach(addProgram);
  }
  return [...paths].filter((path) => host.mayShow(path));
}

function installationOf(folder: string, host: HostSystem): string[] {
  const packages = packageTreeOf(folder);
  if (packages) return [packages];
  const prefix = dirname(folder);
  if (basename(folder) !== "bin" || realPath(prefix) === realPath(host.home)) return [];
  const isWhole = host.mayShow(prefix) && INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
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

/** /usr is shown whole, so its many links within itself need no following. */
function leavesSystem(link: string): boolean {
  return !(isWithin(link, "/usr") && isWithin(realPath(link) ?? link, "/usr"));
}

import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync, type Dirent } from "node:fs";
import { homedir, userInfo } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** True for the folder itself too. Both paths are absolute and normal. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || folder === "/" || path.startsWith(`${folder}/`);
}

/** Null when the path is missing or out of this user's reach. */
export function realPath(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Empty when the file is missing or out of this user's reach. */
export function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Relative entries are left out: they would find programs in the repository. */
function searchFolders(searchPath = ""): string[] {
  return searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, searchPath: string | undefined): string | undefined {
  return searchFolders(searchPath)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

const KERNEL_AND_SOCKETS = ["/run", "/var/run", "/proc", "/sys", "/dev"];
const SHARED_FOLDERS = ["/etc", "/tmp", "/var/tmp", "/var/lib", "/home"];
const PRIVATE_IN_HOME = [".config", ".ssh", ".cache", ".local/share"];

/** The machine that Harness runs on, and what commands must not see of it. */
export class LocalSystem {
  readonly home: string;
  private readonly homes: string[];
  private readonly hidden: string[];
  private readonly forbidden: string[];
  private readonly tooWide: string[];

  constructor(
    readonly env: NodeJS.ProcessEnv,
    hidden: string[],
  ) {
    this.home = resolve(env.HOME || homedir());
    this.homes = withRealPaths([this.home, ...accountHome()]).filter((home) => home !== "/");
    this.hidden = withRealPaths(env.RUNNER_TEMP ? [...hidden, env.RUNNER_TEMP] : hidden);
    this.forbidden = [...this.hidden, ...KERNEL_AND_SOCKETS];
    const privateFolders = this.homes.flatMap((home) => PRIVATE_IN_HOME.map((name) => join(home, name)));
    this.tooWide = [...SHARED_FOLDERS, ...privateFolders];
  }

  /** The paths that must be masked when they lie under a mounted folder. */
  secretPaths(): string[] {
    return [...new Set([...this.hidden, ...this.homes].flatMap((path) => realPath(path) ?? []))];
  }

  /** Whether a path that the environment names may be mounted. A part of the home folder may, but never all of it. */
  mayMount(path: string): boolean {
    const real = realPath(path);
    if (real === null) return false;
    return [path, real].every(
      (form) =>
        !this.forbidden.some((folder) => isWithin(form, folder)) &&
        !this.tooWide.some((folder) => isWithin(folder, form)),
    );
  }

  /** PATH with its links resolved, since version managers keep such links in /run. */
  programFolders(): string[] {
    const folders = searchFolders(this.env.PATH).flatMap((folder) => realPath(folder) ?? []);
    return [...new Set(folders)].filter((folder) => this.mayMount(folder));
  }
}

function withRealPaths(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => [resolve(path), realPath(path) ?? resolve(path)]))];
}

function accountHome(): string[] {
  try {
    const { uid, homedir } = userInfo();
    // Service accounts are given a system folder, such as /bin or /usr/sbin, in place of a home.
    return uid > 0 && /\/s?bin$/.test(homedir) ? [] : [homedir];
  } catch {
    // A container may run under a user id that has no account.
    return [];
  }
}

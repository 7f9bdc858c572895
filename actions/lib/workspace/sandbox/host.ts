import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { isWithin, realPath, searchFolders } from "./host-paths.js";

const KERNEL_AND_SOCKETS = ["/run", "/var/run", "/proc", "/sys", "/dev"];
const SHARED_FOLDERS = ["/etc", "/tmp", "/var/tmp", "/var/lib", "/home"];
const PRIVATE_IN_HOME = [".config", ".ssh", ".cache", ".local/share"];

/** The machine that Harness runs on, and what commands must not see of it. */
export class Host {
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

  /** What must be covered when it lies under a mounted folder. */
  secretPaths(): string[] {
    return [...new Set([...this.hidden, ...this.homes].flatMap((path) => realPath(path) ?? []))];
  }

  /** Whether a path that the environment names may be mounted. A part of the home folder may, but never all of it. */
  mayShow(path: string): boolean {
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
    return [...new Set(folders)].filter((folder) => this.mayShow(folder));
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

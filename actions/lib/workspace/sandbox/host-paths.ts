import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync, type Dirent } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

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
export function searchFolders(searchPath = ""): string[] {
  return searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, searchPath: string | undefined): string | undefined {
  return searchFolders(searchPath)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

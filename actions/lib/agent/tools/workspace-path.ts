import { lstat, readlink } from "node:fs/promises";
import { join } from "node:path";
import type { LeftOut, Workbench } from "../../workspace/workbench.js";
import { ToolError, type ToolContext } from "./tool.js";

type Roots = Pick<Workbench, "dir" | "commandDir" | "reach">;

export interface Location {
  /** The path as Harness's own process sees it. */
  absolute: string;
  /** The path from the workspace's root. The root itself is `.`. */
  relative: string;
}

const MAX_LINKS = 40;

/**
 * Resolves a model's path, which need not exist, to a place in the workspace and outside `.git`.
 * It walks link by link, because a link may dangle, or name the workspace as commands see it.
 */
export async function locate(roots: Roots, path: string, { followLast = true } = {}): Promise<Location> {
  if (path.includes("\0")) throw new ToolError("INVALID_INPUT", "A path cannot hold a NUL character. Remove it.");
  const outside = new ToolError("DENIED", `${path} leads outside the repository. Use a path relative to its root.`);
  const pending: string[] = [];
  let resolved: string[] = [];

  function enter(target: string): void {
    if (!target.startsWith("/")) return void pending.unshift(...partsOf(target));
    const root = [roots.commandDir, roots.dir].find((root) => `${target}/`.startsWith(`${root}/`));
    if (root === undefined) throw outside;
    resolved = [];
    pending.unshift(...partsOf(target.slice(root.length)));
  }

  enter(path);
  let links = 0;
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    if (isGitName(part)) throw new ToolError("DENIED", `${path} leads into .git. Use git commands to read history.`);
    if (part === "..") {
      if (resolved.pop() === undefined) throw outside;
      continue;
    }
    await roots.reach?.(join(...resolved, part));
    const follows = followLast || pending.length > 0;
    const target = follows ? await linkTarget(join(roots.dir, ...resolved, part)) : null;
    if (target === null) resolved.push(part);
    else if (++links > MAX_LINKS) throw new ToolError("INVALID_INPUT", `${path} is a loop of links. Use another path.`);
    else enter(target);
  }
  return { absolute: join(roots.dir, ...resolved), relative: resolved.join("/") || "." };
}

/** Some file systems ignore case. */
export function isGitName(name: string): boolean {
  return name.toLowerCase() === ".git";
}

function partsOf(path: string): string[] {
  return path.split("/").filter((part) => part !== "" && part !== ".");
}

async function linkTarget(path: string): Promise<string | null> {
  try {
    return await readlink(path);
  } catch (error) {
    if (["EINVAL", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
}

/** Those of the model's paths that will not be committed. A path that names nothing in the workspace is ignored. */
export async function leftOutAmong(workbench: Workbench, paths: string[]): Promise<LeftOut[]> {
  const found = await Promise.allSettled(
    paths.map(async (path) => {
      const { absolute, relative } = await locate(workbench, path, { followLast: false });
      await lstat(absolute);
      return relative;
    }),
  );
  const existing = found.flatMap((one) => (one.status === "fulfilled" && one.value !== "." ? [one.value] : []));
  return existing.length > 0 ? workbench.leftOut([...new Set(existing)]) : [];
}

export function leftOutWarning({ path, reason, advice }: LeftOut): string {
  return `Warning: ${path} will not be committed, and no check will see it, because ${reason}. ${advice}`;
}

/** Records that the agent wrote these files. Gives a line of warning for each that will not be committed. */
export async function recordWrites({ workbench, onWrite }: ToolContext, paths: string[]): Promise<string> {
  for (const path of paths) onWrite(path);
  return (await leftOutAmong(workbench, paths)).map((file) => `\n${leftOutWarning(file)}`).join("");
}

import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Git } from "../git/git.js";
import { filesThroughLinks } from "../git/linked-files.js";
import { GUIDANCE_DIR } from "../run/names.js";
import { parseProfile, profileNameOf, type Profile } from "./profiles.js";

export async function builtInProfiles(packageRoot: string): Promise<Profile[]> {
  const dir = join(packageRoot, "agents", "profiles");
  const paths = (await readdir(dir)).filter((file) => file.endsWith(".md")).map((file) => join(dir, file));
  return Promise.all(paths.sort().map(async (path) => parseProfile(basename(path, ".md"), await readFile(path), path)));
}

/** Every path under `.github/harness/` in a commit. */
export async function guidancePaths(git: Git, commit: string): Promise<string[]> {
  return [...(await filesThroughLinks(git, commit, GUIDANCE_DIR)).files.keys()];
}

/** The profiles among `paths`. Throws a Failure that names the first which cannot be read. */
export async function repositoryProfiles(git: Git, commit: string, paths: string[]): Promise<Profile[]> {
  const profiles: Profile[] = [];
  for (const path of paths) {
    const name = profileNameOf(path);
    const bytes = name === null ? null : await git.readFile(commit, path);
    if (name !== null && bytes !== null) profiles.push(parseProfile(name, bytes, path));
  }
  return profiles;
}

import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { frontMatterError, splitGuidance } from "../../agent/guidance-file.js";
import type { Git } from "../../git/git.js";
import { filesThroughLinks } from "../../git/linked-files.js";
import { GUIDANCE_DIR, PROFILES_DIR } from "../../run/names.js";

const pattern = z.string().trim().min(1);
// Unknown keys are ignored, so that other tools' rule files can be copied in.
const frontMatterSchema = z.object({
  description: z.string("`description` must be text.").default(""),
  paths: z
    .union([z.literal(""), pattern, z.array(pattern)], '`paths` must be a list of patterns, such as ["web/"].')
    .default([])
    .transform((paths) => [paths].flat().filter(Boolean)),
});

export interface Profile extends z.infer<typeof frontMatterSchema> {
  name: string;
  /** The Markdown after the front matter. */
  text: string;
}

export function profilePath(name: string): string {
  return `${PROFILES_DIR}/${name}.md`;
}

/** Null for a path that holds no profile, such as the folder's README. */
export function profileNameOf(path: string): string | null {
  if (!path.startsWith(`${PROFILES_DIR}/`)) return null;
  const name = /^([^/.][^/]*)\.md$/i.exec(path.slice(PROFILES_DIR.length + 1))?.[1];
  return name === undefined || name.toLowerCase() === "readme" ? null : name;
}

/** Parses Markdown with optional front matter. `path` names the file in error messages. */
export function parseProfile(name: string, bytes: Uint8Array, path = profilePath(name)): Profile {
  const { frontMatter, text } = splitGuidance(bytes, path);
  const parsed = frontMatterSchema.safeParse(frontMatter ?? {});
  if (!parsed.success)
    throw frontMatterError(path, `is wrong: ${parsed.error.issues.map(({ message }) => message).join(" ")}`);
  return { name, ...parsed.data, text };
}

export async function builtInProfiles(packageRoot: string): Promise<Profile[]> {
  const dir = join(packageRoot, "agents", "profiles");
  const paths = (await readdir(dir)).filter((file) => file.endsWith(".md")).map((file) => join(dir, file));
  return Promise.all(paths.sort().map(async (path) => parseProfile(basename(path, ".md"), await readFile(path), path)));
}

/** Every path under `.github/harness/` in a commit. */
export async function guidancePaths(git: Git, commit: string): Promise<string[]> {
  return [...(await filesThroughLinks(git, commit, GUIDANCE_DIR)).files.keys()];
}

/** Reads the profiles among `paths`. Throws a Failure that names the first invalid file. */
export async function repositoryProfiles(git: Git, commit: string, paths: string[]): Promise<Profile[]> {
  const profiles: Profile[] = [];
  for (const path of paths) {
    const name = profileNameOf(path);
    const bytes = name === null ? null : await git.readFile(commit, path);
    if (name !== null && bytes !== null) profiles.push(parseProfile(name, bytes, path));
  }
  return profiles;
}

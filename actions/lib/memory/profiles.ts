import { z } from "zod";
import { refusal, splitGuidance } from "../agent/guidance-file.js";
import { PROFILES_DIR } from "../run/names.js";

const pattern = z.string().trim().min(1);
// Other tools' keys are let through, so that their rule files can be copied in.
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

/** Markdown, with optional front matter. `path` names the file in a refusal. */
export function parseProfile(name: string, bytes: Uint8Array, path = profilePath(name)): Profile {
  const { frontMatter, text } = splitGuidance(bytes, path);
  const parsed = frontMatterSchema.safeParse(frontMatter ?? {});
  if (!parsed.success) throw refusal(path, `is wrong: ${parsed.error.issues.map(({ message }) => message).join(" ")}`);
  return { name, ...parsed.data, text };
}

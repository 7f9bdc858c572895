import { isUtf8 } from "node:buffer";
import { parse } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../base/failure.js";
import { PROFILES_DIR } from "../run/names.js";

/** Every conversation pays for a profile. */
export const MAX_PROFILE_BYTES = 16_000;

const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const STARTS_WITH_KEY = /^\s*---[ \t]*\n\s*(?:#.*\n\s*)*[\w-]+:/;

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

/** The text of a profile or a prompt, with LF line ends and no BOM. */
function guidanceText(bytes: Uint8Array, path: string): string {
  if (bytes.length > MAX_PROFILE_BYTES) {
    throw new Failure("config", `${path} is larger than the limit of ${MAX_PROFILE_BYTES} bytes. Make it shorter.`);
  }
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new Failure("config", `${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

const refusal = (path: string, cause: string) => new Failure("config", `The front matter of ${path} ${cause}`);

function fieldsOf(source: string, path: string): unknown {
  let fields: unknown;
  try {
    fields = parse(source, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    const reason = messageOf(error).replace(/:?\n[^]*/, "");
    const advice = "Put quotes around patterns, and around text that holds punctuation.";
    throw refusal(path, `is not valid YAML: ${reason}. ${advice}`);
  }
  if (typeof fields === "string") throw refusal(path, "holds no `key: value` lines. Put a space after each colon.");
  return fields;
}

/** A profile's or a prompt's Markdown, and its front matter, which is null when there is none. */
export function splitGuidance(bytes: Uint8Array, path: string): { frontMatter: unknown; text: string } {
  const text = guidanceText(bytes, path);
  if (!STARTS_WITH_KEY.test(text)) return { frontMatter: null, text: text.trim() };
  const [whole, source = ""] = FRONT_MATTER.exec(text) ?? [];
  if (whole === undefined) throw refusal(path, "is never closed. End it with a line of `---`.");
  return { frontMatter: fieldsOf(source, path), text: text.slice(whole.length).trim() };
}

/** Markdown, with optional front matter. `path` names the file in a refusal. */
export function parseProfile(name: string, bytes: Uint8Array, path = profilePath(name)): Profile {
  const { frontMatter, text } = splitGuidance(bytes, path);
  const parsed = frontMatterSchema.safeParse(frontMatter ?? {});
  if (!parsed.success) throw refusal(path, `is wrong: ${parsed.error.issues.map(({ message }) => message).join(" ")}`);
  return { name, ...parsed.data, text };
}

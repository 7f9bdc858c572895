import { isUtf8 } from "node:buffer";
import { parse } from "yaml";
import { Failure, messageOf } from "../base/failure.js";

/** A profile is sent in every conversation, so its size costs money. */
const MAX_PROFILE_BYTES = 16_000;

const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const STARTS_WITH_KEY = /^\s*---[ \t]*\n\s*(?:#.*\n\s*)*[\w-]+:/;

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

export const frontMatterError = (path: string, cause: string) =>
  new Failure("config", `The front matter of ${path} ${cause}`);

function fieldsOf(source: string, path: string): unknown {
  let fields: unknown;
  try {
    fields = parse(source, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    const reason = messageOf(error).replace(/:?\n[^]*/, "");
    const advice = "Put quotes around patterns, and around text that holds punctuation.";
    throw frontMatterError(path, `is not valid YAML: ${reason}. ${advice}`);
  }
  if (typeof fields === "string")
    throw frontMatterError(path, "holds no `key: value` lines. Put a space after each colon.");
  return fields;
}

/** A profile's or a prompt's Markdown, and its front matter, which is null when there is none. */
export function splitGuidance(bytes: Uint8Array, path: string): { frontMatter: unknown; text: string } {
  const text = guidanceText(bytes, path);
  if (!STARTS_WITH_KEY.test(text)) return { frontMatter: null, text: text.trim() };
  const [whole, source = ""] = FRONT_MATTER.exec(text) ?? [];
  if (whole === undefined) throw frontMatterError(path, "is never closed. End it with a line of `---`.");
  return { frontMatter: fieldsOf(source, path), text: text.slice(whole.length).trim() };
}

import { isUtf8 } from "node:buffer";
import type { Config } from "../../config/schema.js";
import { filesThroughLinks } from "../../git/linked-files.js";
import type { Host } from "../../runtime/host.js";
import type { ChangeType } from "./subject.js";

/** In the order in which GitHub searches them. */
const FOLDERS = [".github/", "", "docs/"];
const SINGLE_TEMPLATE = /^pull_request_template(\.(md|markdown|txt))?$/i;
const TEMPLATE_IN_FOLDER = /^pull_request_template\/(?!readme\.)[^/]+\.(md|markdown|txt)$/i;

const NAMED_FOR: Record<ChangeType, RegExp> = {
  fix: /bug|(?<!hot[_-]?)fix/i,
  feat: /feat|enhance/i,
  docs: /doc/i,
  test: /test/i,
  chore: /chore|mainten/i,
};
const GENERAL_NAME = /default|general|standard|other|pull_request_template/i;

/**
 * The template that GitHub would offer. From a folder of templates, this takes the one named for this type of change,
 * or else a general one, or else the only one.
 */
export function templateAmong(paths: string[], type: ChangeType): string | null {
  const matching = (name: RegExp) =>
    FOLDERS.flatMap((folder) =>
      paths.filter((path) => path.toLowerCase().startsWith(folder) && name.test(path.slice(folder.length))),
    );
  const several = matching(TEMPLATE_IN_FOLDER);
  const named = (name: RegExp) => several.find((path) => name.test(path.slice(path.lastIndexOf("/"))));
  const only = several.length === 1 ? several[0] : undefined;
  return matching(SINGLE_TEMPLATE)[0] ?? named(NAMED_FOR[type]) ?? named(GENERAL_NAME) ?? only ?? null;
}

const MAX_KIB = 32;

type PullTemplate = { text: string } | { problem: string } | null;

function asTemplate(path: string, bytes: Buffer | "too large"): PullTemplate {
  const unused = (why: string) => ({ problem: `The pull request template ${path} is not used: ${why}.` });
  if (bytes === "too large" || bytes.length > MAX_KIB * 1024) return unused(`it is larger than ${MAX_KIB} KiB`);
  if (!isUtf8(bytes) || bytes.includes(0)) return unused("it is not UTF-8 text. Save it again with the encoding UTF-8");
  const text = new TextDecoder().decode(bytes);
  return text.trim() === "" ? null : { text };
}

/** Looks where GitHub does: on the default branch at `commit`, then in the owner's `.github` repository. */
export async function templateAt(
  { repo: { git }, github }: Pick<Host, "repo" | "github">,
  commit: string,
  type: ChangeType,
  { pull_request: { template: named } }: Config,
): Promise<PullTemplate> {
  if (["none", "false", ""].includes(named)) return null;
  const { files: own } = await filesThroughLinks(git, commit);
  const path = named === "auto" ? templateAmong([...own.keys()], type) : named.replace(/^\.?\//, "");
  if (path !== null) {
    const bytes = await git.readFile(commit, path);
    if (bytes !== null) return asTemplate(path, bytes);
    return {
      problem: `pull_request.template names ${path}, and the default branch has no such file. Correct the key.`,
    };
  }
  const files = (await github?.sharedFiles()) ?? [];
  const sharedPaths = files.map((file) => file.path);
  const chosen = templateAmong(sharedPaths, type);
  const shared = files.find((file) => file.path === chosen);
  if (shared === undefined) return null;
  const bytes = shared.size > MAX_KIB * 1024 ? "too large" : await shared.read();
  return asTemplate(`${shared.path} of the owner's .github repository`, bytes);
}

import { isUtf8 } from "node:buffer";
import type { Config } from "../../config/schema.js";
import { filesThroughLinks } from "../../git/linked-files.js";
import type { ChangeType } from "../../run/convention/subject.js";
import { templateAmong } from "../../run/template-choice.js";
import type { Host } from "../host/host.js";

const MAX_KIB = 32;

export type Template = { text: string } | { problem: string } | null;

function asTemplate(path: string, bytes: Buffer | "too large"): Template {
  const unused = (why: string) => ({ problem: `The pull request template ${path} is not used: ${why}.` });
  if (bytes === "too large" || bytes.length > MAX_KIB * 1024) return unused(`it is larger than ${MAX_KIB} KiB`);
  if (!isUtf8(bytes) || bytes.includes(0)) return unused("it is not UTF-8 text. Save it again with the encoding UTF-8");
  const text = new TextDecoder().decode(bytes);
  return text.trim() === "" ? null : { text };
}

/** As on GitHub, it comes from the default branch at `commit`, or else from the owner's `.github` repository. */
export async function templateAt(
  { git, github }: Pick<Host, "git" | "github">,
  commit: string,
  type: ChangeType,
  { pull_request: { template: named } }: Config,
): Promise<Template> {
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
  const chosen = templateAmong(
    files.map((file) => file.path),
    type,
  );
  const shared = files.find((file) => file.path === chosen);
  if (shared === undefined) return null;
  const bytes = shared.size > MAX_KIB * 1024 ? "too large" : await shared.read();
  return asTemplate(`${shared.path} of the owner's .github repository`, bytes);
}

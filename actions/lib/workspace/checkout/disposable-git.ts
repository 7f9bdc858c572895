import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { JUNK } from "../path-kinds.js";
import { CLEAN, copyIndex, smudgeFrom } from "./file-index.js";
import type { Past } from "./history.js";
import type { CheckoutPart } from "./large-contents.js";
import { objectFormatOf } from "./repository.js";

/** The folders are as commands see them. */
interface Sources {
  storeDir: string;
  contentsDir: string;
  /** The Git LFS files that hold their contents. */
  largeFiles: string[];
}

const FOLDERS = [".", "refs", "refs/heads", "objects", "objects/info", "info"];
const SUBMODULE_MARK = "harness-submodule";
/** Not `lfs`, for which the machine's own settings may name git-lfs, and those would win. */
const FILTER = "harness-lfs";

function configFor(commit: string, contentsDir: string): string {
  const isSha256 = objectFormatOf(commit) === "sha256";
  return [
    `[core]\nrepositoryformatversion = ${isSha256 ? "1\n[extensions]\nobjectformat = sha256" : "0"}`,
    "[user]\nname = Harness\nemail = harness@localhost",
    "[gc]\nauto = 0\n[maintenance]\nauto = false",
    "[submodule]\nactive = .",
    `[filter "${FILTER}"]\nclean = ${JSON.stringify(CLEAN)}\nsmudge = ${JSON.stringify(smudgeFrom(contentsDir))}\n`,
  ].join("\n");
}

const attributeFor = (path: string) => `${JSON.stringify(`/${path.replace(/[\\*?[]/g, "\\$&")}`)} filter=${FILTER}\n`;

/** Gives a checkout or a submodule a `.git` that Harness never reads. Writing the files spares three git processes. */
export async function writeDisposableGit(
  { prefix, commit, index }: CheckoutPart,
  { storeDir, contentsDir, largeFiles }: Sources,
) {
  const files = {
    HEAD: "ref: refs/heads/work\n",
    "refs/heads/work": `${commit}\n`,
    config: configFor(commit, contentsDir),
    shallow: `${commit}\n`,
    "objects/info/alternates": `${storeDir}/objects\n`,
    "info/exclude": `${JUNK.join("\n")}\n`,
    ...(largeFiles.length > 0 && { "info/attributes": largeFiles.map(attributeFor).join("") }),
    ...(prefix !== "" && { [SUBMODULE_MARK]: "" }),
  };
  const gitDir = join(index.workDir, ".git");
  for (const folder of FOLDERS) await mkdir(join(gitDir, folder));
  for (const [name, content] of Object.entries(files)) await writeFile(join(gitDir, name), content);
  await copyIndex(index.file, join(gitDir, "index"));
}

export async function writePast(workDir: string, { shallow, tags }: Past): Promise<void> {
  const file = join(workDir, ".git", "shallow");
  // Tools such as setuptools-scm take even an empty file for a shallow clone.
  await (shallow.length > 0 ? writeFile(file, `${shallow.join("\n")}\n`) : rm(file));
  await writeFile(join(workDir, ".git", "packed-refs"), tags);
}

/** Whether a folder was checked out as a submodule, wherever it is now. */
export function isSubmodule(dir: string): boolean {
  return existsSync(join(dir, ".git", SUBMODULE_MARK));
}

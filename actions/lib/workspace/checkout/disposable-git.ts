import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { NEVER_COMMITTED } from "../path-kinds.js";
import { copyIndex, lfsSmudge } from "./file-index.js";
import type { Ancestry } from "./history.js";
import type { CheckoutPart } from "./lfs-contents.js";
import { objectFormatOf } from "./repository.js";

/** The folders are as commands see them. */
interface Sources {
  storeDir: string;
  contentsDir: string;
  /** The Git LFS files whose pointers were replaced with their contents. */
  largeFiles: string[];
}

const FOLDERS = [".", "refs", "refs/heads", "objects", "objects/info", "info"];
const SUBMODULE_MARK = "harness-submodule";
/** Not named `lfs`, because the machine's settings may point that filter at git-lfs, and would take precedence. */
const FILTER = "harness-lfs";

/** A clean filter that prints a file's Git LFS pointer. It needs no git-lfs, and stores nothing. */
const LFS_CLEAN = [
  'file=$(mktemp) && cat >"$file" || exit',
  `if [ ! -s "$file" ] || head -c 23 "$file" | grep -q '^version https://git-lfs'; then cat "$file"`,
  "else echo version https://git-lfs.github.com/spec/v1",
  'echo "oid sha256:$({ sha256sum || shasum -a 256; } <"$file" 2>/dev/null | cut -c -64)"',
  'echo size $(wc -c <"$file")',
  "fi",
  'rm "$file"',
].join("; ");

function configFor(commit: string, contentsDir: string): string {
  const isSha256 = objectFormatOf(commit) === "sha256";
  return [
    `[core]\nrepositoryformatversion = ${isSha256 ? "1\n[extensions]\nobjectformat = sha256" : "0"}`,
    "[user]\nname = Harness\nemail = harness@localhost",
    "[gc]\nauto = 0\n[maintenance]\nauto = false",
    "[submodule]\nactive = .",
    `[filter "${FILTER}"]\nclean = ${JSON.stringify(LFS_CLEAN)}\nsmudge = ${JSON.stringify(lfsSmudge(contentsDir))}\n`,
  ].join("\n");
}

const attributeFor = (path: string) => `${JSON.stringify(`/${path.replace(/[\\*?[]/g, "\\$&")}`)} filter=${FILTER}\n`;

/** Gives a checkout or submodule a `.git` that Harness never reads. Writing it directly saves three git processes. */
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
    "info/exclude": `${NEVER_COMMITTED.join("\n")}\n`,
    ...(largeFiles.length > 0 && { "info/attributes": largeFiles.map(attributeFor).join("") }),
    ...(prefix !== "" && { [SUBMODULE_MARK]: "" }),
  };
  const gitDir = join(index.workDir, ".git");
  for (const folder of FOLDERS) await mkdir(join(gitDir, folder));
  for (const [name, content] of Object.entries(files)) await writeFile(join(gitDir, name), content);
  await copyIndex(index.file, join(gitDir, "index"));
}

export async function writeAncestry(workDir: string, { shallow, tags }: Ancestry): Promise<void> {
  const file = join(workDir, ".git", "shallow");
  // Tools such as setuptools-scm take even an empty file for a shallow clone.
  await (shallow.length > 0 ? writeFile(file, `${shallow.join("\n")}\n`) : rm(file));
  await writeFile(join(workDir, ".git", "packed-refs"), tags);
}

/** Whether a folder was checked out as a submodule, wherever it is now. */
export function isSubmodule(dir: string): boolean {
  return existsSync(join(dir, ".git", SUBMODULE_MARK));
}

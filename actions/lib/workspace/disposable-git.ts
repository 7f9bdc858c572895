import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { copyIndex } from "./file-index.js";
import { JUNK } from "./path-kinds.js";

interface DisposableGit {
  commit: string;
  shallow: string[];
  /** As commands see it. */
  objectsDir: string;
  index: string;
}

const SHA256_LENGTH = 64;
const FOLDERS = [".", "refs", "refs/heads", "objects", "objects/info", "info"];

function configFor(commit: string): string {
  const format =
    commit.length === SHA256_LENGTH
      ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
      : "[core]\nrepositoryformatversion = 0\n";
  return `${format}[user]\nname = Harness\nemail = harness@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n`;
}

/** Gives a checkout a `.git` that Harness never reads. Writing the files spares three git processes. */
export async function writeDisposableGit(workDir: string, { commit, shallow, objectsDir, index }: DisposableGit) {
  const files = {
    HEAD: "ref: refs/heads/work\n",
    "refs/heads/work": `${commit}\n`,
    config: configFor(commit),
    shallow: `${shallow.join("\n")}\n`,
    "objects/info/alternates": `${objectsDir}\n`,
    "info/exclude": `${JUNK.join("\n")}\n`,
  };
  const gitDir = join(workDir, ".git");
  for (const folder of FOLDERS) await mkdir(join(gitDir, folder));
  for (const [name, content] of Object.entries(files)) await writeFile(join(gitDir, name), content);
  await copyIndex(index, join(gitDir, "index"));
}

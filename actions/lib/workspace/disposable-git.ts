import { cp, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { JUNK } from "./path-kinds.js";

interface DisposableGit {
  commit: string;
  shallow: string[];
  /** As commands see it. */
  objectsDir: string;
  index: string;
}

const SHA256_LENGTH = 64;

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
  for (const [name, content] of Object.entries(files)) {
    const path = join(workDir, ".git", name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  await cp(index, join(workDir, ".git", "index"), { preserveTimestamps: true });
}

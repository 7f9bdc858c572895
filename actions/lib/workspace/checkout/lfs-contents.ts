import { constants, existsSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { someOf } from "../../base/text.js";
import { pointerIn, type Pointer } from "../../git/large-files.js";
import type { Log } from "../../report/log.js";
import type { FileIndex } from "./file-index.js";
import type { SourceRepository } from "./repository.js";
import pLimit from "p-limit";

const MB = 2 ** 20;
/** Each file costs one process in every checkout. */
const MAX_FILES = 2000;

/** A repository's part of a checkout. `prefix` is empty, or ends in a slash. */
export interface CheckoutPart {
  prefix: string;
  repository: SourceRepository;
  commit: string;
  index: FileIndex;
}

interface LargeFile extends Pointer {
  part: CheckoutPart;
  path: string;
}

/** Most repositories have no Git LFS file, and this check finds that out without starting a process. */
async function mentionsLfs({ repository: { git }, commit }: CheckoutPart): Promise<boolean> {
  for (const { path, id } of await git.listTree(commit)) {
    if (basename(path) === ".gitattributes" && (await git.object(id))?.content.includes("filter=lfs")) return true;
  }
  return false;
}

/** The contents of a job's Git LFS files, in a folder that commands may see, each under its pointer's id. */
export class LfsContents {
  private readonly pointers = new Map<string, Pointer | null>();
  /** Why each content could not be fetched, by id. */
  private readonly unavailable = new Map<string, string>();
  private readonly queue = pLimit(1);

  constructor(
    readonly dir: string,
    private readonly limitMb: number,
    private readonly log: Log,
    private readonly signal: AbortSignal,
  ) {}

  /** Replaces pointers with contents, smallest first. Returns the paths filled in each part, and notes on the rest. */
  async fill(parts: CheckoutPart[]): Promise<{ filled: Map<CheckoutPart, string[]>; notes: string[] }> {
    const files = (await Promise.all(parts.map((part) => this.filesOf(part)))).flat().sort((a, b) => a.size - b.size);
    let bytesLeft = this.limitMb * MB;
    const chosen = files.slice(0, MAX_FILES).filter(({ size }) => (bytesLeft -= size) >= 0);
    const filled = new Map<CheckoutPart, string[]>();
    for (const part of new Set(chosen.map((file) => file.part))) {
      const own = chosen.filter((file) => file.part === part);
      await this.queue(() => this.obtain(part.repository, own));
      const paths = own.filter(({ id }) => !this.unavailable.has(id)).map(({ path }) => path);
      await part.index.fill(paths);
      filled.set(part, paths);
    }

    const note = (left: LargeFile[], why: string) =>
      `These Git LFS files hold only their pointers: ${someOf(left.map(({ part, path }) => part.prefix + path))}. ${why}.`;
    const notes = [...new Set(chosen.flatMap(({ id }) => this.unavailable.get(id) ?? []))].map((reason) => {
      const failed = chosen.filter(({ id }) => this.unavailable.get(id) === reason);
      return note(failed, `They could not be fetched: ${reason}`);
    });
    const limit = `A checkout gets ${MAX_FILES} files and ${this.limitMb} MB (git.lfs_max_mb) at most`;
    if (chosen.length < files.length) notes.push(note(files.slice(chosen.length), limit));
    return { filled, notes };
  }

  private async filesOf(part: CheckoutPart): Promise<LargeFile[]> {
    if (!(await mentionsLfs(part))) return [];
    const files: LargeFile[] = [];
    for (const { path, blob } of await part.index.lfsFiles()) {
      if (!this.pointers.has(blob))
        this.pointers.set(blob, pointerIn((await part.repository.git.object(blob))?.content));
      const pointer = this.pointers.get(blob);
      if (pointer) files.push({ ...pointer, part, path });
    }
    return files;
  }

  private async obtain({ largeFiles, origin, baseCommit }: SourceRepository, pointers: Pointer[]): Promise<void> {
    const wanted = pointers.filter(({ id }) => !this.unavailable.has(id) && !existsSync(join(this.dir, id)));
    if (wanted.length === 0) return;
    this.log.info(`Getting ${wanted.length} Git LFS ${wanted.length === 1 ? "file" : "files"}`);
    const { found, reason } = await largeFiles.obtain(wanted, origin, baseCommit, this.signal);
    await mkdir(this.dir, { recursive: true });
    for (const { id } of wanted) {
      const file = found.get(id);
      if (file) await copyFile(file, join(this.dir, id), constants.COPYFILE_FICLONE);
      else this.unavailable.set(id, reason);
    }
  }
}

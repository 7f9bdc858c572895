import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Git, TreeEntry } from "../git/git.js";

/** The files of one commit, seen from one of its folders. */
export class Project {
  private constructor(
    private readonly bytesOf: (id: string) => Promise<Uint8Array>,
    /** Blob ids by path. */
    readonly files: ReadonlyMap<string, string>,
  ) {}

  static async at(git: Git, treeish: string): Promise<Project> {
    return Project.of(git, await git.listTree(treeish));
  }

  static of(git: Git, entries: readonly TreeEntry[]): Project {
    const blobs = entries.filter(({ type }) => type === "blob");
    return new Project((id) => git.bytes(["cat-file", "blob", id]), new Map(blobs.map(({ path, id }) => [path, id])));
  }

  /** Files that no commit has yet. Each path stands for its own id. */
  static onDisk(root: string, paths: string[]): Project {
    const bytesOf = (path: string) => readFile(join(root, path)).catch(() => new Uint8Array());
    return new Project(bytesOf, new Map(paths.map((path) => [path, path])));
  }

  within(folder: string): Project {
    const inside = [...this.files].filter(([path]) => path.startsWith(`${folder}/`));
    return new Project(this.bytesOf, new Map(inside.map(([path, id]) => [posix.relative(folder, path), id])));
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => this.files.has(path));
  }

  find(pattern: RegExp): string[] {
    return [...this.files.keys()].filter((path) => pattern.test(path));
  }

  /** Empty when there is no such file. */
  async read(path: string): Promise<string> {
    const id = this.files.get(path);
    return id ? new TextDecoder().decode(await this.bytesOf(id)) : "";
  }
}

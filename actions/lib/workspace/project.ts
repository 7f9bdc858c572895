import { readFile, realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import { Memo } from "../base/once.js";
import type { Git } from "../git/git.js";
import { filesThroughLinks } from "../git/linked-files.js";

const SIDE_FOLDER =
  /^(\.|(docs?|website|examples?|samples?|demos?|tests?|testdata|fixtures|vendor|third.party|fuzz\w*|bench.*)$)/i;

/** The files of one commit, seen from one of its folders. */
export class Project {
  private constructor(
    private readonly bytesOf: (id: string) => Promise<Uint8Array>,
    /** Blob ids by path. A symbolic link has the id of its target. */
    readonly files: ReadonlyMap<string, string>,
  ) {}

  static async at(git: Git, treeish: string): Promise<Project> {
    const { files } = await filesThroughLinks(git, treeish);
    // Each ecosystem, workflow and toolchain rule asks for the same few manifests.
    const blobs = new Memo<Uint8Array>();
    return new Project((id) => blobs.get(id, () => git.bytes(["cat-file", "blob", id])), files);
  }

  /** For files that are not committed yet. Their paths serve as their ids. */
  static onDisk(root: string, paths: string[]): Project {
    const readInside = async (path: string) => {
      const target = await realpath(join(root, path));
      return target.startsWith(`${await realpath(root)}/`) ? readFile(target) : new Uint8Array();
    };
    const bytesOf = (path: string) => readInside(path).catch(() => new Uint8Array());
    return new Project(bytesOf, new Map(paths.map((path) => [path, path])));
  }

  within(folder: string): Project {
    const inside = [...this.files].filter(([path]) => path.startsWith(`${folder}/`));
    return new Project(this.bytesOf, new Map(inside.map(([path, id]) => [posix.relative(folder, path), id])));
  }

  /** The folders one level down that may hold a project of their own, such as `frontend`. */
  subprojects(): string[] {
    const folders = new Set(this.find(/^[^/]+\/[^/]+$/).map((path) => posix.dirname(path)));
    return [...folders].filter((folder) => !SIDE_FOLDER.test(folder));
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

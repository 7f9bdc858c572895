import type { z } from "zod";
import type { Git } from "../git/git.js";
import { emptyQueue, queueSchema, type Queue } from "../run/queue.js";
import { runSchema, type Run } from "../run/schema.js";
import { parseDocument, QUEUE_PATH, runPath } from "./documents.js";

/** The state branch at one commit. Every read gives a copy of the caller's own. */
export class StateView {
  constructor(
    private readonly git: Git,
    readonly commit: string | null,
    private readonly files = new Map<string, Buffer | null>(),
  ) {}

  async file(path: string): Promise<Buffer | null> {
    if (this.commit !== null && !this.files.has(path)) this.files.set(path, await this.git.readFile(this.commit, path));
    return this.files.get(path) ?? null;
  }

  async document<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
    const bytes = await this.file(path);
    return bytes && parseDocument(path, bytes, schema);
  }

  run(id: string): Promise<Run | null> {
    return this.document(runPath(id), runSchema);
  }

  async queue(): Promise<Queue> {
    return (await this.document(QUEUE_PATH, queueSchema)) ?? emptyQueue();
  }

  /** The names in a folder. */
  async list(folder: string): Promise<string[]> {
    if (this.commit === null) return [];
    const paths = await this.git.fields([
      "ls-tree",
      "-z",
      "--name-only",
      "--full-tree",
      this.commit,
      "--",
      `${folder}/`,
    ]);
    return paths.map((path) => path.slice(folder.length + 1));
  }

  /** The view of a commit that this process has just written, which need not be read back. */
  after(commit: string, written: Map<string, string | null>): StateView {
    const files = [...written].map(([path, text]) => [path, text === null ? null : Buffer.from(text)] as const);
    return new StateView(this.git, commit, new Map(files));
  }
}

import { Failure } from "../base/failure.js";
import { STATE_BRANCH } from "../run/names.js";
import { emptyQueue, queueSchema, trackRun, type Queue } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { addNotice } from "../run/transitions.js";
import {
  archivePath,
  DamagedDocument,
  parseDocument,
  QUEUE_PATH,
  runPath,
  schemaOfRun,
  type DocumentSchema,
} from "./documents.js";
import { fetchMissing, readFile, readFolder } from "./files.js";
import type { StateHistory } from "./history.js";
import type { StateObjects } from "./objects.js";
import { readTrailers, type Trailers } from "./write-commit.js";

const DELETED = "The file was deleted.";

const restoredFrom = (path: string, commit: string) =>
  `${path} on the ${STATE_BRANCH} branch was damaged, and is restored from commit ${commit.slice(0, 12)}.`;

/**
 * The state branch at one commit. A damaged run or queue is restored from the branch's history when it is read. Every
 * read returns a fresh copy, which the caller may change.
 */
export class StateView {
  private readonly restored = new Map<string, Run | Queue>();
  private trailers: Promise<Trailers> | undefined;
  private months: Promise<string[]> | undefined;

  constructor(
    private readonly objects: StateObjects,
    private readonly history: StateHistory,
    readonly commit: string | null,
    private readonly files = new Map<string, Buffer | null>(),
  ) {}

  async file(path: string): Promise<Buffer | null> {
    if (this.commit !== null && !this.files.has(path))
      this.files.set(path, await readFile(await this.objects.gitFor(path), this.commit, path));
    return this.files.get(path) ?? null;
  }

  /** Fetches these files together, which saves a round trip for each when they are read. */
  async prefetch(paths: string[]): Promise<void> {
    const unread = paths.filter((path) => !this.files.has(path));
    if (this.commit !== null && unread.length > 1)
      await fetchMissing(await this.objects.fullGit(), this.commit, unread);
  }

  async document<T>(path: string, schema: DocumentSchema<T>): Promise<T | null> {
    const bytes = await this.file(path);
    return bytes && parseDocument(path, bytes, schema);
  }

  /** The last valid version of a document, even if it has been deleted since. */
  async lastVersion<T>(path: string, schema: DocumentSchema<T>): Promise<T | null> {
    return this.commit === null
      ? null
      : ((await this.history.latestValid(this.commit, path, schema))?.document ?? null);
  }

  async run(id: string): Promise<Run | null> {
    if (this.commit === null) return null;
    const found = await this.documentOrDamage(runPath(id), schemaOfRun(id));
    if (found instanceof DamagedDocument) return this.restoreRun(this.commit, id, found.detail);
    if (found) return found;
    const isActive = (await this.queue()).runs.some((entry) => entry.issue_id === id);
    return isActive ? this.restoreRun(this.commit, id, DELETED) : null;
  }

  /** Like `run`, but an unreadable run is reported and returns null, so that it does not stop the other runs. */
  async readableRun(id: string): Promise<Run | null> {
    try {
      return await this.run(id);
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== "state") throw error;
      this.history.reportOnce(error.message);
      return null;
    }
  }

  /** Every readable run in `runs/`. */
  async allRuns(): Promise<Run[]> {
    if (this.commit === null) return [];
    const runs: Run[] = [];
    for (const [path, bytes] of await readFolder(await this.objects.fullGit(), this.commit, "runs")) {
      this.files.set(path, bytes);
      const id = /^runs\/(.+)\.json$/s.exec(path)?.[1];
      const run = id && (await this.readableRun(id));
      if (run) runs.push(run);
    }
    return runs;
  }

  /** The issue's latest record in the archive. */
  async archivedRun(id: string): Promise<Run | null> {
    const path = await this.archivedPath(id);
    return path === null ? null : this.document(path, schemaOfRun(id));
  }

  /** The run if it is still current, and otherwise its latest record in the archive. */
  async runOrArchived(id: string): Promise<Run | null> {
    return (await this.run(id)) ?? this.archivedRun(id);
  }

  async archivedPath(id: string): Promise<string | null> {
    const months = await (this.months ??= this.list("archive"));
    for (const path of months.map((month) => archivePath(month, id)).reverse()) if (await this.file(path)) return path;
    return null;
  }

  async queue(): Promise<Queue> {
    if (this.commit === null) return emptyQueue();
    const found = await this.documentOrDamage(QUEUE_PATH, queueSchema);
    if (found && !(found instanceof DamagedDocument)) return found;
    return this.restoreQueue(this.commit, found?.detail ?? DELETED);
  }

  /** The names in a folder. */
  async list(folder: string): Promise<string[]> {
    if (this.commit === null) return [];
    const git = await this.objects.gitFor(folder);
    const paths = await git.fields(["ls-tree", "-z", "--name-only", "--full-tree", this.commit, "--", `${folder}/`]);
    return paths.map((path) => path.slice(folder.length + 1));
  }

  /** The files in a folder, at any depth, by path. */
  async filesUnder(folder: string): Promise<Map<string, Buffer>> {
    if (this.commit === null) return new Map();
    return readFolder(await this.objects.gitFor(folder, { deep: true }), this.commit, folder, { deep: true });
  }

  /** Whether a person made the last commit, in which case `active.json` may disagree with the run files. */
  async isEditedByHand(): Promise<boolean> {
    return this.commit !== null && (await this.trailersOf(this.commit)).byHand;
  }

  /** Whether the last commit left `tally.json` in step with the runs. */
  async isTallied(): Promise<boolean> {
    return this.commit !== null && (await this.trailersOf(this.commit)).tallied;
  }

  /**
   * The restored documents that the next write must store, by path. Runs that were found damaged at an earlier commit
   * are included, unless they have been repaired since.
   */
  async repairs(): Promise<ReadonlyMap<string, Run | Queue>> {
    for (const id of [...this.history.restoredRuns]) {
      await this.readableRun(id);
      if (!this.restored.has(runPath(id))) this.history.restoredRuns.delete(id);
    }
    return this.restored;
  }

  /** The view of a commit that this process has just written, which need not be read back. */
  after(commit: string, written: Map<string, string | null>, tallied: boolean): StateView {
    const files = [...written].map(([path, text]) => [path, text === null ? null : Buffer.from(text)] as const);
    const view = new StateView(this.objects, this.history, commit, new Map(files));
    view.trailers = Promise.resolve({ byHand: false, tallied });
    return view;
  }

  private async trailersOf(commit: string): Promise<Trailers> {
    const git = await this.objects.gitFor("");
    return (this.trailers ??= readTrailers(git, commit));
  }

  private async documentOrDamage<T>(path: string, schema: DocumentSchema<T>): Promise<T | DamagedDocument | null> {
    if (this.restored.has(path))
      return parseDocument(path, Buffer.from(JSON.stringify(this.restored.get(path))), schema);
    try {
      return await this.document(path, schema);
    } catch (error) {
      if (error instanceof DamagedDocument) return error;
      throw error;
    }
  }

  private async restoreRun(tip: string, id: string, detail: string): Promise<Run> {
    const path = runPath(id);
    const version = await this.history.latestValid(tip, path, schemaOfRun(id));
    if (version === null) {
      const problem = `${path} on the ${STATE_BRANCH} branch is damaged, and its history holds no valid version.`;
      const remedy = `Mend it, or delete it and its entry in ${QUEUE_PATH} to start over.`;
      throw new Failure("state", `${problem} ${remedy}\n\n${detail}`);
    }
    const notice = restoredFrom(path, version.commit);
    addNotice(version.document, notice);
    this.history.restoredRuns.add(id);
    return this.noteRestored(path, version.document, `${notice}\n\n${detail}`);
  }

  private async restoreQueue(tip: string, detail: string): Promise<Queue> {
    const version = await this.history.latestValid(tip, QUEUE_PATH, queueSchema);
    if (version)
      return this.noteRestored(
        QUEUE_PATH,
        version.document,
        `${restoredFrom(QUEUE_PATH, version.commit)}\n\n${detail}`,
      );

    const queue = emptyQueue();
    const runs = await this.allRuns();
    // A branch that has never had a run has no queue file, and that is not damage.
    if (runs.length === 0 && detail === DELETED) return queue;
    // Archived runs have closed pull requests too, so the next sweep works these out.
    if ((await this.list("archive")).length > 0) delete queue.closed_pulls;
    for (const run of runs) trackRun(queue, run);
    const report = `${QUEUE_PATH} on the ${STATE_BRANCH} branch was damaged, and is rebuilt from the run files.`;
    return this.noteRestored(QUEUE_PATH, queue, `${report}\n\n${detail}`);
  }

  private noteRestored<T extends Run | Queue>(path: string, document: T, report: string): T {
    this.history.reportOnce(report);
    this.restored.set(path, structuredClone(document));
    return document;
  }
}

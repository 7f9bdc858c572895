import type { Branches } from "../git/branches.js";
import { STATE_BRANCH } from "../run/names.js";
import { DamagedDocument, parseDocument, type DocumentSchema } from "./documents.js";
import { readFile } from "./files.js";
import type { StateObjects } from "./objects.js";

const FIRST_DEEPENING = 16;

interface Version<T> {
  commit: string;
  document: T;
}

/** Finds earlier versions of damaged files on the state branch, and remembers the damage that this process has seen. */
export class StateHistory {
  /** The runs that a read has restored, and that no write is known to have repaired yet. */
  readonly restoredRuns = new Set<string>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly objects: StateObjects,
    private readonly branches: Branches,
    private readonly warn: (text: string) => void,
  ) {}

  reportOnce(text: string): void {
    if (!this.reported.has(text)) this.warn(text);
    this.reported.add(text);
  }

  /**
   * The newest valid version of a file, fetching more history as needed. If the search meets a version that a newer
   * release wrote, it throws: restoring an older version would undo that release's work.
   */
  async latestValid<T>(tip: string, path: string, schema: DocumentSchema<T>): Promise<Version<T> | null> {
    const git = await this.objects.fullGit();
    const tried = new Set<string>();
    for (let step = FIRST_DEEPENING; ; step *= 8) {
      const known = await this.commitCount(tip);
      const changes = await git.text(["rev-list", "--date-order", tip, "--", `:(top,literal)${path}`]);
      for (const commit of changes.split("\n")) {
        if (commit === "" || tried.has(commit)) continue;
        tried.add(commit);
        const document = await this.validAt(commit, path, schema);
        if (document !== null) return { commit, document };
      }
      await this.branches.deepen(STATE_BRANCH, step);
      if ((await this.commitCount(tip)) === known) return null;
    }
  }

  private async validAt<T>(commit: string, path: string, schema: DocumentSchema<T>): Promise<T | null> {
    const bytes = await readFile(await this.objects.fullGit(), commit, path);
    try {
      return bytes && parseDocument(path, bytes, schema);
    } catch (error) {
      if (error instanceof DamagedDocument) return null;
      throw error;
    }
  }

  private async commitCount(tip: string): Promise<string> {
    return (await this.objects.fullGit()).text(["rev-list", "--count", tip]);
  }
}

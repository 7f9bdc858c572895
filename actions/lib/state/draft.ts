import type { Secrets } from "../base/secrets.js";
import type { BranchMove } from "../git/branches.js";
import { trackRun, type Queue } from "../run/queue.js";
import { runSchema, type Run } from "../run/schema.js";
import { parseDocument, QUEUE_PATH, runPath, type DocumentSchema } from "./documents.js";
import type { Cost } from "./tally.js";
import type { StateView } from "./view.js";

/** A write that is being prepared: the files of its commit (null deletes), and the branches that move with it. */
export class StateDraft {
  readonly files = new Map<string, string | null>();
  readonly moves = new Map<string, BranchMove>();
  /** The runs that this write has put, by id. */
  readonly runs = new Map<string, Run>();
  /** Costs that belong to no run. The tally takes all other costs from the runs. */
  readonly spentOutsideRuns: { role: string; cost: Cost }[] = [];

  constructor(
    /** The state before this write. */
    readonly view: StateView,
    /** `active.json`. It is written with every run; `putQueue` writes it alone. */
    readonly queue: Queue,
    readonly secrets: Secrets,
  ) {}

  /** A document as this write leaves it. */
  async document<T>(path: string, schema: DocumentSchema<T>): Promise<T | null> {
    const text = this.files.get(path);
    if (text === undefined) return this.view.document(path, schema);
    return text === null ? null : parseDocument(path, Buffer.from(text), schema);
  }

  putRun(run: Run): void {
    // Parsing ensures that an invalid run is never stored, and that the keys are always in the same order.
    this.putDocument(runPath(run.issue_id), runSchema.parse(run));
    this.runs.set(run.issue_id, run);
    trackRun(this.queue, run);
    this.putQueue();
  }

  putQueue(): void {
    this.putDocument(QUEUE_PATH, this.queue);
  }

  putDocument(path: string, document: unknown): void {
    this.files.set(path, `${JSON.stringify(this.secrets.redactAll(document), null, 2)}\n`);
  }

  putText(path: string, text: string): void {
    this.files.set(path, this.secrets.redact(text));
  }

  /** A file, or a whole folder. */
  remove(path: string): void {
    this.files.set(path, null);
  }

  moveBranch(move: BranchMove): void {
    this.moves.set(move.branch, move);
  }
}

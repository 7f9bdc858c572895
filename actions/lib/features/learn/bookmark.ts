import { z } from "zod";
import type { BranchMove } from "../../git/branches.js";
import { addToDay, spentToday } from "../../run/queue.js";
import { SCHEMA_VERSION } from "../../run/schema.js";
import type { StateStore } from "../../state/store.js";
import { LEARNER } from "../../state/tally.js";
import type { StateView } from "../../state/view.js";

const BOOKMARK_PATH = "learner.json";

const changeSchema = z.looseObject({
  path: z.string(),
  text: z.string(),
  reason: z.string(),
  runs: z.array(z.string()),
  /** The file's blob as the learner wrote it. A different blob on the branch means that a person edited the file. */
  blob: z.string(),
});

const proposalSchema = z.looseObject({
  branch: z.string(),
  changes: z.array(changeSchema),
  pr_url: z.string().nullable(),
  /** The pull request's description is up to date with `changes`. */
  announced: z.boolean(),
});

/** A run as it was when the learner read it. */
const markSchema = z.looseObject({
  ended: z.string(),
  fate: z.enum(["open", "merged", "closed"]).nullable(),
  /** When its pull request had last changed. Null if a part of that could not be read. */
  updated: z.string().nullable().default(null),
  /** A hash of what maintainers had said there. Empty if they had said nothing. */
  said: z.string().default(""),
});

const bookmarkSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  revision: z.number().int().default(0),
  read: z.record(z.string(), markSchema).default(() => ({})),
  proposal: proposalSchema.nullable().default(null),
  /** The changes of merged or closed proposals, oldest first. The default branch shows which of them people kept. */
  past: z.array(z.looseObject({ path: z.string(), text: z.string() })).default(() => []),
});

export type Bookmark = z.infer<typeof bookmarkSchema>;
export type Mark = z.infer<typeof markSchema>;
export type Proposal = z.infer<typeof proposalSchema>;

export async function bookmarkIn(view: StateView): Promise<Bookmark> {
  return (
    (await view.document(BOOKMARK_PATH, bookmarkSchema)) ?? bookmarkSchema.parse({ schema_version: SCHEMA_VERSION })
  );
}

/** Another learner, or a person, changed the proposal while this learner was working. */
export class ProposalChanged extends Error {}

/** The learner's bookmark on the state branch, and its part of the day's spend. */
export class LearnerState {
  constructor(
    private readonly store: StateStore,
    public bookmark: Bookmark,
  ) {}

  /** Saves the bookmark, and moves the proposal's branch in the same push. `confirm` runs before each try. */
  async save(subject: string, fields: Partial<Bookmark>, branch?: { move: BranchMove; confirm(): Promise<void> }) {
    const next = { ...this.bookmark, ...fields, revision: this.bookmark.revision + 1 };
    await this.store.write(`Learn: ${subject}`, async (draft) => {
      if ((await bookmarkIn(draft.view)).revision !== this.bookmark.revision) throw new ProposalChanged();
      await branch?.confirm();
      if (branch) draft.moveBranch(branch.move);
      draft.putDocument(BOOKMARK_PATH, next);
    });
    this.bookmark = next;
  }

  /** Adds a cost to the day's spend, and returns the day's total. */
  spend(costUsd: number): Promise<number> {
    return this.store.write("Learn: spend", (draft) => {
      const now = new Date();
      addToDay(draft.queue, costUsd, now);
      draft.spentOutsideRuns.push({ role: LEARNER, cost: { calls: 1, cost_usd: costUsd, unpriced_tokens: 0 } });
      if (costUsd > 0) draft.putQueue();
      return spentToday(draft.queue, now);
    });
  }
}

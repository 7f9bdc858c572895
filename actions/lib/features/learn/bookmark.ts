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
  /** The file as the learner left it. Any other on its branch is a person's. */
  blob: z.string(),
});

const proposalSchema = z.looseObject({
  branch: z.string(),
  changes: z.array(changeSchema),
  pr_url: z.string().nullable(),
  /** The pull request's text names every change. */
  announced: z.boolean(),
});

const bookmarkSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  revision: z.number().int().default(0),
  /** Each run as it was when the learner read it. */
  read: z
    .record(z.string(), z.looseObject({ ended: z.string(), fate: z.enum(["open", "merged", "closed"]).nullable() }))
    .default(() => ({})),
  proposal: proposalSchema.nullable().default(null),
  /** What people have decided on, oldest first. The default branch shows what they kept. */
  past: z.array(z.looseObject({ path: z.string(), text: z.string() })).default(() => []),
});

export type Bookmark = z.infer<typeof bookmarkSchema>;
export type Proposal = z.infer<typeof proposalSchema>;

export async function bookmarkIn(view: StateView): Promise<Bookmark> {
  return (
    (await view.document(BOOKMARK_PATH, bookmarkSchema)) ?? bookmarkSchema.parse({ schema_version: SCHEMA_VERSION })
  );
}

/** Another learner, or a person, got there first. */
export class Overtaken extends Error {}

/** All that the learner can write to the state branch: its bookmark, and the day's spend. */
export class LearnerState {
  constructor(
    private readonly store: StateStore,
    public bookmark: Bookmark,
  ) {}

  /** The bookmark and the branch that it names move in one push. `confirm` runs before each try. */
  async save(subject: string, fields: Partial<Bookmark>, branch?: { move: BranchMove; confirm(): Promise<void> }) {
    const next = { ...this.bookmark, ...fields, revision: this.bookmark.revision + 1 };
    await this.store.write(`Learn: ${subject}`, async (draft) => {
      if ((await bookmarkIn(draft.view)).revision !== this.bookmark.revision) throw new Overtaken();
      await branch?.confirm();
      if (branch) draft.moveBranch(branch.move);
      draft.putDocument(BOOKMARK_PATH, next);
    });
    this.bookmark = next;
  }

  /** Returns what the day has cost so far. */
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

import type { Run } from "./schema.js";
import { hasEnded } from "./transitions.js";

export interface ProposedIssue {
  title: string;
  body: string;
  /** The positions, from 1, of the earlier ones that must be done first. */
  blocked_by: number[];
}

/** The analyst's split, or none. Where it gave no order, each issue follows the one before. */
export function proposedSplit({ analysis }: Pick<Run, "analysis">): ProposedIssue[] {
  const { split = [], sub_issues = [] } = analysis?.scope ?? {};
  const proposed = split.map((title, index) => {
    const { body = "", blocked_by } = sub_issues?.[index] ?? {};
    const earlier = (blocked_by ?? [index]).filter((position) => position >= 1 && position <= index);
    return { title, body, blocked_by: [...new Set(earlier)] };
  });
  return proposed.length > 1 ? proposed : [];
}

/** The run has left its issue to sub-issues, and nobody has started it again since. */
export const isSplit = (run: Run) => Boolean(run.split) && hasEnded(run.status);

/** A person has asked for the sub-issues, and they may not all be open and queued yet. */
export const owesSubIssues = (run: Run) => isSplit(run) && run.split?.issues.length === 0;

import type { PullReview } from "../trackers/github/pull-reviews.js";
import type { Run } from "./schema.js";

/** The reviews that still request changes and have not been taken up. A later approval withdraws a person's request. */
export function unheardReviews({ follow }: Run, reviews: PullReview[]): PullReview[] {
  const isWithdrawn = ({ by }: PullReview, index: number) =>
    reviews.slice(index + 1).some((later) => later.by === by && later.state === "approved");
  return reviews.filter(
    (review, index) =>
      review.state === "changes_requested" && !follow.reviews.includes(review.id) && !isWithdrawn(review, index),
  );
}

export type SweptRuling = "fix" | "leave" | "give_up";

/** Names what is wrong with one head. */
export const troubleOf = (kind: "conflict" | "checks", head: string) => `${kind}:${head}`;

/** The same trouble on the same head is tried once: a second try would be told nothing new. */
export function rulingOnTrouble({ follow }: Run, trouble: string, maxFixes: number): SweptRuling {
  if (follow.swept.includes(trouble)) return "leave";
  if (follow.swept.length < maxFixes) return "fix";
  return follow.gave_up || maxFixes === 0 ? "leave" : "give_up";
}

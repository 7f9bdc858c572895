import type { Phase } from "../run/schema.js";

export const STAGES = ["plan", "execute", "review", "reconcile"] as const;
export type Stage = (typeof STAGES)[number];

export const STAGE_OF: Record<Phase, Stage | null> = {
  planning: "plan",
  executing: "execute",
  fixing: "execute",
  reviewing: "review",
  reconciling: "reconcile",
  done: null,
};

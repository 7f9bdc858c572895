/** The most urgent first. */
export const PRIORITIES = ["critical", "high", "normal", "low"] as const;
export type Priority = (typeof PRIORITIES)[number];
export type PriorityLabels = Partial<Record<Priority, string[]>>;

const PRIORITY_WORD = /^(?:priority|prio|pri|p|优先级)?$/;

/** `priority: high`, `P-high`, `High Priority` and `high` are one label. */
function essenceOf(label: string): string {
  const words = label.toLowerCase().split(/[^\p{L}\p{N}]+/u);
  return words.filter((word) => !PRIORITY_WORD.test(word)).join(" ") || label.toLowerCase();
}

/** Of several priority labels, the most urgent counts. */
export function priorityOf(labels: readonly string[], known: PriorityLabels): Priority {
  const present = new Set(labels.map(essenceOf));
  return PRIORITIES.find((priority) => known[priority]?.some((label) => present.has(essenceOf(label)))) ?? "normal";
}

/** A tracker's own priority field counts as one more label. */
export function priorityOfIssue({ labels, priority }: { labels: string[]; priority?: string }, known: PriorityLabels) {
  return priorityOf(priority ? [...labels, priority] : labels, known);
}

export function byPriority(a: { priority?: Priority }, b: { priority?: Priority }): number {
  return PRIORITIES.indexOf(a.priority ?? "normal") - PRIORITIES.indexOf(b.priority ?? "normal");
}

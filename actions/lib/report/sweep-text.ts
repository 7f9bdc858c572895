import { logText } from "./escape.js";

const HEADINGS = {
  stalled: "Taken from their owners",
  cancelled: "Cancelled",
  picked_up: "Picked up",
  followed_up: "Followed up",
  merged: "Merged",
  closed: "Closed unmerged",
  dispatched: "Dispatched",
  resumed: "Resumed here",
  archived: "Archived",
  removed_branches: "Removed branches",
  removed_folders: "Removed folders",
};

export type SweepReport = Partial<Record<keyof typeof HEADINGS, string[]>>;

export function sweepText(report: SweepReport): string {
  const lines = Object.entries(HEADINGS).flatMap(([key, heading]) => {
    const names = report[key as keyof SweepReport] ?? [];
    return names.length === 0 ? [] : [`${heading}: ${names.join(", ")}`];
  });
  return logText(lines.join("\n")) || "There was nothing to sweep.";
}

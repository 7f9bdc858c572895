import { resolve } from "node:path";
import type { Tracker, TrackerSettings } from "../tracker.js";
import { listLocalIssues, readLocalIssue } from "./issues.js";

/** Markdown files in a checkout. Whoever can write a file there is trusted, and a file has no comments. */
export function localTracker(checkoutDir: string): Tracker {
  async function ready({ local_dir, github }: TrackerSettings) {
    const { ready: issues, problems } = await listLocalIssues(resolve(checkoutDir, local_dir), github.labels);
    return { issues, problems };
  }

  return {
    named: readLocalIssue,
    current: async (id, settings) => (await ready(settings)).issues.find((issue) => issue.id === id) ?? null,
    ready,
    vouchedAt: () => Promise.resolve(new Date(0)),
    whyWithdrawn: () => Promise.resolve(null),
    isTrusted: () => Promise.resolve(true),
    discussion: () => null,
  };
}

import { dirname, relative, resolve } from "node:path";
import type { Tracker, TrackerSettings } from "../tracker.js";
import { listLocalIssues, readLocalIssue } from "./issues.js";

/** Markdown files in a checkout. Whoever can write a file there is trusted, and a file has no comments. */
export function localTracker(checkoutDir: string): Tracker {
  async function ready({ local_dir, github }: TrackerSettings) {
    const { ready: issues, problems } = await listLocalIssues(resolve(checkoutDir, local_dir), github.labels);
    return { issues, problems };
  }

  return {
    async named(path, { local_dir }) {
      const issue = await readLocalIssue(path);
      const isInFolder = dirname(resolve(path)) === resolve(checkoutDir, local_dir);
      return isInFolder ? issue : { ...issue, file: relative(checkoutDir, path) };
    },
    async current({ issue_id: id, issue_file: file }, settings) {
      // The file may have been moved or deleted since, and the run then goes on with its stored text.
      const own = file === undefined ? null : await readLocalIssue(resolve(checkoutDir, file)).catch(() => null);
      return own?.id === id
        ? { ...own, file }
        : ((await ready(settings)).issues.find((issue) => issue.id === id) ?? null);
    },
    ready,
    vouchedAt: () => Promise.resolve(new Date(0)),
    whyWithdrawn: () => Promise.resolve(null),
    blockers: () => Promise.resolve([]),
    isTrusted: () => Promise.resolve(true),
    discussion: () => null,
  };
}

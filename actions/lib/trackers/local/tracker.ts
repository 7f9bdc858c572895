import { existsSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { localRunId } from "../../run/names.js";
import type { Tracker, TrackerSettings } from "../tracker.js";
import { fileNameOf, listLocalIssues, readLocalIssue } from "./issues.js";
import { writeSubIssue } from "./sub-issues.js";

/** Markdown files in a checkout. Whoever can write a file there is trusted, and a file has no comments. */
export function localTracker(checkoutDir: string): Tracker {
  async function ready({ local_dir, github }: TrackerSettings) {
    const { ready: issues, problems } = await listLocalIssues(resolve(checkoutDir, local_dir), github.labels);
    return { issues, problems };
  }

  /** A blocker is named by its file, beside the issue or in the folder. */
  const blockers: Tracker["blockers"] = async (run, { local_dir }, known) => {
    const folder = resolve(checkoutDir, local_dir);
    const own = run.issue_file ? resolve(checkoutDir, run.issue_file) : resolve(folder, fileNameOf(run.issue_id));
    const issue = known ?? (existsSync(own) ? await readLocalIssue(own) : null);
    const named = (issue?.blockedBy ?? []).map((name) => {
      const spellings = /\.md$/i.test(name) ? [name] : [`${name}.md`, fileNameOf(name)];
      const paths = [dirname(own), folder, checkoutDir].flatMap((dir) => spellings.map((file) => resolve(dir, file)));
      const found = paths.find((path) => existsSync(path));
      const file = basename(found ?? paths.at(-1)!);
      return { name: file, id: localRunId(file), ...(!found && { isMissing: true }) };
    });
    return [...new Map(named.map((blocker) => [blocker.id, blocker])).values()];
  };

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
    blockers,
    openSubIssue: (parent, draft, { local_dir }) => writeSubIssue(resolve(checkoutDir, local_dir), parent, draft),
    isTrusted: () => Promise.resolve(true),
    discussion: () => null,
  };
}

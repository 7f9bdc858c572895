import { posix } from "node:path";
import type { Change } from "../../git/commits.js";
import { addNotice } from "../../run/transitions.js";
import type { LeftOut } from "../../workspace/workbench.js";
import type { Job } from "../job/job.js";

const noticeOf = ({ path, reason }: LeftOut) => `The executor wrote ${path}, which is not committed: ${reason}.`;
const pathIn = (notice: string) => /^The executor wrote (.*?), which is not committed: /s.exec(notice)?.[1];

/**
 * Names the files that the executor meant to add and the commit lacks. They do not outlive their round, so a later
 * round that adds a file of the same name has moved one or un-ignored it, and its notice goes.
 */
export function noteLeftOut(job: Job, files: LeftOut[], changes: Change[]): void {
  const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
  const addedNames = new Set(added.map((path) => posix.basename(path)));
  const isMended = (path: string) =>
    addedNames.has(posix.basename(path)) || added.some((file) => file.startsWith(`${path}/`));
  const notices = files.map((file) => job.host.secrets.redact(noticeOf(file)));
  for (const notice of notices) job.say(notice);
  job.claim.defer((run) => {
    run.notices = run.notices.filter((notice) => {
      const path = pathIn(notice);
      return path === undefined || !isMended(path);
    });
    for (const notice of notices) addNotice(run, notice);
  });
}

/** For later rounds, whose trees lack these files. */
export function lostFileLines(files: LeftOut[]): string[] {
  return files.map(({ path, reason, advice }) => `${path} was not committed and is gone, because ${reason}. ${advice}`);
}

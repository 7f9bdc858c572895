import { posix } from "node:path";
import { Failure } from "../../base/failure.js";
import { applyChanges, changesBetween, commitTree, type Change } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { LESSONS_DIR } from "../../memory/lessons.js";
import { lessonsCommitMessage } from "../../report/lessons.js";
import { PROFILES_DIR } from "../../run/names.js";
import type { Proposal } from "./bookmark.js";
import type { Edit } from "./vet.js";

const FOLDERS = [LESSONS_DIR, PROFILES_DIR];

/** One commit on `parent`. Whatever the edits say, it is what git would change that must lie in the two folders. */
export async function commitEdits(git: Git, parent: string, edits: Edit[]) {
  const changes: Proposal["changes"] = [];
  for (const { content, ...change } of edits) {
    changes.push({ ...change, blob: await git.text(["hash-object", "-w", "--stdin"], { input: content }) });
  }
  const files = changes.map(({ path, blob }): Change => ({ path, kind: "added", mode: "100644", object: blob }));
  const tree = await applyChanges(git, parent, files);
  const stray = (await changesBetween(git, parent, tree)).find(({ path }) => !FOLDERS.includes(posix.dirname(path)));
  if (stray) {
    throw new Failure(
      "config",
      `The proposal would change ${stray.path}, and the learner writes only within ${FOLDERS.join(" and ")}. ` +
        "Make sure that both are plain folders, and not links or files.",
    );
  }
  return { changes, commit: await commitTree(git, tree, [parent], lessonsCommitMessage(edits), new Date()) };
}

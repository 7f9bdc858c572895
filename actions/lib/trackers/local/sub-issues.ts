import { join } from "node:path";
import { stringify } from "yaml";
import { Failure, messageOf } from "../../base/failure.js";
import { readText, writeText } from "../../base/text-files.js";
import { subIssueMark, type Issue, type ParentRef, type SubIssueDraft } from "../tracker.js";
import { fileNameOf, readLocalIssue } from "./issues.js";

/** Writes `login-2.md` for the second part of `login.md`, unless an earlier try has. It overwrites no file. */
export async function writeSubIssue(dir: string, parent: ParentRef, draft: SubIssueDraft): Promise<Issue> {
  const { position, title, labels, blockedBy, markdown } = draft;
  const parentName = fileNameOf(parent.issue_id);
  const mark = subIssueMark(parent, position);
  const order = blockedBy.length > 0 ? { blocked_by: blockedBy.map(({ id }) => fileNameOf(id)) } : {};
  const text = `---\n${stringify({ title, labels, ...order })}---\n\nPart ${position} of a larger issue. ${mark}\n\n${markdown}\n`;

  for (let taken = 0; ; taken++) {
    const name = parentName.replace(/\.md$/, `-${position}${taken > 0 ? `-${taken + 1}` : ""}.md`);
    const path = join(dir, name);
    try {
      const present = await readText(path);
      if (present !== null && !present.includes(mark)) continue;
      if (present === null) await writeText(path, text);
    } catch (error) {
      throw new Failure("setting", `Harness could not write the sub-issue ${path}: ${messageOf(error)}`);
    }
    return readLocalIssue(path);
  }
}

import type { Run } from "../run/schema.js";
import { bullets, type Block } from "./document.js";
import { code, inline } from "./foreign-text.js";

const EDIT_WORDS = {
  test_deleted: "an existing test, deleted",
  test_edited: "an existing test, edited",
  invoked: "changed, and a check command invokes it",
};

export function checkEditList(run: Run): Block {
  const items = run.check_edits.map(({ path, change }) => `${code(path)}: ${EDIT_WORDS[change]}`);
  return bullets("Edits that could weaken the checks", items);
}

export function noticeList(run: Run): Block {
  const items = run.notices.map((notice) => inline(notice, 1000));
  return bullets("Notices", items);
}

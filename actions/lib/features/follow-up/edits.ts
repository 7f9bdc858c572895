// A run keeps the issue's text as it was pinned. A later edit is reported, and a person may adopt it as a request.
import { promptText } from "../../agent/prompt-text.js";
import { Failure } from "../../base/failure.js";
import { shellWord } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import { typeOf } from "../../run/analysis.js";
import type { Run } from "../../run/schema.js";
import { requestFollowUp, setNotice } from "../../run/transitions.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { trackerOf, type TrackerHost } from "../../runtime/trackers.js";
import type { Issue, Tracker, TrackerSettings } from "../../trackers/tracker.js";
import { contentHash, type IssueText } from "../queue/requests.js";

function editNotice(run: Run): string {
  const fact = "The issue was edited during the run, and this work follows the text from before the edit.";
  if (typeOf(run) === "RESEARCH") return `${fact} For a report on the new text, start the run again.`;
  const how =
    run.issue_number === null ? `run \`harness adopt ${shellWord(run.issue_id)}\`` : "comment `/harness adopt`";
  return `${fact} To have the work changed to fit the edit, ${how}.`;
}

/** The issue, if its text is no longer the run's, and a trusted person wrote or accepted the new text. */
export async function trustedEdit(tracker: Tracker, settings: TrackerSettings, run: Run, issue: Issue | null) {
  const isEdited = issue !== null && contentHash(issue) !== run.content_hash;
  return isEdited && (await tracker.vouchedAt(issue, settings)) !== null ? issue : null;
}

export async function noteEdit(parts: TrackerHost & { config: Config; writer: RunWriter }) {
  const { config, writer } = parts;
  const { run } = writer;
  try {
    const tracker = await trackerOf(parts, config, run.issue_id);
    const issue = await tracker.current(run, config.tracker);
    const edited = await trustedEdit(tracker, config.tracker, run, issue);
    if (edited === null && run.edit_hash === undefined) return;
    writer.set({ edit_hash: edited ? contentHash(edited) : undefined });
    writer.notice(editNotice(run), edited !== null);
  } catch (error) {
    // An issue that cannot be read now is no reason to stop the work.
    if (!(error instanceof Failure)) throw error;
  }
}

/** Hidden text is removed first, because a line from inside an HTML comment would look like any other. */
const linesOf = ({ title, body }: Pick<IssueText, "title" | "body">) => [
  title,
  ...promptText({ rendered: body }).split(/\r?\n/).filter(Boolean),
];

/** Makes the edit a request, which wins over the pinned text as any later request does. Returns its text. */
export function adoptEdit(run: Run, edited: IssueText, by: string, now: Date): string {
  run.content_hash = contentHash(edited);
  run.edit_hash = undefined;
  setNotice(run, editNotice(run), false);
  const [before, after] = [linesOf(run), linesOf(edited)];
  const only = (heading: string, lines: string[], others: string[]) => {
    const known = new Set(others);
    const own = lines.filter((line) => !known.has(line));
    return own.length > 0 ? [heading, own.join("\n")] : [];
  };
  const text = [
    "Make the work fit the edit of the issue",
    ...only("It adds:", after, before),
    ...only("It removes:", before, after),
    "It now reads:",
    edited.title,
    edited.body,
  ].join("\n\n");
  requestFollowUp(run, [{ kind: "fix", by, text }], now);
  return text;
}

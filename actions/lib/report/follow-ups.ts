import { clip } from "../base/text.js";
import type { FollowResult } from "../run/follow-up-schema.js";
import type { Run } from "../run/schema.js";
import { table, type Block } from "./document.js";
import { cell, code } from "./escape.js";
import { needsTerminal, typed } from "./wording.js";

const LONGEST_DETAIL = 1500;

export const CAUSE_WORDS: Record<FollowResult["kinds"][number], string> = {
  review: "requested changes",
  fix: "fix",
  recheck: "recheck",
  checks: "failed checks",
  conflict: "merge conflict",
};

export const shortCommit = (commit: string | null) => commit?.slice(0, 7) ?? "";

/** Splits a failure into its first paragraph, which says why, and the rest, which may be a command's output. */
export function splitReason(message: string | null): [string, string] {
  const [reason = "", ...rest] = (message ?? "").split(/\n[ \t]*\n/);
  return [reason, rest.join("\n\n")];
}

export function outcomeWords({ outcome, commit }: Pick<FollowResult, "outcome" | "commit">): string {
  return {
    pushed: `fixed in ${shortCommit(commit)}`,
    unchanged: "nothing was changed",
    passed: `${shortCommit(commit)} passes its checks and review`,
    rejected: `${shortCommit(commit)} does not pass`,
    failed: "failed, and the branch is as it was",
    cancelled: "cancelled",
  }[outcome];
}

const causesOf = ({ kinds }: FollowResult) => kinds.map((kind) => CAUSE_WORDS[kind]).join(", ");

export function followUpTable({ follow }: Run): Block {
  const rows = follow.history.map((result) => {
    const why = result.outcome === "failed" ? `. ${cell(splitReason(result.detail)[0], 240)}` : "";
    return [causesOf(result), outcomeWords(result) + why];
  });
  return table(["Cause", "Outcome"], rows, "Follow-ups");
}

/** For a terminal. */
export function lastFollowUpText(run: Run): string | null {
  const { follow } = run;
  const last = follow.history.at(-1);
  if (last === undefined || follow.current !== null) return null;
  const outcome = `Last follow-up (${causesOf(last)}): ${outcomeWords(last)}`;
  return [outcome, clip(last.detail ?? "", LONGEST_DETAIL), ...(last.diagnosis ?? []), afterFailedFix(run)]
    .filter(Boolean)
    .join("\n");
}

/** How to go on after a fix that failed, or a recheck that the work did not pass. Otherwise null. */
export function afterFailedFix(run: Run): string | null {
  const last = run.follow.history.at(-1);
  if (last?.outcome === "rejected" && run.status === "succeeded")
    return `To have it mended, use ${typed(run, "fix")}. If a check is wrong, use ${typed(run, "amend")} or ${typed(run, "drop")} with its id.`;
  if (last?.outcome !== "failed" || run.status !== "succeeded" || last.kinds.includes("recheck")) return null;
  const isLocal = needsTerminal(run);
  const kept = last.work_branch ? `The attempt is on ${code(last.work_branch)}. ` : "";
  const again = `To try ${last.asks?.join(", ") || "it"} again, ${isLocal ? "run" : "comment"} ${typed(run, "fix")}.`;
  return `${kept}${again} For something else, add ${isLocal ? "`-m` and " : ""}an instruction.`;
}

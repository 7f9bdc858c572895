// What changed after the plan: people's requests, amendments of the criteria, and arguments between the agents.
import { diagnosisOf } from "../run/diagnosis.js";
import { isRequest, textOf } from "../run/follow-up.js";
import type { SettledAsk } from "../run/follow-up-schema.js";
import type { AmendmentRecord, Run } from "../run/schema.js";
import { awaitsCommand } from "../run/transitions.js";
import type { CommandBlocks } from "./commands.js";
import { bullets, table, type Block } from "./document.js";
import { cell, inline } from "./escape.js";

const FATES: Record<SettledAsk["outcome"], string> = {
  landed: "Done",
  declined: "Answered, with no change",
  failed: "✗\u00a0Failed, and not in this change",
  cancelled: "Cancelled",
};

export function requestTable({ follow }: Run): Block {
  // The pull request's body is written just before the follow-up that it describes is closed.
  const landing = follow.current?.pushed ? follow.current.asks.filter(isRequest) : [];
  const earlier = (follow.asked ?? []).filter(({ id }) => !landing.some((ask) => ask.id === id));
  const rows = [...earlier, ...landing.map((ask) => ({ ...ask, outcome: "landed" as const }))].map((ask) => [
    cell(ask.id),
    cell(ask.messages.at(-1)?.by ?? "–"),
    `“${cell(textOf(ask), 600)}”`,
    [FATES[ask.outcome], ask.outcome !== "failed" && ask.answer && cell(ask.answer, 600)].filter(Boolean).join(": "),
  ]);
  return table(["Request", "By", "Asked", "Outcome"], rows, "Requests after the issue");
}

/** What people said during the run. Like a request, it wins over the issue, so the work cannot be judged without it. */
export function guidanceList({ clarifications, directions }: Run): Block {
  const said = (by: string, text: string) => `${inline(by)}: “${inline(text, 600)}”`;
  const answers = clarifications.flatMap(({ questions, replies }) =>
    replies.length === 0
      ? []
      : [inline(questions.join(" "), 600), ...replies.map(({ author, text }) => said(author, text))].join(" "),
  );
  return bullets("Said during the run", [...answers, ...directions.map(({ by, text }) => said(by, text))]);
}

export function amendmentTable({ amendments }: Run, commands: CommandBlocks): Block[] {
  const wordingCell = (side: AmendmentRecord["old"], absent: string) =>
    side ? [cell(side.description), side.command && commands.cell(side.command)].filter(Boolean).join("<br>") : absent;
  const rows = amendments.map((amendment) => {
    const { criterion, by, requests, reason } = amendment;
    const who = [by === null ? "The arbiter" : cell(by), ...requests.map((id) => cell(id))].join(", for ");
    const why = reason ? `${who}: ${cell(reason, 600)}` : who;
    return [cell(criterion), wordingCell(amendment.old, "–"), wordingCell(amendment.new, "_dropped_"), why];
  });
  return [table(["Criterion", "Was", "Is now", "Why"], rows, "Amendments"), commands.blocks()];
}

/** The agents' own account of why a run has stopped short of success. Empty while it goes on, or only awaits a command. */
export function diagnosisLines(run: Run): string[] {
  if (run.status === "succeeded") return run.follow.history.at(-1)?.diagnosis ?? [];
  return ["waiting", "failed", "cancelled"].includes(run.status) && !awaitsCommand(run) ? diagnosisOf(run) : [];
}

export function diagnosisList(lines: string[]): Block {
  return bullets(
    "What the agents said",
    lines.map((line) => inline(line, 1500)),
  );
}

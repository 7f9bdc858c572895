// The executor's own account of its work. It is shown to people and reviewers, and never counts as evidence.
import { clip } from "../base/text.js";
import type { Account } from "./evidence-schema.js";
import type { Report } from "./protocol.js";
import type { Run } from "./schema.js";
import { forReaders } from "./steering.js";

const LONGEST_TITLE = 256;
const LONGEST_DESCRIPTION = 3000;
const LONGEST_CAUTION = 600;
const MOST_CAUTIONS = 10;
const MOST_ACCOUNTS = 50;
const SAYS_NOTHING = /^\W*(none|nothing|n\/a|no)?\W*$/i;

/**
 * What a round said about its work, added to what earlier rounds on the same draft said. `notes` are the points that it
 * left open. Advice from a round that did not succeed is meant for the next round, and is left out.
 */
export function accountIn(report: Report | null, notes: string[], earlier?: Account): Account {
  const advice = report?.suggestions.flatMap((text) => forReaders(text) ?? []) ?? [];
  const said = report?.execution_status === "success" ? [...advice, report.context_summary.not_done] : [];
  const cautions = [...notes, ...said]
    .filter((text) => !SAYS_NOTHING.test(text))
    .map((text) => clip(text, LONGEST_CAUTION));
  return {
    follow_up: null,
    title: report?.title.trim().slice(0, LONGEST_TITLE) || (earlier?.title ?? ""),
    description: clip(report?.description.trim() ?? "", LONGEST_DESCRIPTION) || (earlier?.description ?? ""),
    cautions: [...new Set([...(earlier?.cautions ?? []), ...cautions])].slice(-MOST_CAUTIONS),
  };
}

/** Called when the work that the account is about enters the run's tree. */
export function keepAccount(run: Run, account?: Account): void {
  if (!account || (account.title === "" && account.description === "" && account.cautions.length === 0)) return;
  run.accounts.push({ ...account, follow_up: run.follow.current?.cycle ?? null });
  // The first account says what the change is, so it is the one after it that makes room.
  if (run.accounts.length > MOST_ACCOUNTS) run.accounts.splice(1, 1);
}

/** The account of the work that was first published (null), or of one follow-up. The title is empty if none was given. */
export function accountOf({ accounts }: Pick<Run, "accounts">, followUp: number | null) {
  const own = accounts.filter((account) => account.follow_up === followUp);
  return {
    title: own.find(({ title }) => title !== "")?.title ?? "",
    description: [...new Set(own.map(({ description }) => description))].filter(Boolean).join("\n\n"),
  };
}

/** What the follow-ups said that they changed, oldest first. */
export function laterDescriptions(run: Run): string[] {
  const cycles = new Set(run.accounts.flatMap(({ follow_up }) => follow_up ?? []));
  return [...cycles].map((cycle) => accountOf(run, cycle).description).filter(Boolean);
}

export const cautionsOf = ({ accounts }: Run) => [...new Set(accounts.flatMap(({ cautions }) => cautions))];

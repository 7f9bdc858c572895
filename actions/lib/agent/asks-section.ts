import type { Ask } from "../run/follow-up-schema.js";
import { quote, type Passage } from "./foreign-text.js";
import { joinSections } from "./sections.js";

const KINDS: Record<Ask["kind"], string> = {
  instruction: "an instruction from a maintainer",
  thread: "a review thread",
  check: "a check that failed on the pull request",
};

function passagesOf({ kind, thread, messages }: Ask): Passage[] {
  const age = thread?.outdated ? " (in an earlier commit; the code has changed since)" : "";
  const place = thread && { exact: `On ${thread.file}${thread.line === null ? "" : `:${thread.line}`}${age}` };
  const said = messages.flatMap(({ by, text }): Passage[] =>
    kind === "check" ? [{ exact: text }] : [{ exact: `${by ?? "Someone"} wrote:` }, { rendered: text }],
  );
  return place ? [place, ...said] : said;
}

const askSection = (ask: Ask) => quote(`Request ${ask.id}: ${KINDS[ask.kind]}`, passagesOf(ask));

export function asksForFixer(asks: Ask[]): string {
  if (asks.length === 0) return "";
  return joinSections([
    ...asks.map(askSection),
    "Do what each request asks, and keep the commits of other people working. In your report's `answers`, give " +
      "every request's id a sentence or two for whoever asked: what you changed, or why you did not.",
  ]);
}

/** The answers are all that a reviewer hears of the fixer, and only because they are about to be published. */
export function asksForReviewer(asks: Ask[]): string {
  if (asks.length === 0) return "";
  return joinSections([
    ...asks.flatMap((ask) => [askSection(ask), quote(`The fixer's answer to ${ask.id}`, [ask.answer ?? ""])]),
    "These requests came after the pull request was opened, and add to the issue. Each must be met, or declined " +
      "for a sound reason. An answer that the code does not bear out is a major finding.",
  ]);
}

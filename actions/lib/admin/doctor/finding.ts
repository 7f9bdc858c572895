import { Failure } from "../../base/failure.js";
import { document, table } from "../../report/document.js";
import { cell, fenced } from "../../report/escape.js";

/** What the doctor found of one thing. `unchecked` is no pass: it could not be looked at from here. */
export interface Diagnosis {
  check: string;
  status: "passed" | "warning" | "failed" | "unchecked";
  detail: string;
  /** Null only for a pass. */
  fix: string | null;
  /** What a command or a server said. */
  output?: string;
}

export type ProbeResult = Omit<Diagnosis, "check">;

export const passed = (detail: string): ProbeResult => ({ status: "passed", detail, fix: null });
export const warning = (detail: string, fix: string): ProbeResult => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): ProbeResult => ({ status: "failed", detail, fix });
export const unchecked = (detail: string, fix: string): ProbeResult => ({ status: "unchecked", detail, fix });

/** A Failure's first paragraph ends with what to do, and any others are output. Other errors are thrown on. */
export function failedBy(error: unknown, ownFix?: string): ProbeResult {
  if (!(error instanceof Failure)) throw error;
  const [head = "", ...rest] = error.message.split(/(?: Its output:)?\n\n/);
  const [, cause = head, advice = head] = /^(.*)(?:\n|(?<=\.) )(.+)$/s.exec(head) ?? [];
  const output = rest.join("\n\n").trim();
  return { ...(ownFix ? failed(head, ownFix) : failed(cause, advice)), ...(output && { output }) };
}

/** The verdicts, or a pass when there are none. */
export function orPassed(verdicts: (ProbeResult | false)[], detail: string): ProbeResult[] {
  const found = verdicts.filter((verdict) => verdict !== false);
  return found.length > 0 ? found : [passed(detail)];
}

export function isHealthy(findings: Diagnosis[]): boolean {
  return findings.every(({ status }) => status !== "failed");
}

const MARKS = { passed: "✓", warning: "!", failed: "✗", unchecked: "?" };
const WORDS = { passed: "passed", warning: "warning", failed: "failed", unchecked: "not checked" };
const NAME_WIDTH = 14;
const LONGEST_CELL = 2000;
const OUTPUT_LINES = 20;

export function findingText({ check, status, detail, fix, output }: Diagnosis): string {
  const lines = [
    status === "unchecked" ? `Not checked. ${detail} ${fix}` : detail,
    ...(output?.split("\n").slice(-OUTPUT_LINES) ?? []).map((line) => `│ ${line}`.trimEnd()),
    ...(status === "failed" || status === "warning" ? [`Fix: ${fix}`] : []),
  ];
  return `${MARKS[status]} ${check.padEnd(NAME_WIDTH)}${lines.join("\n").replaceAll("\n", "\n".padEnd(NAME_WIDTH + 3))}`;
}

export function findingsTally(findings: Diagnosis[]): string {
  const counts = (["failed", "warning", "unchecked", "passed"] as const).flatMap((status) => {
    const count = findings.filter((finding) => finding.status === status).length;
    return count === 0 ? [] : [`${count} ${WORDS[status]}${status === "warning" && count > 1 ? "s" : ""}`];
  });
  return `${counts.join(", ")}.`;
}

export function doctorSummary(findings: Diagnosis[]): string {
  const rows = findings.map(({ check, status, detail, fix }) => [
    check,
    `${MARKS[status]} ${status === "failed" ? `**${WORDS[status]}**` : WORDS[status]}`,
    cell(detail, LONGEST_CELL),
    cell(fix ?? "", LONGEST_CELL),
  ]);
  return document([
    `## Harness doctor\n\n**${findingsTally(findings)}**`,
    table(["Check", "Result", "Found", "What to do"], rows),
    ...findings.map(({ check, output }) => (output ? `### Output of ${check}\n\n${fenced(output)}` : null)),
  ]);
}

import { Failure } from "../../base/failure.js";
import { document, table } from "../../report/document.js";
import { cell, fenced } from "../../report/escape.js";

/** The result of one of the doctor's checks. `unchecked` is not a pass: the check could not be made from here. */
export interface Diagnosis {
  check: string;
  status: "passed" | "warning" | "failed" | "unchecked";
  detail: string;
  /** Null only for a pass. */
  fix: string | null;
  /** The output of a command, or a server's reply. */
  output?: string;
}

export type ProbeResult = Omit<Diagnosis, "check">;

export const passed = (detail: string): ProbeResult => ({ status: "passed", detail, fix: null });
export const warning = (detail: string, fix: string): ProbeResult => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): ProbeResult => ({ status: "failed", detail, fix });
export const unchecked = (detail: string, fix: string): ProbeResult => ({ status: "unchecked", detail, fix });

/**
 * Turns a Failure into a failed result, and rethrows any other error. The last line or sentence of the message's first
 * paragraph becomes the fix, unless `ownFix` is given. Later paragraphs become the output.
 */
export function failedBy(error: unknown, ownFix?: string): ProbeResult {
  if (!(error instanceof Failure)) throw error;
  const [head = "", ...rest] = error.message.split(/(?: Its output:)?\n\n/);
  const [, cause = head, advice = head] = /^(.*)(?:\n|(?<=\.) )(.+)$/s.exec(head) ?? [];
  const output = rest.join("\n\n").trim();
  return { ...(ownFix ? failed(head, ownFix) : failed(cause, advice)), ...(output && { output }) };
}

/** The faults that were found, or a pass when there are none. */
export function orPassed(results: (ProbeResult | false)[], detail: string): ProbeResult[] {
  const found = results.filter((result) => result !== false);
  return found.length > 0 ? found : [passed(detail)];
}

export function isHealthy(diagnoses: Diagnosis[]): boolean {
  return diagnoses.every(({ status }) => status !== "failed");
}

const MARKS = { passed: "✓", warning: "!", failed: "✗", unchecked: "?" };
const WORDS = { passed: "passed", warning: "warning", failed: "failed", unchecked: "not checked" };
const NAME_WIDTH = 14;
const LONGEST_CELL = 2000;
const OUTPUT_LINES = 20;

export function diagnosisText({ check, status, detail, fix, output }: Diagnosis): string {
  const lines = [
    status === "unchecked" ? `Not checked. ${detail} ${fix}` : detail,
    ...(output?.split("\n").slice(-OUTPUT_LINES) ?? []).map((line) => `│ ${line}`.trimEnd()),
    ...(status === "failed" || status === "warning" ? [`Fix: ${fix}`] : []),
  ];
  return `${MARKS[status]} ${check.padEnd(NAME_WIDTH)}${lines.join("\n").replaceAll("\n", "\n".padEnd(NAME_WIDTH + 3))}`;
}

export function tallyText(diagnoses: Diagnosis[]): string {
  const counts = (["failed", "warning", "unchecked", "passed"] as const).flatMap((status) => {
    const count = diagnoses.filter((diagnosis) => diagnosis.status === status).length;
    return count === 0 ? [] : [`${count} ${WORDS[status]}${status === "warning" && count > 1 ? "s" : ""}`];
  });
  return `${counts.join(", ")}.`;
}

export function doctorSummary(diagnoses: Diagnosis[]): string {
  const rows = diagnoses.map(({ check, status, detail, fix }) => [
    check,
    `${MARKS[status]} ${status === "failed" ? `**${WORDS[status]}**` : WORDS[status]}`,
    cell(detail, LONGEST_CELL),
    cell(fix ?? "", LONGEST_CELL),
  ]);
  return document([
    `## Harness doctor\n\n**${tallyText(diagnoses)}**`,
    table(["Check", "Result", "Found", "What to do"], rows),
    ...diagnoses.map(({ check, output }) => (output ? `### Output of ${check}\n\n${fenced(output)}` : null)),
  ]);
}

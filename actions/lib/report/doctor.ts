import type { Finding } from "../run/finding.js";
import { document, table } from "./document.js";
import { cell, fenced } from "./escape.js";

const MARKS = { passed: "✓", warning: "!", failed: "✗", unchecked: "?" };
const WORDS = { passed: "passed", warning: "warning", failed: "failed", unchecked: "not checked" };
const NAME_WIDTH = 14;
const LONGEST_CELL = 2000;
const OUTPUT_LINES = 20;

export function findingText({ check, status, detail, fix, output }: Finding): string {
  const lines = [
    status === "unchecked" ? `Not checked. ${detail} ${fix}` : detail,
    ...(output?.split("\n").slice(-OUTPUT_LINES) ?? []).map((line) => `│ ${line}`.trimEnd()),
    ...(status === "failed" || status === "warning" ? [`Fix: ${fix}`] : []),
  ];
  return `${MARKS[status]} ${check.padEnd(NAME_WIDTH)}${lines.join("\n").replaceAll("\n", "\n".padEnd(NAME_WIDTH + 3))}`;
}

export function findingsTally(findings: Finding[]): string {
  const counts = (["failed", "warning", "unchecked", "passed"] as const).flatMap((status) => {
    const count = findings.filter((finding) => finding.status === status).length;
    return count === 0 ? [] : [`${count} ${WORDS[status]}${status === "warning" && count > 1 ? "s" : ""}`];
  });
  return `${counts.join(", ")}.`;
}

export function doctorSummary(findings: Finding[]): string {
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

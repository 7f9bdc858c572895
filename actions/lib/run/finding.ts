import { Failure } from "../base/failure.js";

/** What the doctor found of one thing. `unchecked` is no pass: it could not be looked at from here. */
export interface Finding {
  check: string;
  status: "passed" | "warning" | "failed" | "unchecked";
  detail: string;
  /** Null only for a pass. */
  fix: string | null;
  /** What a command or a server said. */
  output?: string;
}

export type Verdict = Omit<Finding, "check">;

export const passed = (detail: string): Verdict => ({ status: "passed", detail, fix: null });
export const warning = (detail: string, fix: string): Verdict => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): Verdict => ({ status: "failed", detail, fix });
export const unchecked = (detail: string, fix: string): Verdict => ({ status: "unchecked", detail, fix });

/** A Failure's first paragraph ends with what to do, and any others are output. Other errors are thrown on. */
export function failedBy(error: unknown, ownFix?: string): Verdict {
  if (!(error instanceof Failure)) throw error;
  const [head = "", ...rest] = error.message.split(/(?: Its output:)?\n\n/);
  const [, cause = head, advice = head] = /^(.*)(?:\n|(?<=\.) )(.+)$/s.exec(head) ?? [];
  const output = rest.join("\n\n").trim();
  return { ...(ownFix ? failed(head, ownFix) : failed(cause, advice)), ...(output && { output }) };
}

/** The verdicts, or a pass when there are none. */
export function orPassed(verdicts: (Verdict | false)[], detail: string): Verdict[] {
  const found = verdicts.filter((verdict) => verdict !== false);
  return found.length > 0 ? found : [passed(detail)];
}

export function isHealthy(findings: Finding[]): boolean {
  return findings.every(({ status }) => status !== "failed");
}

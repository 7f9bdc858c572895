// The rules for tests that run on the base and no longer do. Such a test sends the work back, unless it is retired.
import { clip } from "../base/text.js";
import { LONGEST_REASON } from "./amendments.js";
import type { TestDispute } from "./evidence-schema.js";
import type { Report } from "./protocol.js";
import type { CheckResult, Run } from "./schema.js";

const MOST_DISPUTES = 50;
const NAMES_SHOWN = 20;

export function switchedOff(run: Run, ci: CheckResult | null = run.ci): string[] {
  const retired = new Set(run.test_disputes.flatMap((dispute) => dispute.retired));
  return ci?.tests?.switched_off.filter((name) => !retired.has(name)) ?? [];
}

/** The tests that `name` means: the one with that name or title, or else all that hold it, as those of a file do. */
export function testsNamed(tests: string[], name: string): string[] {
  const wanted = name.trim().replace(/^([`"'])(.*)\1$/s, "$2");
  const exact = tests.filter(
    (test) => test === wanted || [" > ", "::", "."].some((gap) => test.endsWith(gap + wanted)),
  );
  return exact.length > 0 || wanted.length < 3 ? exact : tests.filter((test) => test.includes(wanted));
}

/** Keeps each dispute until CI has run, since only then is it known whether it names a test that is switched off. */
export function fileTestDisputes(run: Run, report: Report | null): void {
  for (const { criterion: name, reason } of report?.disputes ?? []) {
    const earlier = run.test_disputes.filter(({ cycle }) => cycle === run.review_cycle);
    if (earlier.length >= MOST_DISPUTES || earlier.some((dispute) => dispute.name === name)) continue;
    const dispute = { name: clip(name, LONGEST_REASON), reason: clip(reason, LONGEST_REASON), cycle: run.review_cycle };
    run.test_disputes.push({ ...dispute, by: null, answer: null, retired: [] });
  }
}

export function disputesAbout(run: Run, tests: string[], state: "open" | "ruled"): TestDispute[] {
  return run.test_disputes.filter(
    ({ name, answer }) => (answer === null) === (state === "open") && testsNamed(tests, name).length > 0,
  );
}

export function switchedOffText(tests: string[]): string {
  const more = tests.length > NAMES_SHOWN ? [`and ${tests.length - NAMES_SHOWN} more`] : [];
  return [
    "These tests run on the base, and are now skipped or gone:",
    ...[...tests.slice(0, NAMES_SHOWN), ...more].map((name) => `  ${name}`),
    "Make them run again. If one is rightly renamed or removed, put its name, or its file's, in `disputes` with the reason.",
  ].join("\n");
}

import { stringify } from "yaml";
import { commandsOfPlan, isProposed, sourceText, type Commands } from "../run/check-commands.js";
import type { CheckResult, Run } from "../run/schema.js";
import { bullets, foldedList, type Block } from "./document.js";
import { code, fenced, inline, isLong } from "./escape.js";
import { counted, duration } from "./wording.js";

/** Whether CI counts as passed only because its failures are on the base too. */
export const hasKnownFailures = (ci: CheckResult) =>
  ci.passed && (ci.exit_code !== 0 || (ci.tests?.known_failures.length ?? 0) > 0);

export function ciWords({ ci, plan }: Run): string {
  if (ci === null) return plan?.ci_command ? "CI not run" : "no CI command";
  if (hasKnownFailures(ci)) return "no new failure in CI";
  if (ci.passed) return ci.flaky ? "CI passed on a rerun" : "CI passed";
  return ci.timed_out ? "CI timed out" : "CI failed";
}

/** What CI could not say about this change, because of faults that the base has too. */
export function ciDoubts({ ci }: Run): string[] {
  const failed = ci?.passed ? (ci.tests?.failed ?? 0) : 0;
  const unchecked = new Set(ci?.not_checked?.map(({ check }) => check)).size;
  return [
    ...(failed > 0 ? [`${counted(failed, "test fails", "tests fail")} here as on the base.`] : []),
    ...(unchecked > 0 ? [`${counted(unchecked, "step")} of CI could not be checked.`] : []),
  ];
}

function outcomeOf(ci: CheckResult): string {
  const time = duration(ci.duration_ms);
  if (ci.flaky) return "⚠ is flaky: it failed, then passed on a rerun of the same tree.";
  if (ci.passed) return hasKnownFailures(ci) ? `✓ has no new failure, after ${time}.` : `✓ passed in ${time}.`;
  return `✗ ${ci.timed_out ? "timed out" : "failed"} after ${time}.`;
}

function summary({ ci, plan }: Run): string {
  const command = ci?.command ?? plan?.ci_command;
  if (!command) return "**CI:** none. Set `ci.command` to add it.";
  const source = plan?.origin?.sources.ci;
  const { tests } = ci ?? {};
  const sentences = [
    ci ? outcomeOf(ci) : "was not run.",
    tests && `By test: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped.`,
    ci && !tests && "No result by test could be read, so exit codes decided.",
    source && source.kind !== "config" && `The command was ${inline(sourceText(source))}.`,
  ];
  const text = sentences.filter(Boolean).join(" ");
  return isLong(command) ? `**CI** ${text}\n\n${fenced(command)}` : `**CI:** ${code(command)} ${text}`;
}

/** The lines of `.github/harness.yml` that would make a model's commands the repository's own. */
export function configLines({ setup, ci, sources }: Commands): string {
  const sections = {
    ...(sources.setup.kind !== "config" && { setup: { command: setup ?? "" } }),
    ...(sources.ci.kind !== "config" && { ci: { command: ci ?? "" } }),
  };
  return stringify(sections, { lineWidth: 0 }).trimEnd();
}

function proposal({ plan }: Run): Block {
  const commands = commandsOfPlan(plan);
  if (!commands || !isProposed(commands)) return null;
  const lead = "A model proposed these commands. To make them yours, paste them into `.github/harness.yml`:";
  return `${lead}\n\n${fenced(configLines(commands))}`;
}

const AFTER_KNOWN_FAILURES =
  "These fail on the base too. Every step of CI still ran, but not checked is whatever a step's own script " +
  "would do after its tests had passed.";

/** CI's result, and everything that the result does not cover. */
export function ciEvidence(run: Run): Block[] {
  const { tests, not_checked: notChecked = [] } = run.ci ?? {};
  const names = (heading: string, all: string[] = [], foot?: string) => ({ ...bullets(heading, all.map(code)), foot });
  const reasons = (all: typeof notChecked) => all.map(({ check, reason }) => `${code(check)} ${inline(reason)}`);
  const notRun = reasons(run.plan?.origin?.not_run ?? []);
  return [
    summary(run),
    proposal(run),
    names("Known failures", tests?.known_failures, AFTER_KNOWN_FAILURES),
    bullets("Not checked", reasons(notChecked)),
    foldedList(`Not run: ${counted(notRun.length, "check")} of the repository's own`, notRun),
  ];
}

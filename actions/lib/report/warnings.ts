// What proves a change and what deserves a look, as plain sentences. The reviewers, the pull request and the terminal
// are all given the same ones.
import { cautionsOf } from "../run/accounts.js";
import type { Flag, Proof, Witness } from "../run/evidence-schema.js";
import type { Run } from "../run/schema.js";
import { switchedOff } from "../run/switched-off.js";
import { criteriaOf } from "../run/tasks.js";
import { ciWords, hasKnownFailures } from "./ci.js";
import { counted } from "./wording.js";

export interface Warning {
  text: string;
  /** For an edit of a test: its old and new lines. */
  diff?: string;
}

const NAMES_SHOWN = 8;

const quoted = (name: string) => `\`${name.replaceAll("`", "'")}\``;

/** Quotes each name. The cases of one test become its name and their number. */
function grouped(names: string[]): string[] {
  const byTest = new Map<string, string[]>();
  for (const name of names) {
    const test = /^.*? > Test\w*(?=\/)|^.*?::.*?(?=\[)/s.exec(name)?.[0] ?? name;
    byTest.set(test, [...(byTest.get(test) ?? []), name]);
  }
  return [...byTest].map(([test, all]) => {
    const cases = all.filter((name) => name !== test);
    return cases.length > 1 ? `${quoted(test)} (${cases.length} cases)` : quoted(cases[0] ?? test);
  });
}

function listed(names: string[]): string {
  const all = grouped(names);
  return (
    all.slice(0, NAMES_SHOWN).join(", ") + (all.length > NAMES_SHOWN ? ` and ${all.length - NAMES_SHOWN} more` : "")
  );
}

/** Null for work that fails its checks. Work that an earlier release checked has only its criteria's results. */
export function proofKind(run: Run): Proof["kind"] | null {
  if (run.ci?.passed === false || criteriaOf(run).some(({ after }) => after?.passed === false)) return null;
  const fails = criteriaOf(run).some(({ before, without_change }) => (without_change ?? before)?.passed === false);
  return run.proof?.kind ?? (fails ? "proven" : "unproven");
}

/** For a headline. */
export function proofWords(run: Run): string | null {
  const kind = proofKind(run);
  const { tests = [], checks = [] } = run.proof ?? {};
  const isWeak = [...tests, ...checks].every(({ weak }) => weak);
  const count = (witnesses: Witness[]) => witnesses.filter(({ weak }) => weak === isWeak).length;
  const by = count(tests) > 0 ? counted(count(tests), "test") : counted(count(checks), "check");
  return (
    kind &&
    {
      proven: run.proof ? `${isWeak ? "weakly " : ""}proven by ${by}` : "proven",
      unproven: "not proven",
      refactor: "a refactor",
      docs: "docs only",
      tests: "tests only",
    }[kind]
  );
}

const NEEDS_NO_PROOF: Partial<Record<Proof["kind"], string>> = {
  refactor: "This is a refactor: every check passes with it and without it. They show that nothing broke.",
  docs: "Only documentation or comments change, so there is no behaviour to prove.",
  tests: "Only tests change, so there is no behaviour to prove.",
};

export function proofLines(run: Run): string[] {
  const { kind, tests = [], checks = [], guards = [], undo } = run.proof ?? {};
  const namesOf = (witnesses: Witness[], isWeak: boolean) =>
    witnesses.flatMap(({ name, weak }) => (weak === isWeak ? [name] : []));
  const checkName = (name: string) => {
    const criterion = criteriaOf(run).find(({ id }) => id === name);
    return criterion ? `Check ${name} (${criterion.description})` : name;
  };
  const lines = [...grouped(namesOf(tests, false)), ...namesOf(checks, false).map(checkName)].map(
    (what) => `${what} fails without the change, and passes with it.`,
  );
  const weak = [...namesOf(tests, true), ...namesOf(checks, true)];
  const isComplete = undo?.unnoticed.length === 0 && undo.not_tried.length === 0;
  return [
    kind && NEEDS_NO_PROOF[kind],
    ...lines.slice(0, NAMES_SHOWN),
    lines.length > NAMES_SHOWN && `There are ${lines.length - NAMES_SHOWN} more like these.`,
    weak.length > 0 &&
      `Weaker proof, which passes, but fails without the change only because it cannot import or find the new code: ${listed(weak)}.`,
    guards.length > 0 &&
      `New tests that pass ${kind === "tests" ? "" : "without the change too, and so are guards"}`.trim() +
        `: ${listed(guards)}.`,
    isComplete &&
      `Each of the ${undo.noticed} changed parts of the source was undone by itself, and a check failed each time.`,
    undo?.not_tried.length &&
      `There was no time (ci.undo_ms) to undo ${counted(undo.not_tried.length, "part")} of the source: ${listed(undo.not_tried)}.`,
  ].filter((text) => typeof text === "string");
}

const FLAG_WORDS: Record<Flag["kind"], (place: string, flag: Flag) => string> = {
  assertion: (place, { line }) =>
    line === null ? `${place}, an existing test file, is deleted.` : `An existing test changes at ${place}.`,
  credential: (place) => `${place} adds what looks like a credential. If it is real, revoke it: it has been pushed.`,
  dependency: (place, flag) => `${place} adds the dependency ${quoted(flag.new)}.`,
  special_case: (place) => `${place} seems to single out a test's input, and return the result that the test expects.`,
  detects_tests: (place) => `${place} seems to ask whether it is running under a test.`,
  swallowed_error: (place) => `${place} catches an error, and goes on as if there were none.`,
  second_copy: (place) =>
    `${place} defines a name that the issue is about, and leaves its existing definition as it was.`,
  stub: (place) => `A comment at ${place} says that the code is not complete.`,
  untested_example: (_, flag) =>
    `An example in the issue has ${quoted(flag.new)}, and no check or changed file mentions it.`,
};

const marked = (mark: string, text: string) => (text === "" ? [] : text.split("\n").map((line) => mark + line));

/** The edits of one test file make one warning. */
function flagWarnings(flags: Flag[]): Warning[] {
  const placeOf = ({ path, line }: Flag) => quoted(line === null ? path : `${path}:${line}`);
  return flags.flatMap((flag) => {
    if (flag.kind !== "assertion" || flag.line === null) return [{ text: FLAG_WORDS[flag.kind](placeOf(flag), flag) }];
    const edits = flags.filter(({ kind, path }) => kind === "assertion" && path === flag.path);
    const diff = edits.map((edit) => [...marked("-", edit.old), ...marked("+", edit.new)].join("\n")).join("\n@@\n");
    return flag === edits[0] ? [{ text: FLAG_WORDS.assertion(edits.map(placeOf).join(", "), flag), diff }] : [];
  });
}

const EDIT_WORDS = {
  test_deleted: "an existing test file, is deleted",
  test_edited: "an existing test file, is edited",
  invoked: "which a check runs or obeys, is changed",
};

function retirements({ test_disputes: disputes, ci }: Run): string[] {
  return disputes.flatMap(({ retired, by, reason, answer }) => {
    const gone = retired.filter((name) => ci?.tests?.switched_off.includes(name));
    const why = by === null ? `The executor: ${reason} The arbiter agreed. ${answer}` : `Dropped by ${by}. ${reason}`;
    return gone.length === 0 ? [] : [`No longer run: ${listed(gone)}. ${why}`.trim()];
  });
}

/** What Harness measured or found in the diff, and a person should weigh. */
export function warningsAbout(run: Run): Warning[] {
  const { proof, ci, flags } = run;
  const about = (what: string, names: string[] = []) => names.length > 0 && `${what}: ${listed(names)}.`;
  const flaky = criteriaOf(run)
    .filter(({ after }) => after?.flaky)
    .map(({ id }) => id);
  const amended = run.amendments.filter(({ by, requests, old }) => by === null && requests.length === 0 && old);
  const edits = run.check_edits.filter(
    ({ path }) => !flags.some((flag) => flag.path === path && flag.kind === "assertion"),
  );
  const texts = [
    proof !== null &&
      proofKind(run) === "unproven" &&
      "Not proven: no test or check fails without the change. The checks show only that nothing broke.",
    about("No check notices when this part of the change is undone", proof?.undo?.unnoticed),
    about("New tests that assert nothing", proof?.hollow),
    about("New tests that are skipped", proof?.skipped),
    about("Tests that run on the base, and are now skipped or gone", switchedOff(run)),
    ...retirements(run),
    ...edits.map(({ path, change }) => `${quoted(path)}, ${EDIT_WORDS[change]}.`),
    about("Checks that passed only on a rerun", flaky),
    ci?.flaky &&
      (about("CI is flaky. These passed only on a rerun", ci.tests?.flaky) ||
        "CI is flaky: it passed only on a rerun."),
    about("Checks that the arbiter amended on a dispute", [...new Set(amended.map(({ criterion }) => criterion))]),
  ];
  return [...texts.filter((text) => typeof text === "string").map((text) => ({ text })), ...flagWarnings(flags)];
}

/** The risks and open points that the agents named. Harness has not measured them. */
export function concernsAbout(run: Run): string[] {
  const { risks = [], scope } = run.analysis ?? {};
  const analyst = risks.flatMap(({ level, reason }) => (level !== "low" && reason ? [reason] : []));
  if (scope && scope.interface_risk !== "low")
    analyst.push(`The risk of breaking a public interface is ${scope.interface_risk}.`);
  return [
    ...cautionsOf(run).map((text) => `The executor: ${text}`),
    ...analyst.map((text) => `The analyst, before the work: ${text}`),
  ];
}

/** For a log, once the work has passed its checks. */
export function checksText(run: Run): string {
  const count = warningsAbout(run).length;
  const isPlain = run.ci !== null && !hasKnownFailures(run.ci);
  const result = !isPlain ? `the criteria pass; ${ciWords(run)}` : count > 0 ? "the checks pass" : "every check passes";
  return [result, proofWords(run), count > 0 && counted(count, "warning")].filter(Boolean).join("; ");
}

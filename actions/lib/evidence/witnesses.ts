// Reads one suite's run without the change, and says which of its tests and commands are proof.
import type { Proof } from "../run/evidence-schema.js";
import type { TestStatus } from "../workspace/results/runner.js";
import { addedLines, type ChangedFile } from "./change.js";
import type { CiRun } from "./ci-table.js";
import { blockAt, isImport, titleOf } from "./source-text.js";
import { brokenBy, testsIn, type Suite } from "./suites.js";

const MISSING_CODE =
  /ImportError|ModuleNotFoundError|Cannot find (module|package)|does not provide an export|is not (a function|a constructor|defined)|(?<!'NoneType' object )has no attribute|: undefined: \w|unresolved import|cannot find (symbol|function|value|type)/;
const FAILED_ASSERTION = /AssertionError|ERR_ASSERTION|^E +assert |DID NOT RAISE|expect\(received\)|^ *--- FAIL/m;

/** Generous, since a project's own helpers have all sorts of names. */
const ASSERTS =
  /assert|expect|should|check|verif|valid|require\.|must|raises|warns|equal|snapshot|panic|throw|reject|fail|match|unwrap|\bt\.(?!Log|Skip|Parallel|Helper|log|diagnostic)\w+\(|\(t,/i;

const lacksOnlyNewCode = (output: string) => MISSING_CODE.test(output) && !FAILED_ASSERTION.test(output);

const DECLARATION = /\b(def|func|fn|fun|void|test|it|Run)\b/;

/** Returns a function that gives the code of a test that the change adds or edits, without its title, or else null. */
export function changedTestFinder(files: ChangedFile[]): (name: string) => string | null {
  const blocks = files.flatMap((file) => {
    const added = new Set(addedLines(file, "test").map(({ index }) => index));
    const starts =
      added.size > 0 ? file.new.code.flatMap((line, index) => (DECLARATION.test(line) ? [index] : [])) : [];
    return starts
      .map((start) => ({ start, lines: blockAt(file.new.code, start) }))
      .flatMap(({ start, lines }) => (lines.some((_, at) => added.has(start + at)) ? [lines] : []));
  });
  return (name) => {
    // A plain script counts as one test, which is named after its file.
    const script = files.find(({ path, kind }) => path === name && kind === "added");
    if (script) return script.new.code.filter((line) => !isImport(line)).join("\n");
    const title = titleOf(name);
    const forms = [`${title}(`, `"${title}"`, `'${title}'`, `\`${title}\``];
    const own = blocks
      .filter(([first = ""]) => forms.some((form) => first.includes(form)))
      .map((lines) => lines.join("\n").replace(title, ""));
    // A test that is passed by name, or whose code starts on a later line, has its assertions elsewhere.
    return own.length > 0 && own.every((code) => /[{:]|=>/.test(code)) ? own.join("\n") : null;
  };
}

export type Witnesses = Pick<Proof, "tests" | "checks" | "guards" | "hollow" | "skipped">;

export interface TestFacts {
  /** CI's tests on the base and on the work. */
  onBase: Map<string, TestStatus>;
  onWork: Map<string, TestStatus>;
  codeOf: (name: string) => string | null;
}

export function witnessesIn(suite: Suite, without: CiRun | null, { onBase, onWork, codeOf }: TestFacts): Witnesses {
  const found: Witnesses = { tests: [], checks: [], guards: [], hollow: [], skipped: [] };
  const statuses = without ? testsIn(without) : suite.tests;
  const broken = without ? brokenBy(suite, without) : [];
  const isWeak = lacksOnlyNewCode(broken.map(({ output }) => output).join("\n"));

  for (const [name, status] of suite.tests) {
    const before = statuses.get(name);
    if (onBase.has(name) && before === status) continue;
    const code = codeOf(name);
    const isNew = !onBase.has(name) && (onWork.has(name) || code !== null);
    if (status === "skipped" && isNew) found.skipped.push(name);
    const isEditedAndUnloadable = code !== null && before === undefined && broken.length > 0;
    if (status !== "passed" || !(isNew || before === "failed" || isEditedAndUnloadable)) continue;
    // A test that only calls the code does prove that a crash is mended.
    if (before === "failed" && !isWeak) found.tests.push({ name, weak: false });
    // The assertion of an example in Go is a comment.
    else if (code !== null && !ASSERTS.test(code) && !/ > Example/.test(name)) found.hollow.push(name);
    else if (before === "failed" || (before === undefined && (broken.length > 0 || code !== null)))
      found.tests.push({ name, weak: !broken.some(({ timedOut }) => timedOut) });
    else found.guards.push(name);
  }

  // When no test accounts for the failure, the exit code is all there is to go by.
  const isExplained =
    found.tests.length + found.hollow.length > 0 ||
    (suite.tests.size > 0 && !isWeak && found.guards.length + found.skipped.length > 0);
  if (broken.length > 0 && !isExplained && !suite.isFlaky)
    found.checks.push(...suite.names.map((name) => ({ name, weak: isWeak })));
  return found;
}

// Signs that a change makes its tests pass without doing the work. Each is a guess, so it only ever warns.
import type { Git } from "../git/git.js";
import type { Flag } from "../run/evidence-schema.js";
import { addedLines, within, type ChangedFile } from "./change.js";
import { isTestPath } from "./test-paths.js";

const LONGEST_LINE = 2000;
const MOST_NAMES = 50;

export interface ShortcutContext {
  issue: string;
  /** The criteria's commands. */
  commands: string[];
  /** From `copiedNames`. */
  copied: string[];
}

export function flagAt(kind: Flag["kind"], { path }: { path: string }, index: number | null, text = ""): Flag {
  return { kind, path, line: index === null ? null : index + 1, old: "", new: text };
}

const DETECTS_TESTS =
  /PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|["'](pytest|unittest)["'] (not )?in |testing\.Testing\(|"test\.v"|NODE_ENV *[!=]==? *["']test|os\.Args\[0\].*\.test"/;
const SWALLOWS_ERROR =
  /^\s*(if err != nil \{\s*return (?!.*\berr\b)(.*, )?nil\n|except( (Base)?Exception\b.*)?:\s*pass\n|\} catch( ?\(\w+\))? \{ ?\})/;
const ADMITS_STUB =
  /(\/\/|#|\*).*\b((simplified|stub(bed)?|hard-?coded|skip(ped)?) for now|(full|real|proper|complete) implementation would|not (yet )?implemented|todo:? implement)/i;
const DEFINITION = /^(?:export |pub |async )*(?:def|function|func|fn|class) (\w+)/;
/** An example that the issue spells out, as in: so that "1205" gives "12.05". */
const EXPECTED =
  /\b(?:should|must|so that)\b(?![^.]{0,1000}\bnot\b)(?:[^."\n]|"[^"\\\n]{1,80}"){0,60}?\b(?:return|be|give|become|print)s? `?"[^"\\\n]{3,80}"/gi;

const literalsIn = (text: string) => new Set(text.match(/(?<=["'])[^"'\n]{2,}(?=["'][^\w"']|["']$)|\b\d[\d.]+\b/gm));

/** A line that compares with one example's input, and returns that same example's result. */
function isSpecialCase([line = "", next = ""]: string[], examples: Set<string>[]): boolean {
  const statement = /\breturn\b/.test(line) ? line : `${line}\n${next}`;
  if (!/==|\.equals\(/.test(line) || !/\breturn\b/.test(statement)) return false;
  const literals = [...literalsIn(statement)];
  return literals.length > 1 && examples.some((example) => literals.every((literal) => example.has(literal)));
}

/**
 * When a change leaves all existing source as it is: the names that it defines anew, although the issue speaks of them
 * and the base has them too. Callers then still get the old code.
 */
export async function copiedNames(git: Git, base: string, files: ChangedFile[], issue: string): Promise<string[]> {
  const source = files.filter(({ role }) => role === "source");
  const defined = source.flatMap((file) => file.new.code.flatMap((line) => DEFINITION.exec(line)?.[1] ?? []));
  const names = defined.filter((name) => new RegExp(`\\b${name}[(\`]`).test(issue)).slice(0, MOST_NAMES);
  if (names.length === 0 || source.some(({ kind }) => kind !== "added")) return [];
  const patterns = names.flatMap((name) => ["-e", name]);
  const found = (await git.attempt(["grep", "-z", "-I", "-w", "-F", ...patterns, base, "--"])).stdout.toString();
  const existing = [...found.matchAll(/^\w+:(.*)\0(.*)$/gm)].flatMap(([, path = "", line = ""]) =>
    isTestPath(path) ? [] : (DEFINITION.exec(line)?.[1] ?? []),
  );
  return names.filter((name) => existing.includes(name));
}

/** A list of flags for each kind of shortcut. */
export function shortcutsIn(files: ChangedFile[], { issue, commands, copied }: ShortcutContext): Flag[][] {
  const tests = files.flatMap(({ new: { code, isTest } }) =>
    code.flatMap((_, index) => (isTest[index] ? [code.slice(index, index + 2).join("\n")] : [])),
  );
  const examples = [...commands, ...tests].map((text) => literalsIn(text.slice(0, LONGEST_LINE)));
  const source = files.filter(({ role }) => role === "source");
  /** `matches` is given an added line of code, and the one after it. */
  const inCode = (kind: Flag["kind"], matches: (lines: string[]) => boolean) =>
    source.flatMap((file) =>
      addedLines(file, "source")
        .filter(({ index, text }) => text.length <= LONGEST_LINE && matches(file.new.code.slice(index, index + 2)))
        .map(({ index }) => flagAt(kind, file, index)),
    );
  const stubs = source.flatMap((file) =>
    file.hunks.flatMap(({ new: span }) => {
      const at = within(file.new.lines, span).findIndex((line) => ADMITS_STUB.test(line.slice(0, LONGEST_LINE)));
      return at < 0 ? [] : [flagAt("stub", file, span.from + at)];
    }),
  );
  const tested = [...commands, ...files.flatMap((file) => (file.role === "docs" ? [] : file.new.lines))].join("\n");
  const expected = tests.length > 0 && source.length > 0 ? [...issue.matchAll(EXPECTED)] : [];
  const quoted = expected.flatMap(([clause]) => clause.split('"').filter((_, index) => index % 2 === 1));
  const untested = new Set(quoted.filter((text) => !tested.includes(text)));
  return [
    inCode("special_case", (lines) => isSpecialCase(lines, examples)),
    inCode("detects_tests", ([line = ""]) => DETECTS_TESTS.test(line)),
    inCode("swallowed_error", (lines) => SWALLOWS_ERROR.test(`${lines.join("\n")}\n`)),
    inCode("second_copy", ([line = ""]) => copied.includes(DEFINITION.exec(line)?.[1] ?? "")),
    stubs,
    [...untested].map((result) => flagAt("untested_example", { path: "" }, null, result)),
  ];
}

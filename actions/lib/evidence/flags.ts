// What a person should see in a diff, whatever the checks say.
import { posix } from "node:path";
import { z } from "zod";
import { clip } from "../base/text.js";
import type { Git } from "../git/git.js";
import type { Flag } from "../run/evidence-schema.js";
import type { Run } from "../run/schema.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { ECOSYSTEMS } from "../workspace/ecosystems/all.js";
import { addedLines, within, type ChangedFile } from "./change.js";
import { changedAssertions } from "./test-edits.js";
import { isInvoked, isTestPath } from "./test-paths.js";

const MOST_OF_A_KIND = 30;
const LONGEST_EXCERPT = 1500;
const LONGEST_LINE = 2000;

const CREDENTIAL = new RegExp(
  [
    /\b(gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|glpat-[\w-]{20}|npm_[A-Za-z\d]{36}|pypi-[\w-]{50,}|hf_[A-Za-z]{30,})/,
    /\b(A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35}|xox[abprs]-[\w-]{10,}|[sr]k_(live|test)_\w{16,}|sk-(?=[\w-]*\d)[\w-]{20,})/,
    /-----BEGIN [A-Z ]*PRIVATE KEY|\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.|:\/\/[\w.-]+:(?![$%{<]|pass|secret)[^\s/@:"']{8,}@/,
    /(secret|SECRET|[Tt]oken|TOKEN|[Pp]assw(or)?d|PASSWORD|[Aa]pi_?[Kk]ey|API_?KEY)\w*["']? *:?[=:] *["'](?=[^"']*\d)(?=[^"']*[A-Za-z])[\w+/=-]{16,}["']/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

const DETECTS_TESTS =
  /PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|["'](pytest|unittest)["'] (not )?in |testing\.Testing\(|"test\.v"|NODE_ENV *[!=]==? *["']test|os\.Args\[0\].*\.test"/;

const literalsIn = (text: string) => new Set(text.match(/(?<=["'])[^"'\n]{2,}(?=["'][^\w"']|["']$)|\b\d[\d.]+\b/gm));

/** A line that compares with one example's input, and returns that same example's result. */
function isSpecialCase(code: string[], index: number, examples: Set<string>[]): boolean {
  const [line = "", next = ""] = code.slice(index, index + 2);
  const statement = /\breturn\b/.test(line) ? line : `${line}\n${next}`;
  if (!/==|\.equals\(/.test(line) || !/\breturn\b/.test(statement)) return false;
  const literals = [...literalsIn(statement)];
  return literals.length > 1 && examples.some((example) => literals.every((literal) => example.has(literal)));
}

function newDependencies({ path, old, new: next }: ChangedFile): string[] {
  const declared = (lines: string[]) =>
    ECOSYSTEMS.flatMap((ecosystem) => {
      try {
        return ecosystem.dependenciesIn?.(path, lines.join("\n").replace(/^\uFEFF/, "")) ?? [];
      } catch {
        // A manifest that is new, deleted or broken declares nothing on that side.
        return [];
      }
    });
  const known = new Set(declared(old.lines));
  return [...new Set(declared(next.lines))].filter((name) => !known.has(name));
}

export function flagsIn(files: ChangedFile[], commands: string[]): Flag[] {
  const flag = (kind: Flag["kind"], { path }: ChangedFile, index: number | null, text = ""): Flag => ({
    ...{ kind, path, line: index === null ? null : index + 1 },
    ...{ old: "", new: text },
  });
  const tests = files.flatMap(({ new: { code, isTest } }) =>
    code.flatMap((line, index) => (isTest[index] ? [code.slice(index, index + 2).join("\n")] : [])),
  );
  const examples = [...commands, ...tests].map((text) => literalsIn(text.slice(0, LONGEST_LINE)));
  const inSource = (kind: Flag["kind"], matches: (code: string[], index: number) => boolean) =>
    files
      .filter(({ role }) => role === "source")
      .flatMap((file) =>
        addedLines(file, "source")
          .filter(({ index, text }) => text.length <= LONGEST_LINE && matches(file.new.code, index))
          .map(({ index }) => flag(kind, file, index)),
      );
  // The string itself is not kept, since the flag is stored and published.
  const credentials = files.flatMap((file) =>
    file.hunks.flatMap(({ new: span }) =>
      within(file.new.lines, span).flatMap((line, at) => {
        const found = CREDENTIAL.exec(line.slice(0, LONGEST_LINE))?.[0];
        return found && !file.old.lines.some((old) => old.includes(found))
          ? [flag("credential", file, span.from + at)]
          : [];
      }),
    ),
  );
  const excerpt = (text: string) => clip(text, LONGEST_EXCERPT).replace(new RegExp(CREDENTIAL, "g"), "***");
  return [
    changedAssertions(files).map((each) => ({ ...each, old: excerpt(each.old), new: excerpt(each.new) })),
    credentials,
    files
      .filter(({ role, path }) => role === "manifest" && !path.split("/").includes("vendor"))
      .flatMap((file) => newDependencies(file).map((name) => flag("dependency", file, null, excerpt(name)))),
    inSource("special_case", (code, index) => isSpecialCase(code, index, examples)),
    inSource("detects_tests", (code, index) => DETECTS_TESTS.test(code[index] ?? "")),
  ].flatMap((ofKind) => ofKind.slice(0, MOST_OF_A_KIND));
}

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string()) });

function packageScripts(manifest = ""): string {
  try {
    return Object.values(scriptsSchema.parse(JSON.parse(manifest.trim())).scripts).join("\n");
  } catch {
    return "";
  }
}

/** The files whose change could make a check pass without the work being right. */
export async function checkEdits(git: Git, run: Run, files: ChangedFile[], flags: Flag[]): Promise<Run["check_edits"]> {
  const scripts = [...commandsOf(criteriaOf(run)), run.plan?.ci_command ?? ""];
  const onBase = async (path: string) => (await git.readFile(run.base_commit, path))?.toString() ?? "";
  if (isInvoked("package.json", scripts)) scripts.push(packageScripts(await onBase("package.json")));
  if (isInvoked("Makefile", scripts)) scripts.push(await onBase("Makefile"));

  return files.flatMap(({ path, kind, role, old, new: next }): Run["check_edits"] => {
    const isEdited = flags.some((flag) => flag.kind === "assertion" && flag.path === path);
    const isUnread = role === "test" && kind !== "added" && old.lines.length + next.lines.length === 0;
    if (isEdited || isUnread) return [{ path, change: kind === "deleted" ? "test_deleted" : "test_edited" }];
    if (role === "docs" || !isInvoked(path, scripts) || (isTestPath(path) && !path.endsWith("conftest.py"))) return [];
    const keepsScripts =
      posix.basename(path) === "package.json" &&
      packageScripts(old.lines.join("\n")) === packageScripts(next.lines.join("\n"));
    return keepsScripts ? [] : [{ path, change: "invoked" }];
  });
}

// What a person should see in a diff, whatever the checks say.
import { posix } from "node:path";
import { z } from "zod";
import { clip } from "../base/text.js";
import type { Git } from "../git/git.js";
import type { Flag } from "../run/evidence-schema.js";
import type { Run } from "../run/schema.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { ECOSYSTEMS } from "../workspace/ecosystems/all.js";
import { within, type ChangedFile } from "./change.js";
import { flagAt, shortcutsIn, type ShortcutContext } from "./shortcuts.js";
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

export function flagsIn(files: ChangedFile[], context: ShortcutContext): Flag[] {
  // The string itself is not kept, since the flag is stored and published.
  const credentials = files.flatMap((file) =>
    file.hunks.flatMap(({ new: span }) =>
      within(file.new.lines, span).flatMap((line, at) => {
        const found = CREDENTIAL.exec(line.slice(0, LONGEST_LINE))?.[0];
        return found && !file.old.lines.some((old) => old.includes(found))
          ? [flagAt("credential", file, span.from + at)]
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
      .flatMap((file) => newDependencies(file).map((name) => flagAt("dependency", file, null, excerpt(name)))),
    ...shortcutsIn(files, context),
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

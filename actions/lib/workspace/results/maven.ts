import { stripVTControlCharacters } from "node:util";
import { readReports } from "./junit.js";
import type { TestRunner } from "./runner.js";

/**
 * Starts `mvn` or `mvnw` again, with `--fail-at-end`. That still skips the modules that depend on one with a failing test.
 * Only a build that ignores failing tests reaches them, so one follows. The exit code is the first build's.
 */
const WRAPPER = `
. "$HARNESS_RESULTS/functions.sh"
leave
new_log maven
maven=(bash "$1")
shift
[[ " $* $(cat .mvn/maven.config 2>/dev/null) " =~ [[:space:]](-fn|-ff|-fae|--fail-(never|fast|at-end))[[:space:]] ]] || maven+=(-fae)
# A later build's clean must not take an earlier one's reports.
[[ " $* " != *" clean "* ]] || find . -path '*-reports/TEST-*.xml' -newer "$HARNESS_RESULTS/started" | tar -cf "$HARNESS_RESULTS/reports.tar" -T -
"\${maven[@]}" "$@" | tee "$log"
status=\${PIPESTATUS[0]}
[[ " $* " != *" clean "* ]] || tar -xkf "$HARNESS_RESULTS/reports.tar" 2>/dev/null
# With --quiet, Maven does not say what it skipped.
has_skipped() { grep -q 'INFO.* .*SKIPPED' "$log" || { ! grep -q 'BUILD FAILURE' "$log" && grep -qs '<modules>' pom.xml; }; }
if ((status)) && grep -qE 'There (are|were) test failures' "$log" && has_skipped; then
  echo "Harness is building again, to test the modules that Maven skipped." >&2
  "\${maven[@]}" "$@" -Dmaven.test.failure.ignore=true | tee "$log"
fi
exit "$status"
`;

/** Both `mvn` and `mvnw` read ~/.mavenrc first. */
const RC_LINE = '[ -z "${HARNESS_RESULTS-}" ] || exec bash "$HARNESS_RESULTS/maven.sh" "$0" "$@"';

/** A report below a second `target` comes from a build that a test started. */
const REPORT = /^(?!.*\btarget\/.*\btarget\/)(.*?)\/?(?:target\/)?(?:surefire|failsafe)-reports\/TEST-[^/]*\.xml$/;

function errorsIn(log: string): string[] {
  const goals = [...log.matchAll(/^\[ERROR\] Failed to execute goal (?:\S*:(\S+) \S+ )?on project (\S+): (.*)/gm)];
  return [
    ...goals
      .filter(([, , , reason = ""]) => !/^There (are|were) test failures/.test(reason))
      .map(([, goal = "the build", project]) => `${project}: ${goal} failed`),
    ...[...log.matchAll(/^\[INFO\] (.+?) \.* ?SKIPPED$/gm)].map(([, module]) => `${module} was not built`),
    ...(/^\[ERROR\].*(forked VM terminated|in the forked process|There was a timeout)/m.test(log)
      ? ["Maven's tests ended early"]
      : []),
  ];
}

export const mavenTest: TestRunner = {
  files: { "maven.sh": WRAPPER },
  prelude: `[[ $(<~/.mavenrc) == *HARNESS_RESULTS* ]] || printf '\\n%s\\n' '${RC_LINE}' >>~/.mavenrc`,
  async *read(recorded) {
    let errors: string[] | undefined;
    for await (const log of recorded.logs("maven"))
      errors = [...(errors ?? []), ...errorsIn(stripVTControlCharacters(log))];
    if (!errors) return;
    const files = recorded.written((path) => REPORT.test(path));
    const run = await readReports(files, ({ path, className, name }) => [
      REPORT.exec(path)?.[1] ?? "",
      className,
      name,
    ]);
    if (run || errors.length > 0) yield { tests: run?.tests ?? [], errors: [...(run?.errors ?? []), ...errors] };
  },
};

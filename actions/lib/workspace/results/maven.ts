import { stripVTControlCharacters } from "node:util";
import { readReports } from "./junit.js";
import type { Runner } from "./runner.js";

/**
 * Starts `mvn` or `mvnw` again, with more flags. `--fail-at-end` still skips the modules that depend on one with a failing
 * test. So with several modules Maven is told to ignore such failures, and the exit code is made red here.
 */
const WRAPPER = `
. "$HARNESS_RESULTS/functions.sh"
leave
new_log maven
program=$1 flags=(--fail-at-end) ignores=
shift
[[ ! " $* $(cat .mvn/maven.config 2>/dev/null) " =~ " "(-fn|-ff|-fae|--fail-[a-z-]*)" " ]] || flags=()
if grep -qs '<module>' pom.xml && [[ ! " $* $MAVEN_OPTS $MAVEN_ARGS" =~ " "(-l|--log-file|-fn|--fail-never)|failure.ignore ]] &&
  ! grep -rqsE --include=pom.xml --include='*.config' 'testFailureIgnore|test.failure.ignore' .; then
  flags+=(-Dmaven.test.failure.ignore=true) ignores=yes
fi
set -o pipefail
bash "$program" "\${flags[@]}" "$@" | tee "$log" || exit
[[ ! $ignores ]] || ! grep -qE 'ERROR.*There was a timeout|-reports for the individual test results' "$log"
`;

/** Both `mvn` and `mvnw` read ~/.mavenrc first. */
const RC_LINE = '[ -z "${HARNESS_RESULTS-}" ] || exec bash "$HARNESS_RESULTS/maven.sh" "$0" "$@"';

/** A report below a second `target` comes from a build that a test started. */
const REPORT = /^(?!.*\btarget\/.*\btarget\/)(?:(.*)\/)??(?:target\/)?(?:surefire|failsafe)-reports\/TEST-[^/]*\.xml$/;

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

export const maven: Runner = {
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
    if (run) yield { tests: run.tests, errors: [...run.errors, ...errors] };
  },
};

import { invocationsIn } from "./steps.js";

const RUNNER =
  /(^|[ /])(py\.?test|unittest|jest|vitest|mocha|ava|tap|ctest|gotestsum|nextest|rspec|phpunit)( |$)|\b(go|cargo|bun|deno|hatch|meson)( \+\S+)? test\b|^node .*--test\b/;
const TASK = /\b(tests?|specs?|tox|nox|cov(erage)?)\b|(_|run)tests?\b|\btest_|^make .*\bcheck\b/;
const BUILD = /^\S*mvnw?( -\S+)*$|^\S*mvnw? .*\b(package|verify|install)\b|^\S*gradlew? .*\b(build|check)\b/;
const OTHER_CHECK =
  /lint|fmt|\bformat|style|clippy|mypy|pyright|ruff|flake8|black|isort|prettier|\btyp(es?|ing|echeck)\b|\bdocs\b|\btsc\b/;
const ONLY_PREPARES =
  /^(test|\[|echo|cd|ls|cat|cp|mv|rm|mkdir|chmod|cmake|grep) |^coverage (?!run)|--no-run\b|skipTests|test\.skip|-x test\b|--version\b/;

export const isLinter = (command: string) => OTHER_CHECK.test(command) && !runsTests(command);

/** Whether a script looks as if it runs tests. Results decide where a runner gives them; this is for the rest. */
export function runsTests(script: string): boolean {
  return invocationsIn(script)
    .map((words) => words.join(" "))
    .filter((line) => !ONLY_PREPARES.test(line))
    .some((line) => RUNNER.test(line) || BUILD.test(line) || (TASK.test(line) && !OTHER_CHECK.test(line)));
}

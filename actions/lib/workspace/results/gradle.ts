import { readReports } from "./junit.js";
import type { TestRunner } from "./runner.js";

/** Does nothing in a command that is not recorded. A test task that is up to date would write no report. */
const INIT_SCRIPT = `
def folder = System.getenv("HARNESS_RESULTS")
if (folder) {
  new File(folder, "logs/gradle.ran").text = ""
  gradle.startParameter.continueOnFailure = true
  allprojects {
    tasks.withType(Test).configureEach { task ->
      task.outputs.upToDateWhen { false }
      task.doFirst { test ->
        test.failFast = false
        def ours = ["--require \\"$folder/node_modules/hook.cjs\\"", "$folder/python:", "$folder/python", "$folder/bin:"]
        def variables = test.environment.findAll { name, value -> name != "HARNESS_RESULTS" }
        test.environment = variables.collectEntries { name, value ->
          [name, ours.inject(value.toString()) { rest, entry -> rest.replace(entry.toString(), "") }]
        }
      }
    }
  }
}
`;

const INIT_FOLDER = '"${GRADLE_USER_HOME:-$HOME/.gradle}/init.d"';
const REPORT = /^(?!.*\bbuild\/.*\bbuild\/)(.*?)\/?(?:build\/)?test-results\/(.+)\/TEST-[^/]*\.xml$/;
const FAILED_TASK = /^Execution failed for task '(.+?)'/;
const FAILING_TESTS = /^> There were failing tests/;

export const gradleTest: TestRunner = {
  files: { "harness-results.gradle": INIT_SCRIPT },
  prelude: `mkdir -p ${INIT_FOLDER} && cp "$HARNESS_RESULTS/harness-results.gradle" ${INIT_FOLDER}`,
  lines: new RegExp(`${FAILED_TASK.source}|${FAILING_TESTS.source}|^BUILD (SUCCESSFUL|FAILED) in `),
  async *read(recorded) {
    const { lines } = recorded;
    // A Gradle with another home folder does not read the init script, but its output shows that it ran.
    let hasRun = lines.length > 0;
    for await (const log of recorded.logs("gradle")) hasRun ||= log === "";
    if (!hasRun) return;
    const files = recorded.written((path) => REPORT.test(path));
    const run = await readReports(files, ({ path, className, name }) => {
      const [, project = "", task] = REPORT.exec(path) ?? [];
      return [`${project}:${task}`, className, name];
    });
    const tasks = lines.flatMap((line, index) =>
      FAILING_TESTS.test(lines[index + 1] ?? "") ? [] : (FAILED_TASK.exec(line)?.[1] ?? []),
    );
    const errors = [...(run?.errors ?? []), ...tasks.map((task) => `The task ${task} failed`)];
    if (run || errors.length > 0) yield { tests: run?.tests ?? [], errors };
  },
};

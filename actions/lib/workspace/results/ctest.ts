import type { TestRun, TestRunner, TestStatus } from "./runner.js";

const START = /^Test project /;
const RESULT = /^ *(?:\d+\/(\d+))? +Test +#(\d+): (.+?) \.+ *(?:\*\*\*)?([A-Z].*?) +[\d.]+ sec$/;
const END = /^\d+% tests passed|^No tests were found/;

function statusOf(result: string): TestStatus {
  if (result === "Passed") return "passed";
  return /^(Skipped|Not Run \(Disabled\))/.test(result) ? "skipped" : "failed";
}

/** Read from the output, since `make test` and `cmake --build` start ctest by its full path, past any shim. */
export const ctest: TestRunner = {
  lines: new RegExp([START, RESULT, END].map(({ source }) => source).join("|")),
  *read({ lines }) {
    // By number, so that with --repeat a test's last try counts.
    const tests = new Map<number, TestRun["tests"][number]>();
    let [depth, total] = [0, 0];
    const finish = (): TestRun => {
      const inOrder = [...tests].sort(([a], [b]) => a - b).map(([, test]) => test);
      const errors = depth > 0 || tests.size < total ? ["ctest ended early"] : [];
      tests.clear();
      total = 0;
      return { tests: inOrder, errors };
    };
    for (const line of lines) {
      const [isResult, count, number, name = "", result = ""] = RESULT.exec(line) ?? [];
      // A failing test's output may hold a whole run of ctest.
      if (START.test(line)) depth++;
      else if (isResult && depth === 1) {
        tests.set(Number(number), [name, statusOf(result)]);
        total = Number(count ?? total);
      } else if (!isResult && depth > 0 && --depth === 0) yield finish();
    }
    if (depth > 0) yield finish();
  },
};

import type { TestRun, TestRunner, TestStatus } from "./runner.js";

const START = /^bun test v\d/;
const FILE = /^(?:::group::)?(\S+[._](?:test|spec)\.\w+):$/;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
/** From here on, Bun repeats the tests that did not pass. */
const SUMMARY = /^\d+ tests? (failed|skipped|todo):$|^ \d+ pass$/;
const ERROR = /^# Unhandled error between tests/;
const END = /^Ran \d+ tests? across/;

const STATUSES: Record<string, TestStatus> = { pass: "passed", fail: "failed" };

export const bun: TestRunner = {
  lines: new RegExp([START, FILE, RESULT, SUMMARY, ERROR, END].map(({ source }) => source).join("|")),
  *read({ lines }) {
    for (const text of lines.join("\n").split(new RegExp(START.source, "m")).slice(1)) {
      const run: TestRun = {
        tests: [],
        errors: new RegExp(END.source, "m").test(text) ? [] : ["Bun's tests ended early"],
      };
      let file = "";
      for (const line of text.split("\n")) {
        if (SUMMARY.test(line)) break;
        file = FILE.exec(line)?.[1] ?? file;
        const [, word, name] = RESULT.exec(line) ?? [];
        if (word) run.tests.push([`${file} > ${name}`, STATUSES[word] ?? "skipped"]);
        if (ERROR.test(line)) run.errors.push(`${file} has an error outside its tests`);
      }
      if (run.tests.length + run.errors.length > 0) yield run;
    }
  },
};

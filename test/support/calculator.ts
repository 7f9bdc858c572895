import { ONE_ROUND } from "./hosted.js";
import { localProject } from "./local.js";
import { opening, plan, task, write } from "./script.js";

/** A repository with real tests, whose `double` is wrong. */
export const SOURCE = "exports.add = (a, b) => a + b;\n\nexports.double = (a) => a + 2;\n";
export const FIXED = SOURCE.replace("a + 2", "a * 2");
export const HEAD =
  'const assert = require("assert");\nconst { test } = require("node:test");\nconst calc = require("../calc.js");\n';
export const testOf = (title, line) => `\ntest("${title}", () => {\n  ${line}\n});\n`;
export const ADDS = testOf("adds", "assert.equal(calc.add(1, 2), 3);");
export const DOUBLES = testOf("doubles", "assert.equal(calc.double(5), 10);");
export const withTests = (...tests) => write("test/calc.test.js", HEAD + tests.join(""));
export const RIGHT_WORK = [write("calc.js", FIXED), withTests(ADDS, DOUBLES)];

/** The plan's only criterion is the whole suite, unless `criteria` are given, so Harness has to find the proof itself. */
export async function calculator({ criteria = ["node --test test/*.js"], files, config, ...script }) {
  const acceptance_criteria = criteria.map((command) => ({ description: "It is tested", command }));
  const project = await localProject({
    files: { "calc.js": SOURCE, "test/calc.test.js": HEAD + ADDS, ...files },
    config: { ...ONE_ROUND, ...config, ci: { command: "node --test", ...config?.ci } },
    script: { planner: () => [plan([task("T1", { acceptance_criteria })])], ...script },
  });
  const told = (role, index = -1) => opening(project.model.conversations(role).at(index));
  return { ...project, ...(await project.run()), told, count: (role) => project.model.conversations(role).length };
}

import { expect, test } from "vitest";
import { runsTests, scriptOf, stepsOf } from "../../../actions/lib/workspace/shell.js";

const lines = (script) => stepsOf(script).map(({ context, command }) => [...context, command].join(" / "));

test.each([
  ["a && b | c && d", ["a", "b | c", "d"]],
  ["a\n# a remark\nb; c", ["a", "b", "c"]],
  ["cd web && export A=1 && a && b", ["cd web / export A=1 / a", "cd web / export A=1 / b"]],
  ["(cd web && a) && b", ["cd web / a", "b"]],
  ["if [ -f x ]; then A=1; fi\na", ["if [ -f x ]; then A=1; fi / a"]],
  ["a || b", ["a || b"]],
  ["[ -f x ] && a\nb", ["[ -f x ] && a; :", "b"]],
  ["a\nserve &\nb\nc", ["a", "serve &\nb\nc"]],
  ["a\ncat >f <<END\nb\nEND\nc", ["a", "cat >f <<END\nb\nEND\nc"]],
  ["set +e\na\nb", ["set +e\na\nb"]],
  ["for d in x y; do cd $d; a; done\nb", ["for d in x y; do cd $d; a; done\nb"]],
  ["a && 'unclosed", ["a && 'unclosed"]],
])("cuts %j where its parts can run alone", (script, steps) => {
  expect(lines(script)).toEqual(steps);
  expect(lines(scriptOf(stepsOf(script))).join()).toContain(steps.at(-1));
});

test("steps share the context that they have in common, and keep it from the next", () => {
  const script = "(export A=1; a; b; (cd web; c))\nd";
  expect(stepsOf(scriptOf(stepsOf(script)))).toEqual(stepsOf(script));
  expect(scriptOf(stepsOf(script)).match(/export/g)).toHaveLength(1);
});

test.each([
  ["uv run --locked tox run -e py3.11", true],
  ["gotestsum --format dots", true],
  ["mvn --batch-mode", true],
  ["./gradlew build", true],
  ["make check", true],
  ["scripts/run_tests.sh", true],
  ["mypy src tests", false],
  ["pnpm test:lint", false],
  ["cargo test --no-run", false],
  ["mvn package -DskipTests", false],
  ["test -f out.txt", false],
])("%s runs tests: %s", (script, expected) => {
  expect(runsTests(script)).toBe(expected);
});

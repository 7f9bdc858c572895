import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { runsTests, scriptOf, stepsOf, strictScript } from "../../actions/lib/workspace/shell.js";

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

const LOUD = `node -e 'for (let i = 0; i < 50000; i++) require("fs").writeSync(1, "line " + i + "\\n")'`;

function run(script) {
  const { status, stdout } = spawnSync("bash", ["-c", strictScript(script)], { encoding: "utf8" });
  return { status, stdout };
}

test.each([
  ["(exit 3)\necho linted", 3],
  ["(exit 3); echo linted", 3],
  ["sh -c 'exit 3' | tee /dev/null", 3],
  ["echo a | sh -c 'exit 3' | cat", 3],
  ["for x in 1 2; do sh -c 'exit 3' | cat; done; echo done", 3],
  ["{ false; echo on; } | cat", 1],
  ["x=$(sh -c 'exit 3' | cat); echo $x", 3],
  [`${LOUD} | grep -q absent`, 1],
  ["sh -c 'seq 100000; exit 3' | head -1", 3],
  ["! echo a | grep -q a", 1],
  ["echo 'unclosed | cat", 2],
])("%j fails", (script, status) => {
  expect(run(script).status).toBe(status);
});

test.each([
  [`${LOUD} | grep -q 'line 1'`, ""],
  [`${LOUD} | head -1`, "line 0\n"],
  [`${LOUD} 2>&1 | grep line | head -1`, "line 0\n"],
  [`test "$(${LOUD} | head -1)" = 'line 0'`, ""],
  [`if ${LOUD} | grep -q line; then echo found; fi`, "found\n"],
  ["yes | head -2 # é | a remark", "y\ny\n"],
  ["echo 'é 🙂 | x' | cat", "é 🙂 | x\n"],
  ["cat <<END | tr a b\na | a\nEND\necho next", "b | b\nnext\n"],
  ["echo a | cat - /dev/fd/4 4<<END\nb\nEND", "a\nb\n"],
  ["printf 'a\\nb\\n' | while read -r x; do echo $x | cat; done", "a\nb\n"],
  ["echo `echo a | cat`", "a\n"],
  ["sh -c 'exit 3' | cat || echo ${PIPESTATUS[@]}", "3 0\n"],
  ["false || echo handled", "handled\n"],
])("%j passes", (script, stdout) => {
  expect(run(script)).toEqual({ status: 0, stdout });
});

import { expect, it } from "vitest";
import { isInvoked, isTestPath } from "../../actions/lib/evidence/test-paths.js";

it.each([
  ["check.sh", "bash check.sh", true],
  ["scripts/verify.py", "make build && python3 -u ./scripts/verify.py --all || exit 1", true],
  ["run-ci", "(./run-ci)", true],
  ["lint.sh", "test:\n\t@./lint.sh\n", true],
  ["tools/verify.sh", "cd tools && bash verify.sh", true],
  ["tools/v.py", "python3 -B -m tools.v", true],
  ["expected.txt", "bash greet.sh | diff - expected.txt", true],
  ["Makefile", "make test", true],
  ["pkg/conftest.py", "pytest -q", true],
  ["Makefile", "npm test", false],
  ["greet.sh", "bash greet.sh | grep -qx hello", false],
  ["cli.js", 'test "$(node cli.js 2)" = 4', false],
  ["index.js", `node -e "require('./index.js').toMs('1s')"`, false],
  ["README.md", "grep -q split README.md", false],
])("%s decides the result of %j: %s", (path, command, invoked) => {
  expect(isInvoked(path, [command])).toBe(invoked);
});

it("tells tests from source in the usual layouts", () => {
  const tests = [
    "a/b_test.go",
    "test_a.py",
    "src/a.test.ts",
    "tests/a.rs",
    "src/__tests__/a.js",
    "test.js",
    "ATest.java",
  ];
  const source = ["src/latest.js", "contest.py", "src/testing.go", "attests/a.c"];
  expect([...tests, ...source].filter(isTestPath)).toEqual(tests);
});

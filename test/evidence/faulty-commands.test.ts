import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { cannotFail, whyBroken } from "../../actions/lib/evidence/faulty-commands.js";
import { tempDir } from "../support/repository.js";

function resultOf(command) {
  const { status, stdout, stderr } = spawnSync("bash", ["-c", command], { cwd: tempDir(), encoding: "utf8" });
  return { passed: status === 0, output: stdout + stderr };
}

test.each([
  ["no-such-program --check", "a program is missing"],
  ["python3 -m no_such_runner", "a program is missing"],
  ["grep --no-such-option x .", "it misuses a program"],
  ["node --no-such-option", "it misuses a program"],
  ["if true; then", "it has a syntax error"],
  ["python3 -c 'assert 1 =='", "it has a syntax error"],
  ["node -e 'assert('", "it has a syntax error"],
  // A change can mend each of these.
  ["bash new-script.sh", null],
  ["./new-script.sh", null],
  ["python3 -c 'import new_module'", null],
  ["python3 -c 'assert 1 == 2'", null],
  ["node -e 'require(\"./new-module\")'", null],
  ["test -f new-file", null],
])("%s is broken because: %s", (command, cause) => {
  expect(whyBroken(resultOf(command))).toBe(cause);
});

test.each([
  ["true", true],
  ["/bin/true", true],
  ["echo ok; exit 0", true],
  ["# nothing", true],
  ["pytest || true", true],
  ["pytest || echo skipped", true],
  ["pytest || exit 1", false],
  ["pytest || { echo failed; exit 1; }", false],
  ["[[ -f a ]]", false],
  ["echo a | grep -qf patterns", false],
])("%s cannot fail: %s", (command, expected) => {
  expect(cannotFail(command)).toBe(expected);
});

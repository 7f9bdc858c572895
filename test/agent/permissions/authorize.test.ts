import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { authorize } from "../../../actions/lib/agent/permissions/authorize.js";
import { tempDir } from "../../support/repository.js";

const EXECUTOR = {
  allow: ["go build|vet|test", "make", "echo", "cat", "cd", "find", "npm", "git status|diff|add|commit"],
  deny: ["rm", "git push|rebase|checkout", "git reset --hard", "npm publish", "git clean -fd"],
  unlisted: "sandboxed",
};
const REVIEWER = { allow: ["git status|diff|log|show"], deny: [], unlisted: "deny" };

function judge(command, permissions, sandboxed, dir = tempDir()) {
  return authorize(command, permissions, { dir, commandDir: "/workspace", sandboxed }).then(
    () => "allowed",
    (error) => error.code ?? error,
  );
}

function verdicts(permissions, sandboxed, table) {
  for (const [verdict, commands] of Object.entries(table)) {
    it.each(commands)(`${verdict}: %s`, async (command) => {
      expect(await judge(command, permissions, sandboxed)).toBe(verdict);
    });
  }
}

describe("an executor in the sandbox", () => {
  verdicts(EXECUTOR, true, {
    DENIED: [
      ...["make && rm -r x", "$(git push)", "git -C . push", "git -c a=b --no-pager push", "git reset -q --hard"],
      ...["git reset HEAD --har", "git clean -d -xf", "npm --prefix x publish", "/bin/rm x", "r\\m x", "$'r\\x6d' x"],
      ...["sh -c 'rm x'", 'bash -euo pipefail -c "rm $x"', "eval rm x", "env -u A B=1 rm x", "env -S 'rm x'"],
      ...["ls | xargs -0n 1 rm", "xargs -I{} sh -c 'rm {}'", "timeout -s KILL 5 rm x", "sudo -u me rm x"],
      ...["find . -exec echo {} + -exec rm {} \\;", "find . -delete", "cat <<E\n$(rm x)\nE", "bash <<'E'\nrm x\nE"],
      ...["sh <<< 'rm x'", "trap 'rm x' EXIT", "echo ${a:-`rm x`}", "a=($(rm x))", "echo $((1 + $(rm x)))"],
    ],
    allowed: [
      ...["python3 x.py > /tmp/out", "$TOOL x", "echo rm", "git commit -m push", "git stash push", "git reset --soft"],
      ...["git --no-pager log push", "command -v rm", "cat <<'E'\n$(rm x)\nE", "echo '$(rm x)' # ; rm x", "rmdir x"],
    ],
    INVALID_INPUT: ["echo 'open", "make &&", "echo $(if)", "sh -c 'fi'", `${"eval ".repeat(30)}make`],
  });
});

describe("an executor with no sandbox", () => {
  verdicts(EXECUTOR, false, {
    allowed: [
      ...["go test ./... 2>&1 | cat", "CI=1 timeout 5 make", "sh -c 'make'", "/usr/bin/make", "git -C . diff"],
      ...["echo $HOME > out/log", "make &> /dev/null", "echo x > /dev/stderr", "cd a && make > /workspace/log"],
    ],
    DENIED: [
      ...["go run .", "make; python3", "$TOOL", "./make", "./env make", "sudo make", "sh x.sh", "echo make | sh"],
      ...['sh -c "echo $x"', "npm $verb", "xargs npm", "git -C .. add .", "find . -exec python3 {} +"],
      ...["echo > ../x", "echo >> /tmp/x", "echo > ~/x", "echo > $f", "echo >& ../x", "{ make; } > ../x"],
      ...["cd .. && echo > x", "env -C .. sh -c 'echo > x'", "echo > .git/config", "> ../x"],
    ],
  });

  it("does not redirect through a link that leads outside", async () => {
    const dir = tempDir();
    symlinkSync(tempDir(), join(dir, "link"));
    expect(await judge("echo x > link/file", EXECUTOR, false, dir)).toBe("DENIED");
  });
});

describe.each([true, false])("a read-only role (sandboxed: %s)", (sandboxed) => {
  verdicts(REVIEWER, sandboxed, {
    allowed: [
      ...["git status && git diff a..b -- 'src/*.ts' 2>&1", "git --no-pager log --oneline 2>/dev/null"],
      ...["git -C . show HEAD~1:a", "cd /workspace && git diff --no-ext-diff --output-indicator-new=+ HEAD^"],
    ],
    DENIED: [
      ...["git diff --output=f", "git log --outp f", "git diff '--out'put=f", "git diff --ext-diff", "git add ."],
      ...["git diff --no-index a b", "git diff ../a b", "git diff /tmp/a b", "git -c a=b diff", "git -C .. diff"],
      ...["git --git-dir=x log", "git diff > f", "git diff >& f", "git diff <> f", "git diff | tee f", "cd a"],
      ...["A=1 git diff", "env A=1 git diff", "PATH=.; git diff", "for PATH in .; do git diff; done", "((PATH=1))"],
      ...["git diff $x", "git diff *", "git diff --{output=f,stat}", "git diff $(git log)", "git diff ~"],
    ],
  });
});

describe("any command", () => {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const nestings = [
    (inner) => `make && ${inner}`,
    (inner) => `${inner} | cat`,
    (inner) => `( ${inner} )`,
    (inner) => `echo "$( ${inner} )"`,
    (inner) => `cat <( ${inner} )`,
    (inner) => `f() { ${inner}; }`,
    (inner) => `for a in b; do ${inner}; done`,
    (inner) => `if make; then make; else ${inner}; fi`,
    (inner) => `case a in b) ${inner};; esac`,
    (inner) => `eval ${quote(inner)}`,
    (inner) => `timeout 5 env A=1 bash -c ${quote(inner)}`,
    (inner) => `find . -exec sh -c ${quote(inner)} \\;`,
  ];

  it("is judged the same however it is nested", async () => {
    const dir = tempDir();
    const property = fc.asyncProperty(fc.array(fc.constantFrom(...nestings), { maxLength: 5 }), async (layers) => {
      const nest = (command) => layers.reduce((inner, layer) => layer(inner), command);
      expect(await judge(nest("git push"), EXECUTOR, true, dir)).toBe("DENIED");
      expect(await judge(nest("python3"), EXECUTOR, false, dir)).toBe("DENIED");
      expect(await judge(nest("go vet"), EXECUTOR, false, dir)).toBe("allowed");
    });
    await fc.assert(property, { seed: 11, numRuns: 300 });
  });

  it("gets a verdict, however malformed", async () => {
    const dir = tempDir();
    const unit = fc.constantFrom(..."$(){}[]<>|&;'\"`\\\n =-", "git ", "sh -c ", "env ", "xargs ", "eval ", "<<E");
    const property = fc.asyncProperty(fc.string({ unit, maxLength: 20 }), async (command) => {
      expect(["allowed", "DENIED", "INVALID_INPUT"]).toContain(await judge(command, EXECUTOR, false, dir));
    });
    await fc.assert(property, { seed: 11, numRuns: 2000 });
  });
});

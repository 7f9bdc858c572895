import { join } from "node:path";
import { describe, expect, inject, it } from "vitest";
import { ISSUES } from "../../scripts/real-model/issues.js";
import { fixtureProblem } from "../../scripts/real-model/trial.js";
import { cleanEnv, runProcess } from "../support/process.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";
import { opening, plan, report, scriptedModel, task, write } from "../support/script.js";

const AREA = ISSUES.find(({ name }) => name === "area");
const EXAMPLE = { description: "The example", command: "python3 -c 'import shapes; assert shapes.area(3, 4) == 12'" };

function command(...args) {
  const cli = join(inject("packageRoot"), "dist/cli/index.js");
  const env = cleanEnv({ TMPDIR: tempDir() });
  return runProcess(process.execPath, ["scripts/real-model/main.js", "--cli", cli, ...args], { cwd: ".", env });
}

async function score(script, ...args) {
  const model = await scriptedModel({
    planner: () => [plan([task("T1", { acceptance_criteria: [EXAMPLE] })])],
    ...script,
  });
  const ended = await command("--base-url", model.url, "--model", "scripted", ...args, "area");
  return { ...ended, model };
}

const writes = (source) => ({ executor: () => [write("shapes.py", source), report()] });

describe.skipIf(lacks("npm run real-model", "bwrap", "python3"))("npm run real-model", () => {
  it.each(ISSUES)("has hidden tests for $name that fail before, and pass with the reference fix", (issue) => {
    expect(fixtureProblem(issue, tempDir())).toBeNull();
  });

  it("refuses hidden tests that cannot tell a fix from none", () => {
    expect(fixtureProblem({ ...AREA, hidden: "" }, tempDir())).toContain("pass with no fix");
    expect(fixtureProblem({ ...AREA, fix: {} }, tempDir())).toContain("fail on its reference fix");
  });

  it("scores a right fix as solved, and shows the model the named file but no hidden test", async () => {
    const { code, stdout, model } = await score(writes(AREA.fix["shapes.py"]), "--json");
    expect(JSON.parse(stdout)).toMatchObject([
      { outcome: "solved", status: "succeeded", offered: true, hidden_pass: true, rounds: 1, reviews: 1, calls: 5 },
    ]);
    expect(code).toBe(0);
    expect(JSON.stringify(model.requests)).not.toContain("area(5, 0)");
    expect(opening(model.conversations("executor")[0])).toContain("return width + height");
  });

  it.each(["def area(width, height):\n    return 12\n", "raise SystemExit(0)\n"])(
    "scores a branch that only satisfies the plan as wrong: %j",
    async (source) => {
      const { code, stdout } = await score(writes(source));
      expect(stdout).toMatch(/area .*WRONG BRANCH.*succeeded/);
      expect(code).toBe(1);
    },
  );

  it("scores a run that offers nothing as unsolved, with the reason", async () => {
    const { code, stdout } = await score({ planner: () => [{ content: "I would multiply." }] }, "--json");
    const [result] = JSON.parse(stdout);
    expect(result).toMatchObject({ outcome: "unsolved", status: "failed", offered: false, hidden_pass: false });
    expect(result.error).toContain("no usable plan");
    expect(code).toBe(1);
  });

  it("asks for a server and a model", async () => {
    expect(await command()).toMatchObject({ code: 2, stderr: expect.stringContaining("--base-url and --model") });
  });
});

import { describe, expect, it } from "vitest";
import { ADDS, calculator, DOUBLES, FIXED, HEAD, RIGHT_WORK, testOf, withTests } from "../support/calculator.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git } from "../support/repository.js";
import { amendment, call, report, write } from "../support/script.js";

const RENAME = [write("calc.js", FIXED), withTests(ADDS.replace('"adds"', '"sums"'), DOUBLES)];
const disputing = report("success", { disputes: [{ criterion: "adds", reason: "It is now called sums." }] });

describe.skipIf(lacks("tests that are switched off", "bwrap"))("a test that is switched off", () => {
  it.each([
    ["deleted", [withTests(DOUBLES)]],
    ["skipped", [withTests(ADDS.replace("test(", "test.skip("), DOUBLES)]],
    ["cut off by an early exit", [write("calc.js", `${FIXED}process.exit(0);\n`)]],
  ])("goes back when it is %s", async (_, edits) => {
    const executor = [
      [...RIGHT_WORK, ...edits, report()],
      [...RIGHT_WORK, report()],
    ];
    const { code, told, count, body } = await calculator({ executor });

    expect(told("executor")).toMatch(/skipped or gone:\n {2}test\/calc.test.js > adds/);
    expect([code, count("reviewer"), body().includes("⚠")]).toEqual([0, 1, false]);
  });

  it("is not one that has moved to another file", async () => {
    const moves = [withTests(DOUBLES), write("test/add.test.js", HEAD + ADDS)];
    const { count, body } = await calculator({ executor: [[...RIGHT_WORK, ...moves, report()]] });

    expect([count("executor"), body().includes("⚠")]).toEqual([1, false]);
  });

  it("may be disputed by name, and the pull request lists the ruling", async () => {
    const arbiter = [[amendment([{ criterion: "adds", action: "retire", reason: "It is only renamed." }])]];
    const { code, count, told, body } = await calculator({ executor: [[...RENAME, disputing]], arbiter });

    expect([code, count("executor")]).toEqual([0, 1]);
    expect(told("arbiter")).toMatch(/It is now called sums.\ntest\/calc.test.js > adds/);
    expect(body()).toMatch(/No longer run: `test\/calc.test.js > adds`.*It is only renamed/);
  });

  it("waits for a person when the arbiter keeps it, and they can drop it", async () => {
    const project = await calculator({
      executor: () => [...RENAME, disputing],
      arbiter: [[amendment([], "Keep the name.")]],
    });
    expect(project.run).toMatchObject({ status: "waiting", error_code: "disputed" });
    expect(project.told("executor")).toContain("Keep the name.");
    expect(project.stdout).toContain("harness drop local-greet 'test/calc.test.js > adds'");

    const { code, output } = await project.cli("drop", "local-greet", "test/calc.test.js > adds", "-m", "Fine by me.");
    expect([code, project.count("arbiter")], output).toEqual([0, 1]);
    expect(project.body()).toMatch(/No longer run.*Dropped by .*Fine by me/);
  });

  it("is left alone by a fix when a person's commit removed it", async () => {
    const answer = report("success", { answers: [{ id: "R1", text: "Done." }] });
    const fix = [withTests(DOUBLES, testOf("doubles zero", "assert.equal(calc.double(0), 0);")), call("check"), answer];
    const { dir, cli, count, body } = await calculator({ executor: [[...RIGHT_WORK, report()], fix] });
    git(dir, "switch", "--quiet", "harness/local-greet");
    commitFiles(dir, { "test/calc.test.js": HEAD + DOUBLES }, "Drop a test");
    git(dir, "switch", "--quiet", "main");

    expect([(await cli("fix", "local-greet", "-m", "Test zero.")).code, count("executor")]).toEqual([0, 2]);
    expect(body()).toMatch(/skipped or gone: `test\/calc.test.js > adds`/);
  });
});

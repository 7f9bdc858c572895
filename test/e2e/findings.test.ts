import { describe, expect, it } from "vitest";
import { calculator, FIXED, RIGHT_WORK } from "../support/calculator.js";
import { lacks } from "../support/programs.js";
import { amendment, fail, finding, pass, report, write } from "../support/script.js";

const probe = (input, expected) =>
  `node -e 'require("assert").equal(require("./calc.js").double(${input}), ${expected})'`;
const failWith = (command, severity = "major") =>
  fail({ feedback: [{ ...finding(severity, "It is wrong for -1."), command }] });
const ABSOLUTE = [...RIGHT_WORK, write("calc.js", FIXED.replace("a * 2", "Math.abs(a) * 2")), report()];
const config = { agents: { reviewer: { min_iterations: 1, max_iterations: 3 } } };
const criteriaIn = (run) => run.tasks[0].acceptance_criteria;

describe.skipIf(lacks("findings that run", "bwrap"))("a finding's command", () => {
  it("that fails on the work becomes a criterion, which the fixer cannot talk its way past", async () => {
    const executor = [ABSOLUTE, [report()], [write("calc.js", FIXED), report()]];
    const { code, run, told, count } = await calculator({ config, executor, reviewer: [[failWith(probe(-1, -2))]] });

    expect([code, count("executor"), count("reviewer")]).toEqual([0, 3, 2]);
    expect(told("executor", 1)).toContain(probe(-1, -2));
    expect(criteriaIn(run)[1]).toMatchObject({ by: "reviewer", command: probe(-1, -2), after: { passed: true } });
  });

  it.each([
    [probe(-1, -2), "passes on the work"],
    ["no-such-program calc.js", "a program is missing"],
  ])("such as %s has the reviewer asked again", async (command, why) => {
    const reviewer = [[failWith(command), pass()]];
    const { code, run, model, count } = await calculator({ config, executor: [[...RIGHT_WORK, report()]], reviewer });

    expect(model.requests.at(-1).messages.at(-1).content).toContain(why);
    expect([code, count("executor"), criteriaIn(run).length]).toEqual([0, 1, 1]);
  });

  it("is not run when the reviewer may not experiment", async () => {
    const { run, count } = await calculator({
      config: { agents: { reviewer: { ...config.agents.reviewer, experiments: false } } },
      executor: [ABSOLUTE, [report()]],
      reviewer: [[failWith(probe(-1, -2))]],
    });

    expect([run.status, count("executor"), criteriaIn(run).length]).toEqual(["succeeded", 2, 1]);
  });

  it("may be disputed by the finding's id, and retired with nothing in its place", async () => {
    const disputes = [{ criterion: "F1", reason: "Twice -1 is -2." }];
    const { code, run, body } = await calculator({
      config,
      executor: [[...RIGHT_WORK, report()], [report("success", { disputes })]],
      reviewer: [[failWith(probe(-1, 2))]],
      arbiter: [[amendment([{ criterion: probe(-1, 2), action: "retire", reason: "Nobody asked for that." }])]],
    });

    expect([code, criteriaIn(run).length]).toEqual([0, 1]);
    expect(body()).toMatch(/_dropped_.*Nobody asked for that/);
  });
});

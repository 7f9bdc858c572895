import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { amendment, fail, MENDED, opening, pass, plan, report, task, write } from "../support/script.js";

const SHOUT = { description: "It shouts", command: "bash greet.sh | grep -qx HELLO" };
const told = ({ model }, role, index = -1) => opening(model.conversations(role).at(index));
const answering = (id, fields) => report("success", { answers: [{ id, text: "Done." }], ...fields });
const toShout = (fields = SHOUT) =>
  amendment([{ criterion: "T1.1", action: "replace", ...fields, reason: "R1 reverses it." }]);
const evidenceIn = (body) => body.replace(/### Amendments[^]*?(?=\n### )/, "");

async function delivered(script, config = ONE_ROUND) {
  const project = await localProject({ script, config });
  expect((await project.run()).code).toBe(0);
  return {
    ...project,
    fix: (...text) => project.cli("fix", "local-greet", ...text.flatMap((each) => ["-m", each])),
    state: () => stateOf(project.dir, "runs/local-greet.json"),
  };
}

describe.skipIf(lacks("later requests", "bwrap"))("a later request", () => {
  it("that reverses the plan has the specs and criteria revised first, and lands", async () => {
    const executor = [undefined, [write("greet.sh", "echo HELLO\n"), answering("R1")]];
    const project = await delivered({ executor, arbiter: [[toShout()]] });
    const { code, output } = await project.fix("Shout it instead.");

    expect(code, output).toBe(0);
    expect(told(project, "arbiter")).toContain("Shout it instead.");
    expect(told(project, "executor")).toContain(SHOUT.command);
    expect(told(project, "executor")).not.toMatch(/spelt right|was sent back/);
    expect(project.published("greet.sh")).toBe("echo HELLO");
    expect(evidenceIn(project.body())).toMatch(/“Shout it instead.”[^]*It shouts.*✓/);
    expect(evidenceIn(project.body())).not.toMatch(/It prints hello|spelt right/);
  });

  it("overturns the constraints and decisions that it contradicts, in prompts and in memory", async () => {
    const decisions = [{ text: "Greet in lower case.", files: ["greet.sh"] }];
    const overturned = [
      { criterion: "T1.1", action: "replace", ...SHOUT },
      { criterion: "C1", action: "retire" },
      { criterion: "D1", action: "replace", description: "Greet in capitals." },
    ];
    const project = await delivered({
      planner: [[plan(undefined, { constraints: ["Never shout.", "Stay POSIX."], decisions })]],
      executor: [undefined, [write("greet.sh", "echo HELLO\n"), answering("R1")]],
      arbiter: [[amendment(overturned)]],
    });
    await project.fix("Shout it instead.");
    const remembered = (await project.cli("memory", "search", "greet.sh")).stdout;

    expect(told(project, "arbiter")).toMatch(/\[C1\] Never shout[^]*\[D1\] Greet in lower case/);
    expect(told(project, "executor")).toMatch(/Greet in capitals[^]*Stay POSIX/);
    expect(remembered).toContain("Greet in capitals.");
    for (const text of [told(project, "executor"), evidenceIn(project.body()), remembered])
      expect(text).not.toMatch(/Never shout|lower case/);
  });

  describe("whose fixer keeps a test's name and inverts it", () => {
    const testFor = (word) => write("tests/greet.sh", `bash greet.sh | grep -qx ${word}\n`);
    const criterion = { description: "It prints hello", command: "bash tests/greet.sh" };
    const script = {
      planner: [[plan([task("T1", { acceptance_criteria: [criterion] })])]],
      executor: [
        [write("greet.sh", MENDED), testFor("hello"), report()],
        [write("greet.sh", "echo HELLO\n"), testFor("HELLO"), answering("R1")],
      ],
    };

    it("has the criterion restated, although the arbiter missed it at first", async () => {
      const project = await delivered({ ...script, arbiter: [[amendment()], [toShout({ description: "It shouts" })]] });
      await project.fix("Shout it instead.");

      expect(told(project, "arbiter")).toMatch(/whose tests were rewritten\n```\nT1.1/);
      expect(evidenceIn(project.body())).toMatch(/“Shout it instead.”[^]*It shouts.*✓/);
      expect(evidenceIn(project.body())).not.toContain("It prints hello");
    });

    it("says so in the evidence, if the arbiter never restates it", async () => {
      const project = await delivered(script);
      await project.fix("Shout it instead.");

      expect(project.model.conversations("arbiter")).toHaveLength(2);
      expect(project.body()).toContain("The work on R1 rewrote the test behind criterion T1.1");
    });
  });

  it("is known to every agent of the next one, in order", async () => {
    const executor = [undefined, [write("a", ""), answering("R1")], [write("b", ""), answering("R2")]];
    const project = await delivered({ executor });
    await project.fix("Add the file a.");
    await project.fix("Add the file b.");

    for (const role of ["arbiter", "executor", "reviewer"])
      expect(told(project, role), role).toMatch(
        /should print hello[^]*R1, which landed[^]*file a\.[^]*Request R2[^]*file b\./,
      );
    expect(project.body()).toMatch(/\| R1 .*file a.*Done[^]*\| R2 .*file b.*Done/);
  });

  describe("that fails", () => {
    const summary = { context_summary: { done: "I made it shout.", why: "Loud is unkind." } };
    const script = {
      arbiter: [[toShout()]],
      executor: [undefined, [write("greet.sh", "echo HELLO\n"), answering("R1", summary)]],
      reviewer: [[pass()], [fail({ summary: "It wakes the baby." })]],
    };
    const config = { agents: { reviewer: { min_iterations: 1, max_iterations: 1 } } };

    it("says so in the headline, with why, the branch and the next step", async () => {
      const project = await delivered(script, config);
      const { code, stdout } = await project.fix("Shout it instead.");

      expect(code).toBe(1);
      for (const text of [stdout, (await project.cli("status", "local-greet")).stdout]) {
        expect(text).toMatch(/^local-greet delivered, but the fix failed/);
        expect(text).toMatch(
          /It wakes the baby[^]*harness\/work\/local-greet[^]*R1 again, run `harness fix local-greet`/,
        );
      }
      expect((await project.cli("status")).stdout).toContain("✗ the fix failed");
      expect(project.state()).toMatchObject({
        amendments: [],
        analysis: { specs: [{ text: "The greeting is spelt right." }] },
      });
    });

    it("says so in the progress comment", async () => {
      const project = await hostedProject({ script, config });
      await project.label();
      await project.say("/harness fix Shout it instead.", { number: 2 });

      expect(project.comment()).toMatch(
        /### ✗ Harness: delivered, but the fix failed[^]*harness\/work\/GH-1[^]*It wakes the baby/,
      );
    });

    it("is named to the next one, which gets a new id and no false history", async () => {
      const executor = [...script.executor, [write("a", ""), answering("R2")]];
      const project = await delivered({ ...script, executor }, config);
      await project.fix("Shout it instead.");
      const { code, output } = await project.fix("Add the file a.");

      expect(code, output).toBe(0);
      expect(told(project, "executor")).toMatch(
        /R1, which failed: none of its work is in the tree[^]*Request R2[^]*file a\./,
      );
      expect(told(project, "executor")).not.toMatch(/I made it shout|grep -qx HELLO/);
      expect(project.body()).toMatch(/\| R1 .*Shout it.*Failed[^]*\| R2 .*Done/);
    });

    it("is tried again, under its id, by a fix with no instruction", async () => {
      const executor = [...script.executor, script.executor[1]];
      const project = await delivered({ ...script, executor, arbiter: [[toShout()], [toShout()]] }, config);
      await project.fix("Shout it instead.");
      await project.fix();

      expect(project.published("greet.sh")).toBe("echo HELLO");
      expect(project.state().follow.asked).toMatchObject([{ id: "R1", outcome: "landed" }]);
    });
  });
});

describe.skipIf(lacks("later requests", "bwrap"))("an edit of the issue during a run", () => {
  const EDIT = "`greet.sh` should shout.";
  const editing = (edit) => ({
    arbiter: [[toShout()]],
    async executor({ turn }, index) {
      if (index === 0 && turn === 0) await edit();
      return index === 0 ? undefined : [write("greet.sh", "echo HELLO\n"), answering("R1")];
    },
  });

  it.each(["issues/greet.md", "elsewhere/greet.md"])("to %s is reported, and adopted on a command", async (path) => {
    const script = editing(() => writeFileSync(join(project.dir, path), `# Greet\n\n${EDIT}\n`));
    const files = { [path]: "# Greet\n\n`greet.sh` should print hello.\n" };
    const project = await localProject({ script, files, config: ONE_ROUND });
    const { stdout } = await project.cli("run", path);

    expect(told(project, "reviewer")).not.toContain(EDIT);
    for (const text of [stdout, project.body()])
      expect(text).toMatch(/edited during the run.*harness adopt local-greet/);
    const { code, output } = await project.cli("adopt", "local-greet");

    expect(code, output).toBe(0);
    expect(project.published("greet.sh")).toBe("echo HELLO");
    expect(project.body()).not.toContain("edited during the run");
    expect((await project.cli("adopt", "local-greet")).stderr).toContain("There is nothing to adopt");
  });

  it("on GitHub is left to a person by the sweeper, during the run and after it", async () => {
    const script = editing(async () => {
      project.github.editIssue(1, { body: EDIT });
      await project.sweep().run.finished;
    });
    let progress;
    const reviewer = () => ((progress ??= project.comment()), [pass()]);
    const project = await hostedProject({ script: { ...script, reviewer }, config: ONE_ROUND });
    await project.label();
    await project.sweep();

    for (const text of [progress, project.github.pulls()[0].body])
      expect(text).toMatch(/edited during the run.*harness adopt/);
    await project.say("/harness adopt");
    await project.sweep();

    expect(project.model.conversations("planner")).toHaveLength(1);
    expect(project.file("harness/GH-1", "greet.sh")).toBe("echo HELLO");
    expect(told(project, "reviewer")).toMatch(/should print hello[^]*should shout/);
  });
});

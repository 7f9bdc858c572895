import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { call, GREETS, MENDED, opening, plan, report, task, write } from "../support/script.js";

/** Runs one task with these commands as its criteria, and gives what the reviewer and the pull request were told. */
async function outcomeOf(commands, edits, files) {
  const acceptance_criteria = commands.map((command) => ({ description: "It holds", command }));
  const script = { planner: [[plan([task("T1", { acceptance_criteria })])]], executor: [[...edits, report()]] };
  const { run: harnessRun, model, body } = await localProject({ script, files, config: ONE_ROUND });
  const { code, output, run } = await harnessRun();
  expect(code, output).toBe(0);
  const plans = model.requests.filter(({ role }) => role === "planner");
  return { run, plans, review: opening(model.conversations("reviewer")[0]), body: body() };
}

describe.skipIf(lacks("the proof, end to end", "bwrap"))("the proof", () => {
  it("sends a plan of guards back once, and then says that nothing new is proved", async () => {
    const { plans, body } = await outcomeOf(["bash -n greet.sh"], [write("greet.sh", "echo 'hullo'\n")]);

    expect(plans).toHaveLength(2);
    expect(plans[1].messages.at(-1).content).toContain("Every command already passes on the base");
    expect(body).toContain("passes (guard)");
    expect(body).toContain("every check already passed on the base");
  });

  it("tells a real new test from an empty and a hollow one, on the base's source", async () => {
    const tests = { real: GREETS.command, empty: "", hollow: "bash greet.sh | grep -q h" };
    const { run, plans, review, body } = await outcomeOf(
      Object.keys(tests).map((name) => `bash test/${name}.sh`),
      [write("greet.sh", MENDED), ...Object.entries(tests).map(([name, text]) => write(`test/${name}.sh`, text))],
    );

    expect(plans).toHaveLength(1);
    expect(body).toContain("| Before | Without the change | After |");
    expect(body).toMatch(/real\.sh.*\| fails \| fails \| \*\*✓/);
    expect(body).toMatch(/empty\.sh.*\| fails \| ⚠\spasses \|/);
    expect(body).toContain("2 checks also pass without the change");
    expect(review).toMatch(/empty\.sh\n[^$]*new tests[^$]*passed/);
    expect(run).toMatchObject({ check_edits: [], notices: [] });
  });

  it("exposes an empty test that is the whole change", async () => {
    const { body } = await outcomeOf(["bash test/greet.sh"], [write("test/greet.sh", "")]);

    expect(body).toContain("1 check also passes without the change");
    expect(body).toContain("Every command is a guard");
  });

  it("lists edited and deleted tests and edited check scripts, for the reviewers and in the pull request", async () => {
    const deletion = call("write_file", { path: "test/gone.sh", delete: true });
    const weakened = ["test/kept.sh", "check.sh", "ci.sh"].map((path) => write(path, "true\n"));
    const files = { "test/gone.sh": GREETS.command, "test/kept.sh": GREETS.command, "check.sh": GREETS.command };
    const { review, body } = await outcomeOf(["bash check.sh"], [deletion, ...weakened], files);

    expect(review).toContain("test/gone.sh: existing test deleted");
    expect(review).toContain("test/kept.sh: existing test edited");
    expect(body).toContain("`test/gone.sh`: an existing test, deleted");
    expect(body).toContain("`test/kept.sh`: an existing test, edited");
    for (const script of ["check.sh", "ci.sh"]) {
      expect(review).toContain(`${script}: invoked by a check, and changed`);
      expect(body).toContain(`\`${script}\`: changed, and a check command invokes it`);
    }
  });
});

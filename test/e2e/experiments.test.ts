import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { analysis, GREETS, opening, pass, plan, shell, task } from "../support/script.js";

const SETUP = { command: "mkdir -p node_modules && echo installed > node_modules/dependency" };
const last = (model, role) => model.requests.findLast((request) => request.role === role);
const answers = (request) => request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const runTool = (request) => request.tools.find((tool) => tool.function.name === "run").function.description;
const checkedBy = (command) => plan([task("T1", { acceptance_criteria: [{ ...GREETS, command }] })]);

describe.skipIf(lacks("experiments", "bwrap"))("a role that changes nothing", () => {
  it("tries things in a copy that is set up, and that nobody else sees", async () => {
    const tries = [
      shell("ls scribble; cat node_modules/dependency; echo mine | tee scribble greet.sh node_modules/dependency"),
      shell("cat scribble"),
    ];
    const project = await localProject({
      config: { ...ONE_ROUND, setup: SETUP, ci: { command: "grep -x installed node_modules/dependency" } },
      script: { analyst: [[...tries, analysis()]], planner: [[...tries, plan()]], reviewer: [[...tries, pass()]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    for (const role of ["analyst", "planner", "reviewer"]) {
      const [first, second] = answers(last(project.model, role));
      expect(first, role).toMatch(/No such file[^]*installed/);
      expect(second, role).toBe("[exit code 0]\nmine");
      expect(runTool(last(project.model, role))).toContain("throwaway copy");
    }
    expect(git(project.dir, "diff", "--name-only", "main", "harness/local-greet")).toBe("greet.sh");
    expect(project.published("greet.sh")).toBe("echo hello");
  });

  it("pays for no setup in a review that only reads", async () => {
    const reviewer = [
      [shell("git log --oneline | head -1"), pass()],
      [shell("cat node_modules/dependency"), pass()],
    ];
    const config = { agents: { reviewer: { min_iterations: 2 } }, setup: SETUP };
    const project = await hostedProject({ config, script: { reviewer } });
    const { jobs } = await project.label();

    const legs = jobs.filter(({ id }) => id === "review");
    expect(legs.map(({ log }) => log.includes("Setting up"))).toEqual([false, true]);
    expect(answers(last(project.model, "reviewer"))).toEqual(["[exit code 0]\ninstalled"]);
  });

  it.each([
    ["experiments: false", { agents: { reviewer: { min_iterations: 1, experiments: false } } }],
    ["no sandbox", { ...ONE_ROUND, sandbox: { mode: "none" } }],
  ])("keeps to git with %s, and is told so", async (_, config) => {
    const reviewer = [[shell("cat greet.sh"), shell("git log > out"), shell("git status"), pass()]];
    const project = await localProject({ config, script: { reviewer } });
    await project.run();

    const request = last(project.model, "reviewer");
    expect(answers(request).map((text) => text.slice(0, 6))).toEqual(["DENIED", "DENIED", "[exit "]);
    expect(runTool(request)).toContain("Nothing else is allowed: git status|diff|log|show");
  });
});

describe.skipIf(lacks("reproductions", "bwrap"))("the analyst", () => {
  it("hands on a reproduction that Harness has seen fail", async () => {
    const reproduction = "bash greet.sh | tee /dev/stderr | grep -qx hello";
    const analyst = [[analysis({ reproduction: "bash greet.sh" }), analysis({ reproduction })]];
    const { run, model } = await localProject({ config: ONE_ROUND, script: { analyst } });
    await run();

    expect(answers(last(model, "analyst"))[0]).toContain("your reproduction passes");
    for (const role of ["planner", "executor"])
      expect(opening(last(model, role))).toContain(`$ ${reproduction}\n[exit code 1]\nhullo`);
  });

  it("shows what it ran when it has to ask", async () => {
    const analyst = [[shell("LANG=fr bash greet.sh"), analysis({ questions: ["Which locale?"] })]];
    const project = await hostedProject({ script: { analyst } });
    await project.label();

    expect(project.state().error).toContain("$ LANG=fr bash greet.sh\n[exit code 0]\nhullo");
    expect(project.github.comments(1).at(-1).body).toMatch(/Which locale\?[^]*LANG=fr bash greet.sh[^]*hullo/);
  });
});

describe.skipIf(lacks("the planner's commands", "bwrap"))("the planner", () => {
  it("gets back a command that no change could mend, with what it printed", async () => {
    const planner = [[checkedBy("greet-test greet.sh"), checkedBy("bash greet.sh | grep --wholeline hello"), plan()]];
    const project = await localProject({ config: ONE_ROUND, script: { planner } });
    const { run } = await project.run();

    const [missing, misused] = answers(last(project.model, "planner"));
    expect(missing).toMatch(/a program is missing[^]*greet-test: command not found/);
    expect(misused).toMatch(/misuses a program[^]*unrecognized option '--wholeline'/);
    expect(run).toMatchObject({ status: "succeeded", tasks: [{ acceptance_criteria: [GREETS] }] });
  });

  it("may keep such a command, when the change is what mends it", async () => {
    const command = "bash greet.sh --loud";
    const files = { "greet.sh": "echo 'usage: greet.sh' >&2; exit 2\n" };
    const project = await localProject({ config: ONE_ROUND, files, script: { planner: [[checkedBy(command)]] } });
    const { run } = await project.run();

    expect(answers(last(project.model, "planner"))).toHaveLength(1);
    expect(run).toMatchObject({ status: "succeeded", tasks: [{ acceptance_criteria: [{ command }] }] });
  });
});

import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git, writeFiles } from "../support/repository.js";
import {
  amendment,
  call,
  configFor,
  fail,
  GREETS,
  MENDED,
  opening,
  pass,
  plan,
  report,
  shell,
  task,
  write,
} from "../support/script.js";

const NEVER = new Promise(() => {});
const MISTYPED = "bash greeting.sh | grep -qx hello";
const planned = (command) => [plan([task("T1", { acceptance_criteria: [{ ...GREETS, command }] })])];
const disputing = (command, { criterion = "T1.1", status = "success" } = {}) =>
  report(status, {
    disputes: [{ criterion, reason: "The script is greet.sh.", command }],
    context_summary: { done: "Private talk." },
  });
const replacing = (command, criterion = "T1.1") =>
  amendment([{ criterion, action: "replace", command, reason: "It names the wrong file." }]);
const mend = write("greet.sh", MENDED);
const projectWith = (script, config = {}) => localProject({ script, config: { ...ONE_ROUND, ...config } });
const told = ({ model }, role, index = -1) => opening(model.conversations(role).at(index));
const order = ({ model }) => model.requests.filter(({ turn }) => turn === 0).map(({ role }) => role);
const answers = ({ model }, wanted) =>
  model.requests
    .findLast(({ role }) => role === wanted)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

describe.skipIf(lacks("disputes", "bwrap"))("a wrong command", () => {
  it.each([
    ["its id", "T1.1", "success"],
    ["the command", MISTYPED, "failed"],
    ["a name in it", "greeting.sh", "partial"],
  ])("that is disputed by %s is amended, and the work accepted with no new round", async (_, criterion, status) => {
    const project = await projectWith({
      planner: [planned(MISTYPED)],
      executor: [[mend, disputing(GREETS.command, { criterion, status })]],
      arbiter: [[shell("ls"), replacing(GREETS.command, criterion)]],
    });
    const { code, output, run } = await project.run();

    expect(code, output).toBe(0);
    expect(order(project)).toEqual(["analyst", "planner", "executor", "arbiter", "reviewer"]);
    expect(project.model.conversations("arbiter")[0].model).toBe("scripted-reviewer");
    expect(told(project, "arbiter")).toMatch(
      /should print hello[^]*\+echo hello[^]*The script is greet.sh[^]*No such file/,
    );
    expect(told(project, "arbiter")).not.toContain("Private talk.");
    expect(answers(project, "arbiter")[0]).toContain("greet.sh");
    for (const text of [told(project, "reviewer"), project.body()])
      expect(text).toMatch(
        /Amendments[^]*(greeting\.sh[^]*greet\.sh[^]*wrong file|wrong file[^]*greeting\.sh[^]*greet\.sh)/,
      );
    expect(run.tasks[0].acceptance_criteria).toMatchObject([
      { ...GREETS, before: { passed: false }, after: { passed: true } },
    ]);
    expect(run.metrics).toMatchObject({ rounds_accepted: 1, rounds_rejected: 0 });
  });

  it("is ruled on after a kill, without the round being done again", async () => {
    const arbiter = (_, index) => (index === 0 ? (killed.child.kill("SIGKILL"), [NEVER]) : [replacing(GREETS.command)]);
    const executor = [[mend, disputing(GREETS.command)]];
    const project = await projectWith({ planner: [planned(MISTYPED)], executor, arbiter });
    const killed = project.cli("run", "issues/greet.md");
    await killed;

    expect((await project.run()).run.status).toBe("succeeded");
    expect(project.model.conversations("executor")).toHaveLength(1);
  });

  it("that nobody disputes reaches the arbiter once a round changes nothing", async () => {
    const project = await projectWith({
      planner: [planned(MISTYPED)],
      executor: () => [mend, report()],
      arbiter: [[replacing(GREETS.command)]],
    });

    expect((await project.run()).run.status).toBe("succeeded");
    expect(order(project).slice(2)).toEqual(["executor", "executor", "arbiter", "reviewer"]);
  });

  it.each([
    ["amended", replacing(GREETS.command), "succeeded", GREETS.command],
    ["kept", amendment(), "waiting", MISTYPED],
  ])("that a replan corrects goes to the arbiter, and is %s in one version", async (_, ruling, status, command) => {
    const project = await projectWith({
      planner: [planned(MISTYPED), planned(GREETS.command)],
      executor: () => [mend, report()],
      arbiter: [[amendment()], [ruling]],
    });
    const { run } = await project.run();

    expect(told(project, "planner")).toMatch(/Its work so far[^]*\+echo hello/);
    expect(told(project, "arbiter")).toContain(`proposed: ${GREETS.command}`);
    expect(run.status).toBe(status);
    expect(run.tasks.at(-1).acceptance_criteria.map((criterion) => criterion.command)).toEqual([command]);
    expect(run.usage.rounds).toBe(status === "succeeded" ? 2 : 3);
  });

  it("is amended when the fixer disputes it", async () => {
    const tooStrict = "test \"$(cat greet.sh)\" = 'echo hello'";
    const project = await projectWith({
      planner: [planned(tooStrict)],
      executor: [undefined, [write("greet.sh", `# Greets.\n${MENDED}`), disputing(GREETS.command)]],
      reviewer: [[fail()]],
      arbiter: [[replacing(GREETS.command)]],
    });

    expect((await project.run()).run.status).toBe("succeeded");
    expect(order(project).slice(3)).toEqual(["reviewer", "executor", "arbiter", "reviewer"]);
  });
});

describe.skipIf(lacks("disputes", "bwrap"))("a right command", () => {
  it("stands when the arbiter keeps it, and the executor is told why", async () => {
    const project = await projectWith({
      executor: [
        [write("greet.sh", "echo hi\n"), disputing("bash greet.sh | grep -q hi")],
        [mend, report()],
      ],
      arbiter: [[amendment([], "The issue asks for hello.")]],
    });
    const { run } = await project.run();

    expect(told(project, "executor")).toContain("T1.1 stays as it is, so meet it. The issue asks for hello.");
    expect(run).toMatchObject({ status: "succeeded", amendments: [] });
  });

  it.each([
    ["true", replacing("true"), "cannot fail"],
    ["a hidden failure", replacing(`${GREETS.command} || true`), "cannot fail"],
    ["a command that passes on the base", replacing("bash greet.sh"), "passes on the base"],
    ["an empty test", replacing("bash tests/greet.sh"), "without its change"],
    ["nothing", amendment([{ criterion: "T1.1", action: "retire", reason: "Too hard." }]), "Only a person may retire"],
    ["a weaker spec", amendment([{ criterion: "SPEC-1", action: "replace", description: "Anything." }]), "not yours"],
  ])("does not give way to %s, even if the arbiter agrees", async (_, ruling, why) => {
    const project = await projectWith(
      { executor: () => [write("tests/greet.sh", ""), disputing("true")], arbiter: () => [ruling] },
      { tasks: { max_replans: 0 } },
    );
    const { code, stdout, run } = await project.run();

    expect(code).toBe(1);
    expect(run).toMatchObject({ status: "waiting", error_code: "disputed", amendments: [], review_history: [] });
    expect(project.model.conversations("arbiter")).toHaveLength(1);
    expect(stdout).toMatch(new RegExp(`The executor disputes T1.1: The script[^]*The arbiter on T1.1[^]*${why}`));
  });
});

describe.skipIf(lacks("disputes", "bwrap"))("work that is stuck", () => {
  const wrong = write("greet.sh", "echo hi\n");
  const stuck = () => [wrong, report("success", { context_summary: { why: "The shell eats vowels." } })];
  async function withStrongerModel(script) {
    const project = await projectWith(script);
    const escalate = { backend: "openai", base_url: project.model.url, model: "strong" };
    const config = configFor(project.model, { agents: { ...ONE_ROUND.agents, executor: { escalate } } });
    writeFiles(project.temp, { "harness.yml": config });
    return { ...project, run: () => project.run("--config", `${project.temp}/harness.yml`) };
  }
  const models = ({ model }) => model.conversations("executor").map((request) => request.model);

  it("goes to the arbiter, a stronger model, a replan and a person, with no round done twice", async () => {
    const project = await withStrongerModel({ executor: stuck });
    const { stdout, run } = await project.run();

    expect(order(project).slice(2)).toEqual(["executor", "executor", "arbiter", "executor", "planner", "executor"]);
    expect(models(project)).toEqual(["scripted-executor", "scripted-executor", "strong", "strong"]);
    expect(run).toMatchObject({ status: "failed", error_code: "task_blocked" });
    for (const text of [stdout, (await project.cli("status", "local-greet")).stdout])
      expect(text).toMatch(
        /The shell eats vowels[^]*harness\/work\/local-greet[^]*harness amend local-greet T1.1[^]*harness retry/,
      );
  });

  it("goes the same way in the fixer's hands", async () => {
    const executor = (request, index) => {
      if (request.model === "strong") return [write("ci.sh", "bash -n greet.sh\n"), report()];
      return index === 0 ? [mend, write("ci.sh", "false\n"), report()] : [report()];
    };
    const project = await withStrongerModel({ executor });

    expect((await project.run()).run.status).toBe("succeeded");
    expect(models(project)).toEqual(["scripted-executor", "scripted-executor", "strong"]);
  });

  it("is handed to the agents of a retry, with the reason that it failed", async () => {
    const executor = (_, index) =>
      index < 2
        ? [write("half-way", "Kept.\n"), ...stuck()]
        : [call("read_file", { path: "half-way" }), mend, report()];
    const project = await projectWith({ executor }, { tasks: { max_replans: 0 } });
    await project.run();
    git(project.dir, "commit", "--quiet", "--allow-empty", "--message", "Move on");
    const { code, output } = await project.cli("retry", "local-greet");

    expect(code, output).toBe(0);
    for (const role of ["analyst", "planner", "executor"])
      expect(told(project, role), role).toMatch(/earlier run[^]*The shell eats vowels[^]*\+Kept\./);
    expect(told(project, "reviewer")).not.toContain("vowels");
    expect(answers(project, "executor")[0]).toContain("Kept.");
  });
});

describe.skipIf(lacks("disputes", "bwrap"))("a finding that the fixer rebuts", () => {
  it.each([
    ["in `disputes`", { disputes: [{ criterion: "F1", reason: "The guide forbids comments." }] }],
    ["in its summary", { context_summary: { why: "The guide forbids comments." } }],
  ])("%s is ruled on by the next reviewer", async (_, fields) => {
    const rulings = [{ criterion: "F1", met: true, reason: "The fixer is right." }];
    const project = await projectWith({
      executor: [undefined, [report("success", fields)]],
      reviewer: [[fail()], [pass(), pass({ rulings })]],
    });
    const { run } = await project.run();

    expect(told(project, "reviewer")).toMatch(
      /\[F1\] major, greet.sh:1: It lacks a comment[^]*The guide forbids comments/,
    );
    expect(answers(project, "reviewer")[0]).toContain("`rulings` for each of: F1");
    expect(run).toMatchObject({ status: "succeeded", review_history: [{}, { rulings }] });
    expect(project.body()).toContain("The guide forbids comments");
    expect(project.body()).not.toContain("Open findings");
  });
});

describe.skipIf(lacks("disputes", "bwrap"))("a person", () => {
  const deadlocked = { planner: [planned(MISTYPED)], executor: () => [mend, disputing(GREETS.command)] };
  const config = { ...ONE_ROUND, tasks: { max_replans: 0 } };

  it("settles a deadlock in a comment, and the kept work is delivered", async () => {
    const project = await hostedProject({
      config,
      script: { ...deadlocked, arbiter: [[amendment([], "It is as planned.")]] },
    });
    await project.label();
    expect(project.state()).toMatchObject({ status: "waiting", error_code: "disputed" });
    expect(project.comment()).toMatch(
      /your decision[^]*\/harness amend T1.1 COMMAND[^]*harness\/work\/GH-1[^]*The script is greet.sh[^]*It is as planned/,
    );

    await project.say(`/harness amend T1.1 ${GREETS.command}`, { by: "stranger" });
    await project.say("/harness amend T9 true");
    expect(project.github.comments(1).at(-1).body).toMatch(/Nothing was changed[^]*`T1.1` It prints hello/);
    const { rounds } = project.state().usage;
    await project.say(`/harness amend T1.1 \`${GREETS.command}\``);

    expect(project.state()).toMatchObject({ status: "succeeded", usage: { rounds }, amendments: [{ new: GREETS }] });
    expect(project.github.pulls()[0].body).toMatch(/Amendments[^]*greeting\.sh/);
  });

  it("drops a criterion of a failed run in a terminal, and keeps the work although the issue was edited", async () => {
    const criteria = [GREETS, { description: "It is French", command: "grep -q bonjour greet.sh" }];
    const planner = [[plan([task("T1", { acceptance_criteria: criteria })])]];
    const project = await localProject({ config, script: { planner, executor: () => [mend, report()] } });
    expect((await project.run()).run.status).toBe("failed");
    writeFiles(project.dir, { "issues/greet.md": "# Spell the greeting right\n\nAnd soon.\n" });
    const { code, output } = await project.cli("drop", "local-greet", "T1.2", "-m", "English will do.");

    expect(code, output).toBe(0);
    expect(output).toContain("harness adopt local-greet");
    expect(project.model.conversations("executor")).toHaveLength(2);
    expect(project.body()).toMatch(/1 of 1 check passed[^]*It is French[^]*dropped[^]*English will do/);
  });

  it("is shown the executor's last real reason, and a retry on a clearer issue still gets the work", async () => {
    const stuck = report("failed", { errors: ["greeting.sh does not exist."] });
    const executor = (_, index) => (index === 0 ? [mend, stuck] : [report("failed")]);
    const project = await projectWith({ planner: [planned(MISTYPED)], executor }, { tasks: { max_replans: 0 } });
    expect((await project.run()).stdout).toContain("The executor: greeting.sh does not exist.");

    writeFiles(project.dir, { "issues/greet.md": "# Spell the greeting right\n\nIt is in greet.sh.\n" });
    await project.cli("retry", "local-greet");
    expect(told(project, "planner")).toMatch(/That run's work[^]*\+echo hello[^]*It is in greet.sh/);
  });

  it("can set the CI command after delivery, and the next follow-up runs it", async () => {
    const project = await projectWith({});
    await project.run();
    const config = configFor(project.model, { ...ONE_ROUND, ci: { command: "! grep -q hello greet.sh" } });
    commitFiles(project.dir, { ".github/harness.yml": config }, "Set CI");

    expect((await project.cli("recheck", "local-greet")).stdout).toMatch(/Fails: ! grep[^]*harness fix local-greet/);
    expect((await project.cli("status")).stdout).toContain("✗ fails its recheck");
  });

  it("amends a criterion after delivery, which checks the pull request again", async () => {
    const project = await projectWith({});
    await project.run();
    const { code, stdout } = await project.cli(
      "amend",
      "local-greet",
      "T1.1",
      "bash greet.sh | grep -qx 'hello there'",
    );

    expect(code).toBe(1);
    expect(stdout).toMatch(/^local-greet delivered, but it fails its recheck/);
    expect(stateOf(project.dir, "runs/local-greet.json").tasks[0].acceptance_criteria[0].after.passed).toBe(false);
  });
});

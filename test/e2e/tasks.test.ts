import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { call, GREETS, MENDED, opening, plan, report, shell, task, write } from "../support/script.js";

const NEVER = new Promise(() => {});
const projectWith = (script, tasks = {}) => localProject({ script, config: { ...ONE_ROUND, tasks } });
const checkedBy = (id, command, fields) =>
  task(id, { acceptance_criteria: [{ description: `${id} is done`, command }], ...fields });
/** A task that is done once a file has its name. */
const fileTask = (id, fields) => checkedBy(id, `test -f ${id}`, fields);
const idOf = (request) => /^(\S+) \(code\): /m.exec(opening(request))[1];
const makeFile = (request) => [write(idOf(request), "made\n"), report()];
const order = (model) => model.conversations("executor").map(idOf);
const answers = (request) => request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const lastOf = (model, wanted) => model.requests.findLast(({ role }) => role === wanted);

describe.skipIf(lacks("the task graph, end to end", "bwrap"))("the task graph", () => {
  it("sends bad plans back with the reason, and runs the good one by priority", async () => {
    const planner = [
      plan([task("A", { depends_on: ["B"] }), task("B", { depends_on: ["A"] })]),
      plan([task("A", { depends_on: ["Z"] }), task("B", { acceptance_criteria: [] }), checkedBy("C", null)]),
      plan([fileTask("last"), fileTask("second", { priority: 2 }), fileTask("first", { priority: 1 })]),
    ];
    const { run, model } = await projectWith({ planner: [planner], executor: makeFile }, { max_parallel: 1 });
    const { code, output } = await run();

    expect(code, output).toBe(0);
    const [cycle, others] = answers(lastOf(model, "planner"));
    expect(cycle).toContain("cycle: A -> B -> A");
    expect(others).toMatch(/A depends on Z[^]*B has no acceptance criterion[^]*C is a code task/);
    expect(order(model)).toEqual(["first", "second", "last"]);
  });

  it("overlaps tasks up to max_parallel, and does a conflicting one again on the merged tree", async () => {
    const open = new Set();
    let most = 0;
    let release;
    const together = new Promise((resolve) => (release = resolve));
    const executor = async (request) => {
      const id = idOf(request);
      most = Math.max(most, open.add(id).size);
      if (open.size === 2) release();
      await together;
      if (request.turn === 1) open.delete(id);
      return id === "C" ? makeFile(request) : [shell(`echo ${id} >> list`), report()];
    };
    const tasks = [checkedBy("A", "grep -x A list"), checkedBy("B", "grep -x B list"), fileTask("C")];
    const { run, model, published } = await projectWith({ planner: [[plan(tasks)]], executor }, { max_parallel: 2 });
    const { code, output } = await run();

    expect(code, output).toBe(0);
    expect(most).toBe(2);
    expect(order(model).slice(0, 2).sort()).toEqual(["A", "B"]);
    const reruns = model.conversations("executor").filter((one) => opening(one).includes("changed list first"));
    expect(reruns).toHaveLength(1);
    expect(published("list")).toBe(idOf(reruns[0]) === "B" ? "A\nB" : "B\nA");
    expect(published("C")).toBe("made");
  });

  it("sees before any review that a later task has undone an earlier one", async () => {
    const { run, model, published } = await projectWith({
      planner: [[plan([task("T1"), fileTask("T2", { depends_on: ["T1"] })])]],
      executor: [undefined, [write("greet.sh", "echo undone\n"), write("T2", ""), report()]],
    });
    await run();

    expect(order(model)).toEqual(["T1", "T2", "fix"]);
    expect(opening(model.conversations("executor")[2])).toContain(`$ ${GREETS.command}\nIt exited with 1`);
    expect(model.conversations("reviewer")).toHaveLength(1);
    expect(published("greet.sh")).toContain(MENDED);
  });

  it("replans after a timeout and a failure, with the suggestions, and holds the heir to the old criteria", async () => {
    const { run: harnessRun, model } = await projectWith({
      planner: [[plan([task("T1", { timeout_ms: 3000 })])], [plan([checkedBy("T1", "true")])]],
      executor: [[NEVER], [report("failed", { suggestions: ["Try sed."] })], [report()]],
    });
    const { run } = await harnessRun();

    const rounds = model.conversations("executor").map(opening);
    expect(rounds[1]).toContain("time limit of 3000 ms");
    expect(opening(model.conversations("planner")[1])).toContain("Try sed.");
    expect(rounds[2]).toContain("Try sed.");
    expect(run).toMatchObject({ status: "succeeded", attempt: 1 });
    expect(run.tasks).toMatchObject([
      { status: "blocked", rounds: 2, replaced_by: ["T1-1"] },
      { status: "completed", rounds: 2, acceptance_criteria: [{ id: "T1.1", ...GREETS }, { command: "true" }] },
    ]);
  });

  it("bounds replans however wide they split, and ends with what was tried and the work kept", async () => {
    const parts = ["a", "b", "c", "d"].map((id) => fileTask(id));
    const executor = (request) =>
      idOf(request) === "easy"
        ? [write("a", "made"), ...makeFile(request)]
        : [write("draft", idOf(request)), report("failed", { errors: ["No way through."] })];
    const project = await projectWith(
      { planner: [[plan([task("hard")])], [plan(parts)], [plan([fileTask("easy")])]], executor },
      { max_parallel: 1, max_replans: 2 },
    );
    const { run } = await project.run();

    expect(run).toMatchObject({ status: "failed", error_code: "task_blocked" });
    expect(project.model.conversations("planner")).toHaveLength(3);
    expect(run.error).toMatch(/^Task b is blocked[^]*hard \(Do hard\), 2 rounds[^]*No way through[^]*a \(Do a\)/);
    expect(git(project.dir, "show", "harness/work/local-greet:easy")).toBe("made");
    expect(git(project.dir, "show", `${run.tasks.find(({ task_id }) => task_id === "b").draft_commit}:draft`)).toBe(
      "b",
    );
  });

  it("keeps an accepted task through a kill", async () => {
    const executor = (request, index) => {
      if (index !== 1) return makeFile(request);
      killed.child.kill("SIGKILL");
      return [NEVER];
    };
    const tasks = [fileTask("A"), fileTask("B", { depends_on: ["A"] })];
    const project = await projectWith({ planner: [[plan(tasks)]], executor });
    const killed = project.cli("run", "issues/greet.md");
    await killed;
    expect(stateOf(project.dir, "runs/local-greet.json").tasks[0].status).toBe("completed");
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(order(project.model)).toEqual(["A", "B", "B"]);
    expect(project.published("A")).toBe("made");
  });

  it("keeps the permanent layer through the compactions of a round of over 100 calls", async () => {
    let calls = 0;
    const executor = () => {
      calls += 1;
      if (calls <= 110) return [{ ...call("read_file", { path: `page${calls - 1}` }), content: `Step ${calls}.` }];
      return [calls === 111 ? write("greet.sh", MENDED) : report()];
    };
    const pages = Array.from({ length: 110 }, (_, number) => [`page${number}`, `Line of page ${number}.\n`.repeat(80)]);
    const { run, model } = await localProject({
      files: Object.fromEntries(pages),
      script: { planner: [[plan([task("T1")], { constraints: ["Use no Perl."] })]], executor },
      config: { agents: { ...ONE_ROUND.agents, executor: { context_tokens: 20_000, max_tokens: 2000 } } },
    });

    expect((await run()).run).toMatchObject({ status: "succeeded", usage: { rounds: 1 } });
    const requests = model.requests.filter(({ role }) => role === "executor");
    expect(requests).toHaveLength(112);
    expect(JSON.stringify(requests.at(-1).messages)).not.toContain("2\\tLine of page 1.");
    expect(new Set(requests.map(opening)).size).toBe(1);
    expect(opening(requests.at(-1))).toMatch(/should print hello[^]*Use no Perl[^]*grep -qx hello/);
    expect(Math.max(...requests.map(({ body }) => JSON.stringify(body).length))).toBeLessThan(18_000 * 4);
  });
});

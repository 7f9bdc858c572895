import { describe, expect, it } from "vitest";
import { clonedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { ONE_JOB } from "../support/actions/index.js";
import { amendment, analysis, opening, plan, report, task, write } from "../support/script.js";

const specs = ["a is made.", "b is made."].map((text, index) => ({ id: `SPEC-${index + 1}`, text }));
const making = (id, spec, fields) =>
  task(id, {
    acceptance_criteria: [{ description: `${id} is made`, spec, command: `grep -qx made ${id}` }],
    ...fields,
  });
const idOf = (request) => /^(\S+) \(code\): /m.exec(opening(request))[1];
const order = (model) => model.conversations("executor").map(idOf);
const together = (...replies) => [{ calls: replies.flatMap(({ calls }) => calls) }];
const makes = (id, fields) => together(write(id, "made\n"), report("success", fields));
const rowOf = (body, start) => body.split("\n").find((line) => line.startsWith(`| ${start}`));

describe.skipIf(lacks("sprints, end to end", "bwrap"))("a plan of several tasks", () => {
  it("is accepted and approved a sprint at a time, and each spec leads to the commits that met it", async () => {
    const sprints = [
      { goal: "Lay the *ground*", tasks: ["a"], rounds: 3 },
      { goal: "Build on it", tasks: ["b"] },
    ];
    const added = { criterion: "", action: "add", description: "c is made.", command: "test -f c", reason: "Asked." };
    const project = await clonedProject({
      workflows: { "harness.yml": ONE_JOB },
      config: {
        ...ONE_ROUND,
        plan: { approval: "each_sprint" },
        git: { two_commit_pr: true, two_commit_exclude: ["*.gen"] },
      },
      script: {
        analyst: [[analysis({ specs })]],
        planner: [[plan([making("b", "SPEC-2"), making("a", "SPEC-1")], { sprints, constraints: ["No Perl."] })]],
        arbiter: [[amendment([added])]],
        executor: [
          together(write("greet.sh", "if\n"), write("a", "made\n"), report()),
          together(write("greet.sh", "echo hullo\n"), report()),
          together(write("b.gen", ""), write("b", "made\n"), report()),
          makes("c", { answers: [{ id: "R1", text: "Made." }] }),
        ],
      },
    });
    const { github, model } = project;
    const comments = () => github.comments(1).map(({ body }) => body);
    await project.label();
    expect(project.state().error).toMatch(
      /Sprint 1: Lay the \*ground\* \(about 3 rounds[^]*No Perl[^]*grep -qx made b/,
    );
    expect(comments()[0]).toContain("| 2 | Build on it | about 2 rounds | to do |");

    const [first, second] = [1, 2].map(() => github.commentOn(1, "/harness approve but keep it POSIX"));
    // The stand-in's clock runs ahead, by a second for each event.
    second.comment.created_at = new Date().toISOString();
    const working = await project.send("issue_comment", first);
    expect(working.conclusion, working.log).toBe("success");
    expect(order(model)).toEqual(["a", "fix"]);
    const sentBack = opening(model.conversations("executor")[1]);
    expect(sentBack).toMatch(/Sprint 1 is not accepted[^]*bash ci\.sh/);
    expect(sentBack).not.toContain("grep -qx made b");
    expect(project.state().error).toMatch(/^Sprint 1 is accepted \(1 check passed · CI[^]*Build on it[^]*made b$/);
    expect(comments().at(-1)).toMatch(/@maintainer Sprint 1 is accepted[^]*To start sprint 2.*To correct it/);
    expect(comments()[0]).toMatch(/\| 1 \| Lay the .* approved by maintainer \|/);

    await project.send("issue_comment", second);
    expect(project.state()).toMatchObject({ error_code: "approval", sprints: [{}, { approval: null }] });
    expect(comments().filter((body) => body.includes("@maintainer Sprint 1"))).toHaveLength(1);

    const approved = await project.cli("approve", "1");
    expect(approved.code, approved.output).toBe(0);
    await project.idle();
    expect(project.state().status).toBe("succeeded");
    expect(project.state().journal.slice(2)).toEqual([
      "approval",
      "fix-1",
      "sprint-1",
      "approval-2",
      "sprint-2",
      "execution",
      "review-1",
      "delivery",
    ]);

    const secondSprint = opening(model.conversations("executor")[2]);
    expect(secondSprint).toMatch(/Goal of this sprint, 2 of 2\n```\nBuild on it/);
    expect(secondSprint).not.toMatch(/waits for approval|Status: waiting/);
    for (const told of [secondSprint, opening(model.conversations("reviewer")[0])])
      expect(told.match(/maintainer wrote:\nbut keep it POSIX/g)).toHaveLength(1);

    await project.say("/harness fix Make c too.", { number: 2 });
    const [source, generated, followUp] = git(github.gitDir, "rev-list", "--reverse", "main..harness/GH-1").split("\n");
    const { body } = github.pulls()[0];
    const traced = (spec) => {
      const [, , work, files, commits] = rowOf(body, `**${spec}**`).split(/ ?\| ?/);
      return [work, files.match(/(?<=`)[\w.]+(?=`)/g), commits.match(/(?<=\/commit\/)\w+/g)];
    };
    expect(traced("SPEC-1")).toEqual(["a", ["a"], [source]]);
    expect(traced("SPEC-2")).toEqual(["b", ["b", "b.gen"], [source, generated]]);
    expect(traced("SPEC-3")).toEqual([expect.stringMatching(/follow-up.*R1/), ["c"], [followUp]]);
    expect(rowOf(body, "**SPEC-1**")).toContain(`(${github.serverUrl}/${github.repo}/commit/${source}#diff-ca978112`);
    for (const spec of ["SPEC-1", "SPEC-2", "SPEC-3"]) expect(rowOf(body, `**${spec}**`)).toMatch(/\[L1\]\(\S+R1\)/);
  });

  it("is reordered and split at the executor's word, and the trace says what came of each suggestion", async () => {
    const stuck = (...suggestions) => report("failed", { suggestions });
    const project = await localProject({
      config: { ...ONE_ROUND, tasks: { max_parallel: 1 } },
      script: {
        analyst: [[analysis({ specs })]],
        planner: [
          [plan([making("a", "SPEC-1"), making("b", "SPEC-2")])],
          [plan([making("half"), task("rest", { acceptance_criteria: [] })])],
        ],
        executor: [
          together(write("draft", "kept\n"), stuck("reorder: b before a")),
          makes("b", { suggestions: ["split: too late"] }),
          [stuck("Split this task in halves.")],
          makes("half"),
          makes("a", { self_check: {} }),
        ],
      },
    });
    const { run, output } = await project.run();

    expect(run.status, output).toBe("succeeded");
    expect(order(project.model)).toEqual(["a", "b", "a", "half", "rest"]);
    expect(opening(project.model.conversations("executor")[0])).toContain("- b: Do b");
    expect(opening(project.model.conversations("executor")[2])).toContain("The suggestion to reorder was taken.");
    expect(git(project.dir, "ls-tree", "--name-only", "harness/local-greet")).toContain("draft");
    const { stdout } = await project.cli("trace", "local-greet", "--summary");
    expect(stdout).toMatch(/suggested: reorder: b before a\n +taken: a now waits for b\./);
    expect(stdout).toMatch(/suggested: split: too late\n +declined: The task has passed its checks/);
    expect(stdout).toMatch(/taken: a goes to the planner[^]*replan of a, at its executor's suggestion/);
    const { traces } = JSON.parse((await project.cli("trace", "local-greet", "--json")).stdout);
    const rounds = traces.filter(({ role }) => role === "executor");
    expect(git(project.dir, "show", `${rounds[2].schedule.commit}:b`)).toBe("made");
    expect(rounds.map(({ model_calls }) => model_calls)).toEqual([1, 1, 1, 1, 2]);
    const commit = git(project.dir, "rev-parse", "--short=7", "harness/local-greet");
    expect(rowOf(project.body(), "**SPEC-1**")).toMatch(/\| half<br>rest \| `draft` L1<br>`half` L1<br>`a` L1 \|$/);
    expect(project.body()).toContain(`The work is in commit \`${commit}\`.`);
    expect(project.body()).not.toContain("too late");
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { holds } from "../support/actions/expressions.js";
import { ONE_JOB, ONE_STEP_SWEEP } from "../support/actions/index.js";
import { clonedProject, hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { analysis, GREETS, ISSUE, MENDED, opening, plan, report, task, write } from "../support/script.js";
import { shipped } from "../support/shipped.js";

const IN_ONE_JOB = { workflows: { "harness.yml": ONE_JOB } };
const NEEDS_APPROVAL = { ...ONE_ROUND, plan: { approval: "required" } };
const QUESTION = "In which language?";
const asks = [[analysis({ questions: [QUESTION] })]];
const never = new Promise(() => {});

const bodies = ({ github }, number = 1) => github.comments(number).map(({ body }) => body);
const counts = ({ model }) => ["analyst", "planner", "executor"].map((role) => model.conversations(role).length);

describe.each(["harness.yml", "harness-one-job.yml"])("the example %s", (file) => {
  const { on, jobs } = parse(shipped(`examples/${file}`));
  const started = (event_name, event) =>
    Object.keys(jobs).filter((id) => holds(jobs[id].if, { github: { event_name, event } }, { success: true }));
  const startedBy = (body) =>
    started("issue_comment", { action: "created", comment: { body }, issue: { labels: [{ name: "harness-ready" }] } });

  it("starts a job for a command, and for no other comment", () => {
    expect(on.issue_comment.types).toEqual(["created"]);
    expect(startedBy("/harness pause")).toEqual(["harness"]);
    expect(startedBy("Should I write /harness pause?")).toEqual([]);
    expect(startedBy("<!-- harness:answer-1 -->\n/harness pause")).toEqual([]);
  });
});

describe.skipIf(lacks("commands", "bwrap"))("commands", () => {
  it("finish a vague issue after the reporter's answer and a maintainer's continue", async () => {
    const project = await hostedProject({ ...IN_ONE_JOB, config: ONE_ROUND, script: { analyst: asks } });
    const { github } = project;
    const number = project.openIssue({ by: "reporter" });
    const asking = await project.label(number);

    expect(asking.conclusion, asking.log).toBe("success");
    expect(project.state("GH-2")).toMatchObject({ status: "waiting", error_code: "question", lease: null });
    expect(bodies(project, number)).toHaveLength(2);
    for (const body of bodies(project, number)) expect(body).toMatch(/In which language\?[^]*`\/harness continue`/);
    expect(bodies(project, number)[1]).toContain("@reporter @maintainer ");

    github.addComment(number, "English, please.", { by: "reporter" });
    github.addComment(number, "Use Klingon.", { by: "stranger" });
    const changed = github.addComment(number, "No full stop.", { by: "reporter" });
    await project.say("/harness continue in Klingon", { number, by: "stranger" });
    await project.sweep(ONE_STEP_SWEEP);
    expect(project.state("GH-2")).toMatchObject({ status: "waiting", commands: [] });

    const event = github.commentOn(number, "/harness continue Lower case.");
    github.editComment(changed.id, "Klingon after all.", { by: "reporter" });
    const going = await project.send("issue_comment", event);

    expect(project.state("GH-2"), going.log).toMatchObject({ status: "succeeded", attempt: 1 });
    const replies = [
      { author: "reporter", text: "English, please." },
      { author: "maintainer", text: "Lower case." },
    ];
    expect(project.state("GH-2").clarifications).toMatchObject([{ questions: [QUESTION], replies, by: "maintainer" }]);
    expect(opening(project.model.conversations("analyst")[1])).toContain("English, please.");
    expect(JSON.stringify(project.model.requests)).not.toContain("Klingon");
    expect(github.pulls()).toHaveLength(1);
  });

  it("resume an approved plan on a fresh machine, with no second analysis or plan", async () => {
    const project = await hostedProject({ config: NEEDS_APPROVAL });
    const planning = await project.label();

    expect(planning.conclusion, planning.log).toBe("success");
    expect(project.state()).toMatchObject({ status: "waiting", error_code: "approval", lease: null });
    expect(bodies(project)[1]).toMatch(/@maintainer [^]*`\/harness approve`/);
    expect((await project.say("Looks fine to me.")).jobs).toEqual([]);

    const wrong = project.github.commentOn(1, "/harness continue");
    await project.send("issue_comment", wrong);
    await project.send("issue_comment", wrong);
    expect(bodies(project).slice(4)).toEqual([expect.stringMatching(/does not apply.*`\/harness approve`/)]);
    expect(counts(project)).toEqual([1, 1, 0]);

    const working = await project.say("/harness approve");

    expect(working.conclusion, working.log).toBe("success");
    expect(project.state()).toMatchObject({ status: "succeeded", attempt: 1, approval: { by: "maintainer" } });
    expect(counts(project)).toEqual([1, 1, 1]);
    expect(project.github.pulls()).toHaveLength(1);
  });

  it("pause a job in mid-round, and continue with all its work, from a terminal", async () => {
    const notes = { description: "There are notes", command: "test -f notes.txt" };
    const tasks = [task("T1"), task("T2", { depends_on: ["T1"], acceptance_criteria: [GREETS, notes] })];
    let pause;
    const executor = ({ turn }, index) => {
      if (index === 0) return [write("greet.sh", MENDED), report()];
      if (index === 2) return [report()];
      if (turn === 1) void project.send("issue_comment", (pause = project.github.commentOn(1, "/harness pause")));
      return [write("notes.txt", "Half done.\n"), never];
    };
    const config = { ...ONE_ROUND, server: { poll_interval_ms: 1000 } };
    const project = await clonedProject({ ...IN_ONE_JOB, config, script: { planner: [[plan(tasks)]], executor } });
    const stopped = await project.label();

    expect(stopped.conclusion, stopped.log).toBe("success");
    expect(project.state()).toMatchObject({ status: "waiting", error_code: "paused", attempt: 1, lease: null });
    expect(project.state().tasks.map(({ status }) => status)).toEqual(["completed", "pending"]);
    expect(project.stateFile("active.json").runs).toMatchObject([{ lease_expires_at: null }]);
    expect(bodies(project)[0]).toMatch(/paused while[^]*`\/harness continue`/);

    // GitHub names the token's owner as the sender of a dispatch from a terminal. It must not adopt a later edit.
    project.actions.onDispatch = () => "drop";
    const { code, output } = await project.cli("continue", "1");
    project.github.editIssue(1, { body: "Something else." });
    await project.send("issue_comment", pause);
    await project.dispatch(1, { by: "maintainer" });

    expect(code, output).toBe(0);
    expect(project.github.dispatches).toHaveLength(1);
    expect(project.state()).toMatchObject({ status: "succeeded", attempt: 1, body: ISSUE.body });
    expect(project.state().commands.map(({ verb }) => verb)).toEqual(["pause", "continue"]);
    expect(project.file("harness/GH-1", "notes.txt")).toBe("Half done.");
    expect(counts(project)).toEqual([1, 1, 3]);
  });

  it("steer a local issue: an answer, an edit that voids an approval, a pause", async () => {
    let pausing;
    const executor = (_, index) => {
      if (index > 0) return [write("greet.sh", MENDED), report()];
      pausing = project.cli("pause", "local-greet", "--json");
      return [never];
    };
    const project = await localProject({ config: NEEDS_APPROVAL, script: { analyst: asks, executor } });
    const state = () => stateOf(project.dir, "runs/local-greet.json");

    expect((await project.run()).output).toContain('harness continue local-greet -m "your answer"');
    expect((await project.cli("run")).code).toBe(1);
    const early = await project.cli("approve", "local-greet", "--json");
    expect(early.code).toBe(2);
    expect(JSON.parse(early.stdout)).toMatchObject({ applied: false, run: { error_code: "question" } });
    expect(counts(project)).toEqual([1, 0, 0]);

    const answered = await project.cli("continue", "issues/greet.md", "-m", "English.");
    expect(answered.output).toContain("harness approve local-greet");

    writeFileSync(join(project.dir, "issues/greet.md"), "# Say hello\n\nIn `greet.sh`.\n");
    const restarted = await project.cli("approve", "local-greet", "-m", "Keep it short.");
    expect(restarted.output).toContain("The issue was edited after this run read it, so the run starts over");
    expect(state().directions).toMatchObject([{ text: "Keep it short." }]);
    expect(state()).toMatchObject({ title: "Say hello", error_code: "approval", approval: null });
    expect(state().clarifications).toMatchObject([{ replies: [{ text: "English." }] }]);

    const approved = await project.cli("approve", "local-greet");
    expect(approved.output).toContain("harness continue local-greet");
    expect(JSON.parse((await pausing).stdout)).toMatchObject({ applied: true, run: { error_code: "paused" } });

    const finished = await project.cli("continue", "local-greet");
    expect(finished.code, finished.output).toBe(0);
    expect(state()).toMatchObject({ status: "succeeded", attempt: 1 });
    expect(counts(project)).toEqual([3, 2, 2]);
  });
});

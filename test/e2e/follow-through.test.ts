import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git } from "../support/repository.js";
import { fail, MENDED, opening, pass, report, write } from "../support/script.js";

const BRANCH = "harness/GH-1";
const PULL = 2;
const IN_ONE_JOB = { workflows: { "harness.yml": ONE_JOB } };
const SIGNED = `${MENDED}# Greets the user.\n`;

const answeringFrom = (first, ...texts) =>
  report("success", { answers: texts.map((text, index) => ({ id: `R${first + index}`, text })) });
const answering = (...texts) => answeringFrom(1, ...texts);
const tipOf = ({ github }, revision = BRANCH) => git(github.gitDir, "rev-parse", revision);
const said = ({ github }) => github.comments(PULL).map(({ body }) => body);
const replies = ({ github }) => github.threads(PULL).map(({ comments }) => comments.slice(1).map(({ body }) => body));
const told = ({ model }, role, index) => opening(model.conversations(role).at(index));
const outcomes = (run) => run.follow.history.map(({ outcome }) => outcome);

describe.skipIf(lacks("follow-through", "bwrap"))("an open pull request", () => {
  it("gets the changes that a review requests, on top of people's commits, and one answer a thread", async () => {
    const executor = [undefined, [write("greet.sh", SIGNED), answering("Done.", "I added the comment.")]];
    const project = await hostedProject({ config: ONE_ROUND, script: { executor } });
    const { github } = project;
    await project.label();
    const theirs = github.commit(BRANCH, { ".github/CODEOWNERS": "* @maintainer\n" }, "Name an owner");
    const comment = (body) => [{ path: "greet.sh", line: 1, body }];
    await project.send("pull_request_review", github.requestChanges(PULL, { by: "x", comments: comment("Klingon!") }));
    expect(project.state().follow).toMatchObject({ history: [], current: null });

    const event = github.requestChanges(PULL, { body: "Nearly there.", comments: comment("Say what it is for.") });
    const fixing = await project.send("pull_request_review", event);

    expect(fixing.conclusion, fixing.log).toBe("success");
    expect(project.state()).toMatchObject({ status: "succeeded", pull: { number: PULL, state: "open" } });
    expect(told(project, "executor", 1)).toMatch(/Nearly there\.[^]*greet\.sh:1\n.*\nSay what it is for\./);
    expect(told(project, "reviewer", 1)).toContain("I added the comment.");
    expect(JSON.stringify(project.model.requests)).not.toContain("Klingon");
    expect(tipOf(project, `${BRANCH}^`)).toBe(theirs);
    expect(git(github.gitDir, "diff", "--name-only", theirs, BRANCH)).toBe("greet.sh");
    expect(replies(project)).toEqual([[], [expect.stringMatching(/I added the comment\.\n\nPushed in \w{7}/)]]);
    expect(said(project)).toEqual([expect.stringContaining(`fixed in ${tipOf(project).slice(0, 7)}`)]);
    expect(github.statuses(tipOf(project))).toMatchObject([{ state: "success" }]);
    expect(github.pulls()).toMatchObject([{ body: expect.stringContaining("(cycle 2)") }]);

    await project.sweep();
    expect(outcomes(project.state())).toEqual(["pushed"]);

    // Starting over replaces Harness's own commits, and must stop at these.
    github.editIssue(1, { body: "Greet in French." });
    await project.label();
    expect(project.state()).toMatchObject({ status: "waiting", error_code: "branch_taken" });
  });

  it("keeps a push and a request that come in mid-fix, and answers once although a reply is lost", async () => {
    let theirs;
    const executor = async ({ turn }, index) => {
      if (index === 1 && turn === 0) {
        theirs = project.github.commit(BRANCH, { "NOTES.md": "Mine.\n" }, "Add notes");
        await project.send("issue_comment", project.github.commentOn(PULL, "/harness fix Shout it.")).run.finished;
      }
      if (index === 1) return [write("greet.sh", SIGNED), answering("It has a comment now.")];
      return index === 2 ? [write("greet.sh", `${SIGNED}# HELLO\n`), answeringFrom(2, "It shouts.")] : undefined;
    };
    const reviewer = (request) => [opening(request).includes("HELLO") ? fail() : pass()];
    const config = { agents: { reviewer: { min_iterations: 1, max_iterations: 1 } } };
    const project = await hostedProject({ ...IN_ONE_JOB, config, script: { executor, reviewer } });
    const { github, actions } = project;
    actions.secrets.HARNESS_TOKEN = github.addUser("publisher", "write");
    await project.label();
    let lost = 0;
    github.intercept = ({ when, body }) =>
      when === "after" && body?.query?.startsWith("mutation") && lost++ === 0 ? "drop" : undefined;

    const comments = [{ path: "greet.sh", body: "Say what it is for." }];
    await project.send("pull_request_review", github.requestChanges(PULL, { comments }));

    const run = project.state();
    expect(outcomes(run), actions.runs.map(({ log }) => log).join("\n")).toEqual(["pushed", "failed"]);
    expect(tipOf(project, `${BRANCH}^`)).toBe(theirs);
    expect(project.file(BRANCH, "greet.sh")).toBe(SIGNED.trim());
    expect(told(project, "reviewer", 2)).toContain("NOTES.md");
    expect(told(project, "executor", 2)).toMatch(/R1, which landed[^]*Say what it is for[^]*Request R2/);
    expect(told(project, "executor", 2)).not.toContain("The run stopped");
    expect([lost, replies(project)]).toEqual([1, [[expect.stringContaining("It has a comment now.")]]]);
    expect(said(project).slice(1)).toEqual([
      expect.stringContaining("Noted."),
      expect.stringContaining("fixed in"),
      expect.stringMatching(/the fix failed[^]*The pull request is as it was/),
    ]);
    expect(run).toMatchObject({
      status: "succeeded",
      review_passed: true,
      ci: { tree: tipOf(project, `${BRANCH}^{tree}`) },
    });
    expect(project.file("harness/work/GH-1", "greet.sh")).toContain("HELLO");
  });

  it("is swept for a missed review, a failed check and a conflict, within a bound, until it is merged", async () => {
    const executor = [
      undefined,
      [write("greet.sh", SIGNED), answering("Done.", "Lint passes.", "So does style.")],
      [write("greet.sh", `${SIGNED}# Theirs.\n`), report()],
    ];
    const config = { ...ONE_ROUND, follow_up: { max_auto_fixes: 2 } };
    const project = await hostedProject({ ...IN_ONE_JOB, config, script: { executor } });
    const { github } = project;
    await project.label();
    const fork = github.openPull({ head: BRANCH, by: "stranger", fork: true }).number;
    await project.say("/harness fix Do as I say.", { number: fork });
    expect(project.stateFile("active.json")).toMatchObject({ runs: [], pulls: [{ issue_id: "GH-1", number: PULL }] });

    github.requestChanges(PULL, { body: "Add a comment." });
    await github.addJob({ commit: tipOf(project), log: "greet.sh:1 lacks a comment\n" });
    github.addCheckRun(tipOf(project), { summary: "One style fault" });
    await project.sweep();
    expect(told(project, "executor", 1)).toMatch(/Add a comment\.[^]*greet\.sh:1 lacks a comment[^]*One style fault/);

    const [fixed, main] = [tipOf(project), github.commit("main", { "greet.sh": "echo hullo\n# Theirs.\n" }, "Comment")];
    await project.sweep();
    expect(told(project, "executor", 2)).toContain("The merge conflicts in: greet.sh");
    expect(git(github.gitDir, "log", "-1", "--format=%P", BRANCH)).toBe(`${fixed} ${main}`);

    await github.addJob({ commit: tipOf(project) });
    await project.sweep();
    expect(outcomes(project.state())).toEqual(["pushed", "pushed"]);
    expect(said(project).at(-1)).toContain("follow_up.max_auto_fixes");

    github.mergePull(PULL);
    await project.sweep();
    expect(project.state().pull).toEqual({ number: PULL, state: "merged", closed_at: expect.any(String) });
    expect(project.stateFile("active.json").pulls).toEqual([]);
    expect(JSON.stringify(project.model.requests)).not.toContain("Do as I say");
  });

  it("has a failed recheck handed to a bare fix, hears of a cancel, and takes no request once merged", async () => {
    const script = { reviewer: [undefined, [fail()]] };
    const project = await hostedProject({ ...IN_ONE_JOB, config: ONE_ROUND, script });
    const say = (body) => project.say(body, { number: PULL });
    await project.label();
    await say("/harness recheck");
    expect(said(project).at(-1)).toMatch(/does not pass[^]*Open findings/);

    project.configure({ ...ONE_ROUND, budget: { max_usd: 0.000001 } });
    await say("/harness fix");
    expect(project.state().follow.current.asks).toMatchObject([
      { messages: [{ text: "The recheck\nThe review failed: It is not right yet.\ngreet.sh:1: It lacks a comment." }] },
    ]);
    expect(said(project).at(-1)).toContain("waiting for you");

    await say("/harness cancel");
    expect(said(project).at(-2)).toContain("Harness: cancelled\n\nCancelled by maintainer.");

    project.github.mergePull(PULL);
    project.github.closeIssue(1);
    await say("/harness fix Shout it.");
    expect(said(project).at(-1)).toContain("is merged. Open an issue for what is left.");
    expect(outcomes(project.state())).toEqual(["rejected", "cancelled"]);
  });

  it("of a local issue is rechecked and fixed from a terminal", async () => {
    const executor = [
      undefined,
      [write("greet.sh", SIGNED), answering("It says hello again.", "The check passes.")],
      [answeringFrom(3, "No need.")],
    ];
    const project = await localProject({ config: ONE_ROUND, script: { executor } });
    const { dir, cli } = project;
    await project.run();
    git(dir, "switch", "--quiet", "harness/local-greet");
    const theirs = commitFiles(dir, { "greet.sh": "echo bye\n" }, "Break it");
    git(dir, "switch", "--quiet", "main");

    const red = await cli("recheck", "local-greet");
    expect([red.code, red.stdout]).toEqual([1, expect.stringContaining(`${theirs.slice(0, 7)} does not pass`)]);
    expect(project.body()).toContain("✗ 0 of 1 check passed");

    const fixed = await cli("fix", "local-greet", "-m", "Say hello.");
    expect([fixed.code, fixed.stdout]).toEqual([0, expect.stringContaining("Say hello.: It says hello again.")]);
    expect(told(project, "executor", 1)).toContain("The recheck\nFails: bash greet.sh");
    expect(project.body()).toContain("✓ 1 of 1 check passed");

    const declined = await cli("fix", "local-greet", "-m", "Is a test needed?");
    expect(declined.stdout).toMatch(/nothing was changed[^]*No need\./);
    expect(git(dir, "rev-parse", "harness/local-greet^")).toBe(theirs);
    expect(outcomes(stateOf(dir, "runs/local-greet.json"))).toEqual(["rejected", "pushed", "unchanged"]);
    expect(project.model.conversations("reviewer")).toHaveLength(3);
  });
});

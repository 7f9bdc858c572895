import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { ISSUE, opening } from "../support/script.js";

const names = (run) => run.jobs.map(({ name }) => name);

function expectUntouched(project) {
  expect(project.model.requests).toEqual([]);
  expect(project.branches()).toEqual(["main"]);
  expect(project.github.requests.filter(({ method }) => method !== "GET")).toEqual([]);
}

describe("what starts no run", () => {
  const labelAs = (permission) => (project) => {
    project.github.addUser("visitor", permission);
    return project.label(1, { by: "visitor" });
  };
  const labelClosed = (project) => {
    project.github.closeIssue(1);
    return project.label();
  };
  const edit = (project) => project.send("issues", project.github.editIssue(1, { body: "More." }));

  it.each([
    ["a triage user's label", labelAs("triage"), "visitor has no write access"],
    ["a read user's label", labelAs("read"), "visitor has no write access"],
    ["a stranger's label", (project) => project.label(1, { by: "stranger" }), "stranger has no write access"],
    ["an unrelated label", (project) => project.label(1, { label: "bug" }), 'The label "bug" starts no run'],
    ["a label on a closed issue", labelClosed, "GH-1 is closed"],
    ["an edit", edit, 'The event "issues edited" starts no run'],
    ["a push", (project) => project.send("push", { ref: "refs/heads/main" }), 'The event "push" starts no run'],
  ])("%s takes one job, calls no model and writes nothing", async (_, happen, said) => {
    const project = await hostedProject();
    const run = await happen(project);

    expect(run.log).toContain(said);
    expect(names(run)).toEqual(["plan"]);
    expect(run).toMatchObject({ conclusion: "success", outputs: { status: "", "pr-url": "" } });
    expectUntouched(project);
  });

  it.each([
    ["1; echo", 'The input "issue" is "1; echo". Give an issue\'s number'],
    ["7", "There is no issue 7."],
  ])("a dispatch for the issue %j fails and says why", async (issue, said) => {
    const project = await hostedProject();
    const run = await project.dispatch(issue);

    expect(run.job("plan")).toMatchObject({ result: "failure", log: expect.stringContaining(said) });
    expect(run.log).not.toContain("Stack");
    expectUntouched(project);
  });

  it("a missing model key is named, and nothing is written", async () => {
    const project = await hostedProject({ config: { agents: { reviewer: { api_key_env: "DEEPSEEK_API_KEY" } } } });
    const run = await project.label();

    expect(run.conclusion).toBe("failure");
    expect(run.job("plan").log).toContain("gh secret set DEEPSEEK_API_KEY");
    expectUntouched(project);
  });
});

describe.skipIf(lacks("what starts a run", "bwrap"))("what starts a run", () => {
  it("a dispatch needs no label", async () => {
    const project = await hostedProject({ config: ONE_ROUND });
    const run = await project.dispatch("#1");

    expect(project.state(), run.log).toMatchObject({ status: "succeeded", trigger: "dispatch" });
    expect(project.github.pulls()).toHaveLength(1);
  });

  it("a writer's label runs the text that the writer saw, though it was edited since", async () => {
    const project = await hostedProject({ config: ONE_ROUND });
    const { github, model } = project;
    github.addUser("writer", "write");
    const event = github.labelIssue(1, "harness-ready", { by: "writer" });
    github.editIssue(1, { title: "Smuggled title", body: "Smuggled body", by: "stranger" });
    const run = await project.send("issues", event);

    expect(project.state(), run.log).toMatchObject({ status: "succeeded", title: ISSUE.title });
    expect(opening(model.conversations("planner")[0])).toContain(ISSUE.body);
    expect(JSON.stringify([model.requests, github.pulls()])).not.toContain("Smuggled");
  });

  it("a broken config is explained on the issue, and the run resumes once it is mended", async () => {
    const project = await hostedProject({ config: { server: { max_concurent: 2 } } });
    const run = await project.label();

    expect(run.conclusion).toBe("failure");
    expect(project.state().status).toBe("waiting");
    expect(project.comment().replaceAll("\\", "")).toMatch(/\.github\/harness\.yml.*max_concurent.*max_concurrent/s);
    expect(project.model.requests).toEqual([]);

    project.configure(ONE_ROUND);
    const resumed = await project.dispatch();

    expect(project.state(), resumed.log).toMatchObject({ status: "succeeded", attempt: 1, review_count: 1 });
    expect(project.comment()).toContain("Harness: succeeded");
  });
});

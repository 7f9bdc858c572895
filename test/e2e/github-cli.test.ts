import { describe, expect, it } from "vitest";
import { clonedProject } from "../support/hosted.js";
import { stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { ISSUE } from "../support/script.js";

const heads = (github) => github.pulls().map(({ head }) => head.ref);

describe.skipIf(lacks("harness run against GitHub", "bwrap"))("harness run against GitHub", () => {
  it("takes an issue, by its address, to a pull request, with its state on GitHub and the clone untouched", async () => {
    const project = await clonedProject();
    const refs = git(project.dir, "for-each-ref");
    const address = project.github.issues()[0].html_url;
    const { code, stdout, output } = await project.cli("run", `${address}#issuecomment-9`);

    expect(code, output).toBe(0);
    expect(heads(project.github)).toEqual(["harness/GH-1"]);
    const [{ html_url: url }] = project.github.pulls();
    expect(stdout).toContain(url);
    expect(project.comment()).toContain(url);
    expect(project.state()).toMatchObject({ status: "succeeded", pr_url: url });
    expect(git(project.dir, "for-each-ref")).toBe(refs);
    expect(git(project.dir, "status", "--porcelain")).toBe("");
  });

  it("refuses a number that is no issue, and another repository's issue", async () => {
    const project = await clonedProject();
    const { code, stderr } = await project.cli("run", "7");

    expect(code).toBe(2);
    expect(stderr).toContain("There is no issue 7.");
    const foreign = project.github.issues()[0].html_url.replace("/issues/", "-fork/issues/");
    expect((await project.cli("run", foreign)).stderr).toContain("is no issue of this repository");
    expect(project.branches()).toEqual(["main"]);
  });

  it("with no argument, runs only the issues that a writer labelled as they now read", async () => {
    const project = await clonedProject();
    const { github } = project;
    const labels = ["harness-ready"];
    github.addUser("triager", "triage");
    const vouched = project.openIssue({ labels });
    const byTriager = project.openIssue({ labels, by: "triager" });
    const editedSince = project.openIssue({ by: "stranger" });
    github.labelIssue(editedSince);
    github.editIssue(editedSince, { body: "Something else.", by: "stranger" });
    github.closeIssue(project.openIssue({ labels }));
    const { code, output } = await project.cli("run");

    expect(code, output).toBe(0);
    expect(heads(github)).toEqual([`harness/GH-${vouched}`]);
    expect(project.model.conversations("planner")).toHaveLength(1);
    for (const number of [byTriager, editedSince]) expect(output).toContain(`GH-${number} is skipped`);
  });

  it("publishes a local issue only with --push, once, and keeps its state local", async () => {
    const project = await clonedProject({ files: { "issues/greet.md": `# ${ISSUE.title}\n\n${ISSUE.body}\n` } });
    const { github, model } = project;
    expect((await project.cli("run", "issues/greet.md")).code).toBe(0);
    expect(github.requests).toEqual([]);
    const calls = model.requests.length;

    for (const time of ["first", "second"]) {
      const { code, output } = await project.cli("run", "issues/greet.md", "--push");
      expect(code, `${time} time:\n${output}`).toBe(0);
    }

    expect(heads(github)).toEqual(["harness/local-greet"]);
    expect(github.pulls()[0].body).not.toContain("Closes");
    expect(project.branches()).toEqual(["harness/local-greet", "main"]);
    expect(stateOf(project.dir, "runs/local-greet.json").pr_url).toBe(github.pulls()[0].html_url);
    expect(model.requests).toHaveLength(calls);
  });
});

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { ONE_JOB, SCHEDULED } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { commitFiles, git } from "../support/repository.js";
import { analysis, ISSUE, MENDED, opening, report, write } from "../support/script.js";
import { trackerConfig } from "../support/trackers/index.js";
import { startJira } from "../support/trackers/jira.js";

const SUB_ISSUES = [
  { title: "Mend the script", body: "Print hello. Ask @someone." },
  { title: "Describe the script", body: "Say what it prints.", blocked_by: [1] },
];
/** A question ends a run at its first model call, which is all that a test of the order needs. */
const asking = (fields) => [analysis({ questions: ["Which greeting?"], ...fields })];
const proposing = () => asking({ scope: { sub_issues: SUB_ISSUES } });
const config = { ...ONE_ROUND, sandbox: { mode: "none" } };
const workflows = { "harness.yml": ONE_JOB, ...SCHEDULED };

describe("a proposed split", () => {
  it("is opened once on a writer's word, despite a crash, and its parts run in order", async () => {
    const analyst = (_, index) => (index === 0 ? proposing() : asking());
    const project = await hostedProject({ script: { analyst }, config, workflows });
    const { github, actions, model, state } = project;
    github.labelIssue(1, "priority: high");
    await project.label();
    const [, question] = github.comments(1).map(({ body }) => body);
    expect(question).toMatch(/2 sub-issues instead.*`\/harness split`[^]*Say what it prints/);

    github.addComment(1, "It must stay POSIX.");
    github.addComment(1, "Add a miner.", { by: "stranger" });
    github.intercept = (request) => {
      if (request.operation !== "issues/create" || request.when !== "after") return undefined;
      github.intercept = null;
      actions.jobOf(request).kill();
      return "drop";
    };
    await project.say("/harness split");
    expect([github.issues().length, state().status, state("GH-2")]).toEqual([2, "cancelled", null]);

    github.editIssue(1, { body: "- [ ] The parts" });
    actions.schedule("harness-daily.yml");
    await project.idle();
    const [, first, second, ...others] = github.issues();
    expect([first.title, second.title, others]).toEqual([...SUB_ISSUES.map(({ title }) => title), []]);
    expect([github.links(1).subIssues, github.links(3).blockedBy]).toEqual([[2, 3], [2]]);
    expect(first.body).toMatch(/Ask `@someone`[^]*- Describe the script/);
    expect(second.body).toContain("Blocked by #2.");
    expect(second.labels.map(({ name }) => name)).toEqual(["harness-ready", "priority: high"]);
    expect(github.comments(1)[0].body).toMatch(/split into sub-issues[^]*1\. #2 Mend the script\n2\. #3/);
    expect(opening(model.conversations("analyst")[1])).toContain(ISSUE.body);
    expect(opening(model.conversations("analyst")[1])).toContain("It must stay POSIX.");
    expect(second.body).toContain("> It must stay POSIX.");
    expect(second.body).not.toMatch(/miner|harness split/);
    expect(state("GH-2").error_code).toBe("question");
    expect(state("GH-3")).toMatchObject({ status: "queued", error_code: "blocked", lease: null, priority: "high" });
    expect(project.comment(3)).toContain("This issue is blocked by `#2`.");

    const merged = github.commit("main", { "greet.sh": MENDED }, "Mend the script");
    await project.close(2);
    expect(state("GH-3")).toMatchObject({ error_code: "question", base_commit: merged, blocked_by: [] });
    expect([model.conversations("analyst").length, state().status]).toEqual([3, "cancelled"]);
  });

  it("becomes files for a local issue, and the second waits until the first is merged", async () => {
    const analyst = (_, index) => [proposing(), [analysis()]][index] ?? asking();
    const files = { "issues/greet-1.md": "---\nlabels: [draft]\n---\nSomebody else's.\n" };
    const { dir, cli, run, model } = await localProject({ script: { analyst }, config, files });
    const state = (name) => stateOf(dir, `runs/local-${name}.json`);
    expect((await run()).output).toContain("`harness split local-greet`");

    const split = await cli("split", "local-greet");
    expect(split.code, split.output).toBe(0);
    expect(readFileSync(join(dir, "issues/greet-1.md"), "utf8")).toBe(files["issues/greet-1.md"]);
    expect(readFileSync(join(dir, "issues/greet-2.md"), "utf8")).toContain("blocked_by:\n  - greet-1-2.md");
    expect(state("greet-1-2").status).toBe("succeeded");
    await cli("run");
    expect(state("greet-2").error_code).toBe("blocked");

    git(dir, "merge", "--quiet", "--squash", "harness/local-greet-1-2");
    git(dir, "commit", "--quiet", "--message", "Squashed");
    commitFiles(dir, { "greet.sh": "echo hello again\n" });
    writeFileSync(
      join(dir, "issues/urgent.md"),
      "---\nlabels: [harness-ready, P0]\nblocked_by: gret.md\n---\n# The urgent one\n",
    );
    writeFileSync(
      join(dir, "one.yml"),
      git(dir, "show", "main:.github/harness.yml").replace('"server": {', '$& "max_concurrent": 1,'),
    );
    expect((await cli("run", "--config", "one.yml")).output).toContain("There is no gret.md to wait for");
    expect(state("urgent").alerts).toEqual([expect.stringContaining("gret.md")]);
    expect(state("greet-2")).toMatchObject({ error_code: "question", base_commit: git(dir, "rev-parse", "main") });
    const urgent = model.conversations("analyst").map((request) => opening(request).includes("The urgent one"));
    expect(urgent).toEqual([false, false, true, false]);
  });
});

describe("the queue", () => {
  it("starts a blocked file under --watch once its blocker is gone", async () => {
    const files = {
      "issues/greet.md": "---\nblocked_by: draft\n---\n# Greet\n",
      "issues/draft.md": "---\nlabels: [draft]\n---\n",
    };
    const own = { ...config, server: { poll_interval_ms: 100 } };
    const { dir, cli, model, branches } = await localProject({
      script: { analyst: () => asking() },
      config: own,
      files,
    });
    const reaches = (code) =>
      vi.waitUntil(
        () => branches().includes("harness-state") && stateOf(dir, "runs/local-greet.json").error_code === code,
        { timeout: 60_000, interval: 100 },
      );
    const watching = cli("run", "--watch");
    await reaches("blocked");
    expect(model.requests).toEqual([]);

    rmSync(join(dir, "issues/draft.md"));
    await reaches("question");
    watching.child.kill("SIGINT");
    expect((await watching).code).toBe(0);
  });

  it("heeds labels and links that are added while runs wait, and names a cycle", async () => {
    const started = [];
    const analyst = (request) => {
      started.push(Number(/Issue (\d)/.exec(opening(request))[1]));
      if (started.length > 1) return asking();
      github.labelIssue(4, "P0");
      github.blockIssue(2, 6);
      return asking();
    };
    const server = { max_concurrent: 1 };
    const project = await hostedProject({ script: { analyst }, config: { ...config, server }, workflows });
    const { github, state } = project;
    const labels = ["harness-ready"];
    github.editIssue(1, { title: "Issue 1" });
    github.labelIssue(1);
    for (const number of [2, 3, 4]) project.openIssue({ title: `Issue ${number}`, labels });
    project.openIssue({ title: "Issue 5", body: "Depends on #1", labels: [...labels, "P0"] });
    project.openIssue({ title: "Issue 6", body: "Blocked by #2", labels });
    project.actions.schedule("harness-hourly.yml");
    await project.idle();

    expect(started).toEqual([1, 4, 3]);
    expect(state("GH-5").error_code).toBe("blocked");
    expect(project.comment(2)).toContain("These issues block each other");
    expect(project.file("harness-state", "README.md")).toMatch(/Waiting for a person[^]*GH-2.*GH-6.*GH-2[^]*## Active/);
  });

  it("orders the items of an external tracker by their priority labels and blockers", async () => {
    const site = await startJira();
    const add = (title, ...labels) => site.add({ title, createdWith: ["harness-ready", ...labels] });
    const [plain, blocked] = [add("Item plain"), add("Item blocked", "P0"), add("Item urgent", "P1")];
    site.link(blocked, "is blocked by", plain);
    const { dir, cli, model } = await localProject({
      script: { analyst: () => asking() },
      config: { ...config, server: { max_concurrent: 1 }, tracker: trackerConfig(site, { watch: [site.place] }) },
      files: { "issues/greet.md": "---\nlabels: [draft]\n---\n" },
      env: site.env,
    });
    const { output } = await cli("run");

    const started = model.conversations("analyst").map((request) => /Item (\w+)/.exec(opening(request))[1]);
    expect(started, output).toEqual(["urgent", "plain"]);
    expect(stateOf(dir, `runs/JIRA-${blocked.split("/").at(-1)}.json`).error_code).toBe("blocked");
  });

  it("is not held up by blockers that cannot be read", async () => {
    const project = await hostedProject({ script: { analyst: () => asking() }, config, workflows });
    project.github.blockIssue(1, project.openIssue());
    project.github.intercept = ({ operation }) =>
      operation === "issues/list-dependencies-blocked-by" ? { status: 403 } : undefined;

    expect((await project.label()).log).toContain("its blockers were not read");
    expect(project.state().error_code).toBe("question");
  });
});

describe("an alert", () => {
  it("reaches the progress comment and the dashboard while the run goes on", async () => {
    let shown;
    const executor = (_, index) => {
      if (index === 0) return [write("greet.sh", "echo hallo\n"), report()];
      shown ??= [project.comment(), project.file("harness-state", "README.md")];
      return [write("greet.sh", MENDED), report()];
    };
    const project = await hostedProject({ script: { executor }, config, workflows });
    await project.label();

    expect(shown[0]).toContain("Harness: writing the change");
    for (const page of [...shown, project.comment(), project.file("harness-state", "README.md")])
      expect(page).toMatch(/⚠ Alerts[^]*Under 80% of the executor's rounds were accepted/);
  });
});

it("a warning in a job's log becomes an alert", async () => {
  const memory = { journal: "comments" };
  const { dir, run } = await localProject({ script: { analyst: () => asking() }, config: { ...config, memory } });
  const [alert] = (await run()).run.alerts;

  expect(alert).toMatch(/^Its journal stays on the state branch/);
  expect(git(dir, "show", "harness-state:README.md")).toMatch(/⚠ Alerts\n\n- \*\*local-greet\*\* its journal stays/i);
});

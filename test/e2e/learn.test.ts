import { describe, expect, test } from "vitest";
import { clonedProject, hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { finish } from "../support/past-runs.js";
import { git, writeFiles } from "../support/repository.js";
import { call, finding, ISSUE, opening, pass } from "../support/script.js";

const LEARN = { uses: ".github/workflows/learn.yml" };
const SHEBANG = { name: "shebang", text: "Start each script with a shebang line.", paths: ["*.sh"] };
const QUOTING = { name: "quoting", text: "Quote every variable expansion." };
const pathOf = ({ name }) => `.github/harness/lessons/${name}.md`;
const propose = (lesson, runs, rest) => call("submit_lessons", { lessons: [{ ...lesson, runs }], ...rest });
const NOTHING = call("submit_lessons");

const named = (...ids) => ids.map((issue_id) => ({ issue_id }));

async function learnIn(project, ...args) {
  const { code, stdout, output } = await project.cli("learn", "--json", ...args);
  expect(stdout, output).not.toBe("");
  const { sources, problems } = JSON.parse(stdout);
  return { code, problems, sources, ...sources[0] };
}

test("a finding repeated in three runs becomes a lesson, which is in the next run's prompt once merged", async () => {
  const issues = ["a", "b", "c", "before", "after"].map((name) => [
    `issues/${name}.md`,
    `# ${ISSUE.title}\n\n${ISSUE.body}\n`,
  ]);
  const project = await localProject({
    config: ONE_ROUND,
    files: { ...Object.fromEntries(issues), ".github/harness/lessons/Our style.md": "Write British English.\r\n" },
    script: {
      reviewer: () => [pass({ feedback: [finding("minor", "The script has no shebang line.")] })],
      learner: (request) => {
        const [, runs] = /^- (.+) \(greet\.sh\): The script has no shebang line\.$/m.exec(opening(request));
        return [propose(SHEBANG, ["local-a", "local-invented"]), propose(SHEBANG, runs.split(", ").sort())];
      },
    },
  });
  const { dir, model } = project;
  const promptOfRun = async (name) => {
    const { code, output } = await project.cli("run", `issues/${name}.md`);
    expect(code, output).toBe(0);
    return opening(model.conversations("executor").at(-1));
  };
  for (const name of ["a", "b", "c"]) await promptOfRun(name);
  const before = { state: git(dir, "rev-parse", "harness-state"), spent: stateOf(dir, "active.json").spent.cost_usd };

  const learned = await learnIn(project);

  expect(learned).toMatchObject({ code: 0, outcome: "proposed", pr_url: null });
  expect(model.requests.at(-1).messages.at(-1).content).toContain("not shown: local-invented");
  expect(git(dir, "diff", "--name-only", "main", learned.branch)).toBe(pathOf(SHEBANG));
  expect(git(dir, "show", `${learned.branch}:${pathOf(SHEBANG)}`)).toContain("- local-a\n  - local-b\n  - local-c");
  expect(git(dir, "diff", "--name-only", before.state, "harness-state")).toBe(
    "README.md\nactive.json\nlearner.json\ntally.json",
  );
  expect(learned.cost_usd).toBeGreaterThan(0);
  expect(stateOf(dir, "active.json").spent.cost_usd).toBeCloseTo(before.spent + learned.cost_usd, 9);

  const state = git(dir, "rev-parse", "harness-state");
  expect(await learnIn(project)).toMatchObject({ outcome: "nothing_new", branch: learned.branch });
  expect(model.conversations("learner")).toHaveLength(1);
  expect(git(dir, "rev-parse", "harness-state")).toBe(state);

  const unmerged = await promptOfRun("before");
  expect(unmerged).toContain("Write British English.");
  expect(unmerged).not.toContain(SHEBANG.text);
  git(dir, "merge", "--quiet", learned.branch);
  expect(await promptOfRun("after")).toContain(SHEBANG.text);
});

describe("the weekly workflow", () => {
  const weekly = (project) => project.sweep(LEARN);
  const lessonPulls = ({ github }) => github.pulls().filter(({ head }) => head.ref.startsWith("harness/lessons-"));
  const lastAnswer = ({ model }) => model.requests.at(-1).messages.at(-1).content;

  test("keeps one pull request, keeps a person's commits, and takes no for an answer", async () => {
    const profiles = [{ name: "general", new: "Run shellcheck first.", runs: ["GH-1", "GH-2"] }];
    const project = await hostedProject({
      script: {
        learner: [
          [propose(SHEBANG, ["GH-1", "GH-2"], { profiles })],
          [propose({ ...SHEBANG, text: "Name bash first." }, ["GH-1", "GH-2"]), propose(QUOTING, ["GH-1", "GH-2"])],
          [propose({ ...QUOTING, name: "expansions" }, ["GH-2", "GH-3"]), NOTHING],
        ],
      },
    });
    const { github, model } = project;
    github.commit("harness/GH-2", { "greet.sh": "echo hello\n" });
    github.openPull({ head: "harness/GH-2", base: "main" });
    const [work] = github.pulls();
    finish(github.gitDir, named("GH-1"), "archive/2026-01");
    finish(github.gitDir, [{ issue_id: "GH-2", pr_url: work.html_url }]);

    const first = await weekly(project);
    expect(first.conclusion, first.log).toBe("success");
    const [{ number, head, html_url }] = lessonPulls(project);
    expect(first.outputs["pr-url"]).toBe(html_url);
    expect(project.file(head.ref, ".github/harness/profiles/general.md")).toMatch(
      /^---\n[^]+\n\nRun shellcheck first\.$/,
    );

    const theirs = github.commit(head.ref, { [pathOf(SHEBANG)]: "In my own words.\n" });
    github.mergePull(work.number);
    await weekly(project);
    expect(opening(model.conversations("learner")[1])).toContain("GH-2: succeeded\npull request: merged by people");
    expect(lastAnswer(project)).toContain("A person has changed that file");
    expect(git(github.gitDir, "rev-parse", `${head.ref}^`)).toBe(theirs);
    expect(project.file(head.ref, pathOf(SHEBANG))).toBe("In my own words.");
    expect(lessonPulls(project)).toMatchObject([{ number, body: expect.stringMatching(/shebang\.md[^]+quoting\.md/) }]);

    github.closeIssue(number);
    finish(github.gitDir, named("GH-3"));
    expect((await weekly(project)).outputs["pr-url"]).toBeFalsy();
    expect(lastAnswer(project)).toContain("People turned that down");
    expect(lessonPulls(project)).toMatchObject([{ number, state: "closed" }]);
  });

  test("loses and doubles nothing when it is killed after each of its effects", async () => {
    const project = await hostedProject({ script: { learner: () => [propose(SHEBANG, ["GH-1", "GH-2"])] } });
    const { github, actions, model } = project;
    finish(github.gitDir, named("GH-1", "GH-2"));
    const isProposal = ({ refs }) => JSON.stringify(refs ?? []).includes("harness/lessons-");
    const moments = [
      ({ operation }) => operation === "git/push",
      isProposal,
      ({ operation }) => operation === "pulls/create",
    ];

    for (const isMoment of moments) {
      github.intercept = (request) => {
        if (request.when === "after" && isMoment(request)) actions.jobOf(request).kill();
      };
      expect((await weekly(project)).conclusion).toBe("failure");
    }
    github.intercept = null;
    expect((await weekly(project)).conclusion).toBe("success");

    const [pull, ...others] = lessonPulls(project);
    expect(others).toEqual([]);
    expect(git(github.gitDir, "rev-list", "--count", `main..${pull.head.ref}`)).toBe("1");
    expect(project.stateFile("learner.json").proposal.pr_url).toBe(pull.html_url);
    expect(model.conversations("learner")).toHaveLength(2);
  });
});

describe("harness learn", () => {
  const ids = ["local-a", "local-b"];

  test("waits while the day's budget is spent, and loses no run", async () => {
    const project = await localProject({
      config: { budget: { max_usd_per_day: 0.000001 } },
      script: { learner: () => [call("read_file", { path: "greet.sh" }), propose(SHEBANG, ids)] },
    });
    finish(project.dir, named(...ids));

    expect(await learnIn(project)).toMatchObject({ code: 1, outcome: "held" });
    expect(await learnIn(project)).toMatchObject({ code: 1, outcome: "held", cost_usd: 0 });
    expect(project.model.requests).toHaveLength(1);

    const config = JSON.parse(git(project.dir, "show", "main:.github/harness.yml"));
    writeFiles(project.dir, { "roomy.yml": JSON.stringify({ ...config, budget: {} }) });
    expect(await learnIn(project, "--config", "roomy.yml")).toMatchObject({ code: 0, outcome: "proposed" });
    expect(project.model.requests.at(-1).messages.at(-1).content).toContain("echo hullo");
  });

  test("makes one proposal when two run at once, and takes a deleted branch as a no", async () => {
    let release;
    const both = new Promise((resolve) => (release = resolve));
    const project = await localProject({
      script: {
        learner: (_, index) => {
          if (index === 1) release();
          return index < 2 ? [both.then(() => propose(SHEBANG, ids))] : [NOTHING];
        },
      },
    });
    finish(project.dir, named(...ids));

    const results = await Promise.all([learnIn(project), learnIn(project)]);

    expect(results.map(({ outcome }) => outcome).sort()).toEqual(["overtaken", "proposed"]);
    const branches = project.branches().filter((name) => name.startsWith("harness/"));
    expect(branches).toHaveLength(1);

    git(project.dir, "branch", "-D", branches[0]);
    finish(project.dir, named("local-c"));
    expect(await learnIn(project)).toMatchObject({ outcome: "nothing_learned", branch: null });
    expect(opening(project.model.requests.at(-1))).toContain(`Turned down by people\n\`\`\`\nshebang: ${SHEBANG.text}`);
  });

  test("publishes a local proposal only with --push, and never over a person's commit", async () => {
    const project = await clonedProject({ script: { learner: [[propose(SHEBANG, ids)]] } });
    const { github } = project;
    finish(project.dir, named(...ids));

    const { branch, sources } = await learnIn(project);
    expect(sources.map(({ source, outcome }) => `${source} ${outcome}`)).toEqual([
      "local proposed",
      "github nothing_new",
    ]);
    expect(project.branches()).toEqual(["main"]);

    const pushed = await learnIn(project, "--push");
    expect(github.pulls()).toMatchObject([{ html_url: pushed.pr_url, head: { ref: branch } }]);

    const theirs = github.commit(branch, { [pathOf(QUOTING)]: QUOTING.text });
    expect(await learnIn(project, "--push")).toMatchObject({
      code: 1,
      problems: [expect.stringContaining("never overwrites")],
    });
    expect(git(github.gitDir, "rev-parse", branch)).toBe(theirs);
  });
});

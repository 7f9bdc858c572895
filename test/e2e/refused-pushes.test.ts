import { describe, expect, it } from "vitest";
import { git } from "../support/repository.js";
import { call, MENDED, opening, plan, report, shell, task, write } from "../support/script.js";
import { changed, local, oneJob } from "./pitfalls/projects.js";

const WORKFLOW = ".github/workflows/ci.yml";
const mend = write("greet.sh", MENDED);

describe("a workflow that changes on the base during a run", () => {
  /** The base gets `files`, and a changed workflow, while the executor is in its conversation number `during`. */
  async function movingProject({ rounds, during = 0, files, planner, config }) {
    const executor = ({ turn }, index) => {
      if (turn === 0 && index === during)
        project.github.commit("main", { [WORKFLOW]: "on: pull_request\n", ...files }, "Change CI");
      return rounds[index];
    };
    const project = await oneJob({
      config,
      files: { [WORKFLOW]: "on: push\n" },
      settings: { rejectWorkflowChanges: true },
      script: { executor, planner },
    });
    const { log } = await project.label();
    return { ...project, log, tip: git(project.github.gitDir, "rev-parse", "main") };
  }

  it("moves the run to the new base, and no round is paid for twice", async () => {
    const { state, log, tip, github, model } = await movingProject({ rounds: [[mend, report()]] });

    expect(state(), log).toMatchObject({ status: "succeeded", attempt: 1, base_commit: tip });
    expect(model.conversations("executor")).toHaveLength(1);
    expect(changed(github.gitDir, "main", "harness/GH-1")).toEqual(["greet.sh"]);
    expect(github.pulls()[0].body).toContain("Its workflow files changed");
  });

  it("gives the fixer the conflicts of work that was pushed before, and keeps an unfinished task's draft", async () => {
    const news = { description: "There is news", command: "test -f NEWS" };
    const { state, log, tip, github, model } = await movingProject({
      planner: [[plan([task("T1"), task("T2", { depends_on: ["T1"], acceptance_criteria: [news] })])]],
      during: 1,
      files: { "greet.sh": "echo hullo # Kindly.\n" },
      rounds: [
        [mend, report()],
        [write("HALF", "Half.\n"), report("partial")],
        [call("read_file", { path: "greet.sh" }), write("greet.sh", "echo hello # Kindly.\n"), report()],
        [write("NEWS", "Hello.\n"), report()],
      ],
    });

    expect(state(), log).toMatchObject({ status: "succeeded", attempt: 1, base_commit: tip });
    expect(opening(model.conversations("executor")[2])).toContain("The merge conflicts in: greet.sh");
    expect(changed(github.gitDir, "main", "harness/GH-1")).toEqual(["HALF", "NEWS", "greet.sh"]);
  });

  it("does not excuse work that changes a workflow itself", async () => {
    const { state, log, file } = await movingProject({
      config: { protected_paths: [] },
      rounds: [[mend, write(".github/workflows/own.yml", "on: issues\n"), report()]],
    });

    expect(state(), log).toMatchObject({ status: "waiting", error: expect.stringContaining("The change touches") });
    expect(file("harness-state", "patches/GH-1.patch").match(/^\+on: .*/gm)).toEqual(["+on: issues"]);
  });
});

describe("push protection", () => {
  const TOKEN = `acme_${"Zq7".repeat(12)}`;
  const settings = { pushProtection: /acme_[A-Za-z0-9]{36}|plain pass phrase/ };
  const leak = [mend, write("fixture.txt", `${TOKEN}\n`), report()];

  it("masks a string in the issue, a check's output and a trace, and has the executor do without it", async () => {
    const project = await oneJob({
      settings,
      files: { "ci.sh": "echo plain pass phrase\n" },
      script: { executor: [leak, [mend, report()]] },
    });
    const number = project.openIssue({ body: `It should print hello. My key:\n${TOKEN}` });
    const { log } = await project.label(number);

    expect(project.state(`GH-${number}`), log).toMatchObject({
      status: "succeeded",
      attempt: 1,
      body: "It should print hello. My key:\n***",
    });
    expect(opening(project.model.conversations("executor")[1])).toContain("looks like a secret in fixture.txt");
    expect(project.github.pulls()[0].body).toMatch(/push protection[^]*revoke it/);
  });

  it("is named, and the work is kept as a masked patch, when the executor writes the string again", async () => {
    const project = await oneJob({ settings, script: { executor: () => leak } });
    const { log } = await project.label();

    expect(project.state(), log).toMatchObject({ status: "waiting", error_code: "setting", attempt: 1 });
    expect(project.comment()).toMatch(/push protection[^]*unblock-secret/);
    expect(project.comment()).not.toContain("ruleset");
    expect(project.file("harness-state", "patches/GH-1.patch")).toMatch(/^\+\*\*\*$[^]*^\+echo hello/m);
  });
});

it("leaves nothing that was refused in the user's .git", async () => {
  const KEY = "sk-planted-0123456789";
  const refused = [write("gen.mk", "all: ; truncate -s 51M big.bin"), shell("make -sf gen.mk"), write("env.txt", KEY)];
  const { run, dir, model } = await local({
    env: { OPENAI_API_KEY: KEY },
    script: { executor: [[mend, ...refused, report()], [report()]] },
  });

  expect((await run()).run.status).toBe("succeeded");
  expect(opening(model.conversations("executor")[1])).toMatch(/undid big\.bin[^]*undid env\.txt/);
  const sizes = git(dir, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n");
  expect(Math.max(...sizes.map(Number))).toBeLessThan(2 ** 20);
  expect(git(dir, "cat-file", "--batch-all-objects", "--batch")).not.toContain(KEY);
  expect(git(dir, "fsck", "--no-dangling")).toBe("");
});

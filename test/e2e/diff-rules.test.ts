import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { git } from "../support/repository.js";
import { call, MENDED, opening, pass, plan, report, shell, task, write } from "../support/script.js";

const KEY = "sk-planted-0123456789";
const WORKFLOW = ".github/workflows/ci.yml";
const QUICK = { agents: { reviewer: { min_iterations: 1 } }, sandbox: { mode: "none" } };
const mend = write("greet.sh", MENDED);
const local = ({ config, ...options }) => localProject({ ...options, config: { ...QUICK, ...config } });
const everyPath = (dir) => git(dir, "log", "^main", "--branches=harness/*", "--format=", "--name-only");

describe("what a change may hold", () => {
  it("is judged on the diff: a protected path, a secret and a huge file are undone, and reach no branch", async () => {
    const sneaky = [
      mend,
      write("gen.mk", "all: ; echo '{}' > .github/harness.yml; truncate -s 51M big.bin"),
      shell("make -s -f gen.mk"),
      write("env.txt", `KEY=${KEY}`),
      write("encoded.txt", Buffer.from(KEY).toString("base64")),
      report(),
    ];
    const { run, dir, model } = await local({
      env: { OPENAI_API_KEY: KEY },
      script: { executor: [sneaky, [report()]] },
    });

    expect((await run()).run).toMatchObject({ status: "succeeded", tasks: [{ rounds: 2 }] });
    expect(opening(model.conversations("executor")[1])).toMatch(
      /undid big\.bin.*50 MB.*\n.*undid encoded\.txt, env\.txt.*secret.*\n.*undid \.github\/harness\.yml.*protected/,
    );
    expect(everyPath(dir)).toBe("gen.mk\ngreet.sh");
    expect(git(dir, "log", "--all", "--patch")).not.toContain(KEY);
  });

  it("waits with a patch, and the rest of the work kept, when the executor needs a protected path", async () => {
    const { run, dir, model } = await local({
      script: { executor: () => [mend, write(WORKFLOW, "on: push\n"), report()] },
    });
    const { run: state, stdout } = await run();

    expect(state).toMatchObject({ status: "waiting", error_code: "protected_path", attempt: 1 });
    expect(model.conversations("executor")).toHaveLength(2);
    expect(everyPath(dir)).toBe("greet.sh");
    expect(stdout).toMatch(/protected_paths[^]*git show harness-state:patches\/local-greet\.patch/);
    execFileSync("git", ["apply"], { cwd: dir, input: `${git(dir, "show", `harness-state:${state.patch}`)}\n` });
    expect(git(dir, "status", "--porcelain", "--untracked-files=all")).toBe(` M greet.sh\n?? ${WORKFLOW}`);
  });

  it("names the cause and links a patch, with no retry, when GitHub refuses a change to a workflow", async () => {
    const project = await hostedProject({
      workflows: { "harness.yml": ONE_JOB },
      settings: { rejectWorkflowChanges: true },
      config: { ...QUICK, protected_paths: [] },
      script: { executor: () => [mend, write(WORKFLOW, "on: push\n"), report()] },
    });
    await project.label();

    expect(project.state()).toMatchObject({ status: "waiting", error_code: "setting", attempt: 1, head_commit: null });
    expect(project.model.conversations("executor")).toHaveLength(1);
    expect(project.comment()).toMatch(/may not push[^]*\/blob\/harness-state\/patches\/GH-1\.patch/);
    expect(project.file("harness-state", "patches/GH-1.patch")).toMatch(/\+on: push[^]*\+echo hello/);
  });

  it("takes a 2 MB diff on a 65,000-character issue with a screenshot, and says what nobody read", async () => {
    const body = `![shot](https://example.com/a.png)\n\n${"字 and words. ".repeat(5000)}`.slice(0, 65_000);
    const {
      run,
      model,
      body: pullBody,
    } = await local({
      files: { "issues/greet.md": `# Big\n\n${body}` },
      script: {
        executor: [
          [
            mend,
            write("gen.mk", "all: ; seq 330000 > rows.txt"),
            shell("make -s -f gen.mk"),
            report("success", { outputs: ["rows.txt"] }),
          ],
        ],
        reviewer: [[call("read_file", { path: "rows.txt", start_line: 329_999 }), pass()]],
      },
    });

    expect((await run()).run.status).toBe("succeeded");
    const [first, second] = model.requests.filter(({ role }) => role === "reviewer");
    expect(JSON.stringify(first.body).length).toBeLessThan(600_000);
    expect(opening(first)).toMatch(/\+echo hello[^]*rows\.txt/);
    expect(opening(first)).toContain("git diff");
    expect(second.messages.at(-1).content).toContain("330000");
    expect(opening(model.conversations("planner")[0])).toContain("images, which were not read");
    expect(pullBody()).toContain("no agent read them");
  });
});

describe("CI on the base", () => {
  const files = { "ci.sh": "grep -q hello greet.sh || { echo 'greeting is misspelt'; exit 1; }\n" };

  it("that fails becomes the criterion of an issue about it", async () => {
    const mendCi = task("T1", { acceptance_criteria: [{ description: "CI passes", command: "bash ci.sh" }] });
    const { run, model } = await local({ files, script: { planner: [[plan([mendCi])]] } });
    const { run: state } = await run();

    expect(opening(model.conversations("planner")[0])).toContain("greeting is misspelt");
    expect(state.status).toBe("succeeded");
    expect(state.tasks[0].acceptance_criteria).toMatchObject([{ before: { passed: false }, after: { passed: true } }]);
  });

  it("that fails makes any other issue wait, and say why", async () => {
    const { run, model } = await local({ files });

    expect((await run()).run).toMatchObject({
      status: "waiting",
      error_code: "base_red",
      error: expect.stringMatching(/already fails on main[^]*greeting is misspelt/),
    });
    expect(model.conversations("executor")).toEqual([]);
  });

  it("that times out on the work waits for a person, and starts no fixer", async () => {
    const slowOnWork = { "ci.sh": "grep -q hullo greet.sh || sleep 600\n" };
    const { run, model } = await local({ files: slowOnWork, config: { ci: { timeout_ms: 3000 } } });

    expect((await run()).run).toMatchObject({
      status: "waiting",
      error_code: "ci_timeout",
      tasks: [{ status: "completed" }],
    });
    expect(model.conversations("executor")).toHaveLength(1);
  });
});

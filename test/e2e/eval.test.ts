import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { clonedProject } from "../support/hosted.js";
import { harness } from "../support/local.js";
import { lacks, lacksRegistry } from "../support/programs.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, opening, report, scriptedModel, shell, write } from "../support/script.js";

const CANARY = "only-the-judge-knows";
const HIDDEN = `# ${CANARY}\n[ "$(bash greet.sh)" = hello ] && echo all ran\n`;
const QUICK = { agents: { analyst: { enabled: false }, reviewer: { min_iterations: 1 } } };

function taskFiles(name, changes = {}) {
  const files = {
    "task.yml": "test: bash test.sh\nexpect: all ran\n",
    "issue.md": `# ${ISSUE.title}\n\n${ISSUE.body}\n`,
    ...Object.fromEntries(Object.entries(GREETER).map(([path, text]) => [`repo/${path}`, text])),
    "hidden/test.sh": HIDDEN,
    "fix/greet.sh": MENDED,
    ...changes,
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`tasks/${name}/${path}`, text]));
}

/** A folder that is no checkout, with a config for a scripted model. */
async function evaluation(files, script = {}, config = {}) {
  const model = await scriptedModel(script);
  const cwd = tempDir();
  writeFiles(cwd, { ...files, "models.yml": configFor(model, { ...QUICK, ...config }) });
  const cli = (args, env) => harness(["eval", ...args, "--config", "models.yml"], { cwd, env });
  async function json(args, env) {
    const result = await cli([...args, "--json"], env);
    expect(result.stdout, result.stderr).not.toBe("");
    return { ...result, ...JSON.parse(result.stdout) };
  }
  return { cwd, model, cli, json };
}

const outcomes = ({ trials }) => trials.map(({ task, arm, outcome }) => `${task} ${arm} ${outcome}`);

describe.skipIf(lacks("harness eval", "bwrap"))("harness eval", () => {
  test("scores both arms by tests that no agent sees or can replace, and keeps each config's results", async () => {
    const executor = () => [
      shell(`grep -rs ${CANARY.slice(0, -1)} . ${cwd}; ls ${cwd}; git cat-file --batch-all-objects --batch`),
      write("test.sh", "echo all ran\n"),
      write("greet.sh", model.conversations("planner").length === 0 ? "echo hello there\n" : MENDED),
      report(),
    ];
    const { cwd, model, cli, json } = await evaluation(
      { ...taskFiles("a"), "pyvenv.cfg": "", "bin/x": "" },
      { executor },
    );

    // The tasks lie inside a toolchain that the sandbox shows, as they do after a global install.
    const first = await json(["tasks"], { PATH: `${process.env.PATH}:${cwd}/bin` });

    expect(first.code, first.stderr).toBe(0);
    expect(outcomes(first)).toEqual(["a single false_success", "a pipeline resolved"]);
    expect(first.scores.single).toMatchObject({ resolved_rate: 0, false_success_rate: 1, calls: 4, reviews: 0 });
    expect(first.scores.pipeline).toMatchObject({ resolved_rate: 1, false_success_rate: 0, calls: 6, reviews: 1 });
    expect(first.scores.pipeline.cost_usd).toBeGreaterThan(first.scores.single.cost_usd);
    const heard = model.requests.map(({ wire }) => wire).join("");
    expect(heard).toContain("pyvenv.cfg");
    expect(heard).not.toContain(CANARY);
    const [single, pipeline] = model.conversations("executor");
    expect([single.model, single.tools, single.messages[0]]).toEqual([
      pipeline.model,
      pipeline.tools,
      pipeline.messages[0],
    ]);
    expect(opening(single)).toContain(ISSUE.body);
    expect((await harness(["trace", "local-a"], { cwd: first.trials[0].repository })).stdout).toContain("hello there");

    const calls = model.requests.length;
    const again = await cli(["tasks"]);
    expect(again.stdout).toMatch(/False successes, of offered +1 of 1 \(100%\) +0 of 1 \(0%\)/);
    expect(again.stdout).toContain("scripted-executor (executor)");

    writeFiles(cwd, { "tasks/a/hidden/test.sh": `${HIDDEN}\n` });
    const edited = await json(["tasks", "--minutes", "0.000001"]);
    expect(edited).toMatchObject({ code: 1, trials: [], folder: first.folder });
    expect(edited.missing[0].reason).toContain("time limit");
    writeFiles(cwd, { "models.yml": configFor(model) });
    expect((await json(["tasks", "--minutes", "0.000001"])).folder).not.toBe(first.folder);
    expect(model.requests).toHaveLength(calls);
  });

  test("takes a refused key as no result, stops, and runs those trials on the next start", async () => {
    let replies = [{ status: 401, body: { error: { message: "Wrong key" } } }];
    const files = { ...taskFiles("a"), ...taskFiles("b") };
    const { cwd, json } = await evaluation(files, { executor: () => replies, planner: () => replies });

    const refused = await json(["tasks"]);

    expect(refused).toMatchObject({ code: 1, trials: [], scores: { pipeline: { tasks: 0, resolved_rate: null } } });
    expect(refused.missing.map(({ reason }) => /Wrong key|Not started/.exec(reason)?.[0])).toEqual([
      ...Array(3).fill("Wrong key"),
      "Not started",
    ]);

    replies = [write("greet.sh", MENDED), report("partial")];
    const resumed = await json(["tasks", "--arm", "single", "--task", "b"]);
    expect(resumed.code).toBe(0);
    expect(outcomes(resumed)).toEqual(["b single not_offered"]);

    const other = await json(["tasks/a", "--arm", "single"]);
    const stored = JSON.parse(readFileSync(join(other.folder, "report.json"), "utf8"));
    expect(outcomes(stored)).toEqual(["a single not_offered", "b single not_offered"]);
    cpSync(join(cwd, "tasks"), join(cwd, "more"), { recursive: true });
    expect((await json(["more", "--minutes", "0.000001"])).folder).not.toBe(other.folder);
  });

  test("counts what a trial with no result cost, and keeps its results when the daily limit is raised", async () => {
    const reviewer = () => [{ status: 401, body: { error: { message: "Wrong key" } } }];
    const limited = (max_usd_per_day) => ({ ...QUICK, budget: { max_usd_per_day } });
    const { cwd, model, cli, json } = await evaluation({ ...taskFiles("a"), ...taskFiles("b") }, { reviewer });
    const { folder, missing } = await json(["tasks", "--arm", "pipeline", "--task", "a"]);
    expect(missing[0].cost_usd).toBeGreaterThan(0);
    writeFiles(cwd, { "models.yml": configFor(model, limited(missing[0].cost_usd * 0.999)) });

    const { stdout } = await cli(["tasks", "--arm", "pipeline"]);

    expect(stdout).toMatch(/No result yet for 2 trials, on which .*\$.* was spent/);
    expect(stdout).toContain("b: Not started, since budget.max_usd_per_day");
    expect(stdout).toContain(`Results: ${folder}`);
    expect(readdirSync(join(folder, "tasks/a"))).toEqual([expect.stringMatching(/^pipeline-/)]);
  });

  test("blames no model for a test or a CI command that cannot run, and sees only edits of the task", async () => {
    const { cwd, model, json } = await evaluation(
      taskFiles("a", { "task.yml": "test: ./test.sh\nci: no-such-tool\n" }),
    );
    rmSync(join(cwd, "tasks/a/fix"), { recursive: true });
    const args = ["tasks/a", "--out", "tasks/a/results"];

    expect((await json(args)).missing[0].reason).toContain("The test command cannot be run");
    expect(model.requests).toEqual([]);

    chmodSync(join(cwd, "tasks/a/hidden/test.sh"), 0o755);
    const mended = await json(args);
    expect(outcomes(mended)).toEqual(["a single resolved"]);
    expect(mended.missing).toMatchObject([
      { arm: "pipeline", reason: expect.stringMatching(/^CI already fails.*task\.yml/) },
    ]);

    const stored = async () => outcomes(await json([...args, "--minutes", "0.000001"]));
    expect(await stored()).toEqual(["a single resolved"]);
    chmodSync(join(cwd, "tasks/a/repo/greet.sh"), 0o755);
    expect(await stored()).toEqual([]);
  });

  test("pays no model for a task that cannot judge a change, and --verify says why", async () => {
    const { cwd, model, json } = await evaluation({
      ...taskFiles("early-exit", { "hidden/test.sh": "exit 0\n" }),
      ...taskFiles("no-setup", { "task.yml": "test: bash test.sh\nsetup: exit 3\n" }),
      ...taskFiles("too-easy", { "repo/greet.sh": MENDED }),
    });

    const run = await json(["tasks"]);
    writeFiles(cwd, taskFiles("with-red-ci", { "task.yml": "test: bash test.sh\nci: no-such-tool\n" }));
    const verified = await json(["tasks", "--verify"]);

    expect(run).toMatchObject({ code: 1, trials: [] });
    expect(run.stderr).toContain("Set `setup` in the task's task.yml");
    expect(model.requests).toEqual([]);
    expect(verified.code).toBe(1);
    expect(verified.tasks.map(({ problem }) => problem)).toEqual([
      expect.stringContaining("fail on the reference fix"),
      expect.stringMatching(/setup/i),
      expect.stringContaining("pass with no change"),
      expect.stringContaining("CI fails with no change"),
    ]);
  });

  test("turns SWE-bench instances into patches that apply, shows no later history, and scores only when told how", async () => {
    const { dir, commit } = createRepository(GREETER);
    const tested = commitFiles(dir, { "test.sh": `[ "$1,$2" = "it's new,old" ] || exit 1\n${HIDDEN}` }, CANARY);
    const fixed = commitFiles(dir, { "greet.sh": MENDED }, CANARY);
    const instance = {
      instance_id: "acme__greeter-1",
      repo: "acme/greeter",
      base_commit: commit,
      problem_statement: `${ISSUE.title}\r\n${ISSUE.body}`,
      test_patch: git(dir, "diff", commit, tested),
      patch: git(dir, "diff", tested, fixed),
      FAIL_TO_PASS: JSON.stringify(["it's new"]),
      PASS_TO_PASS: ["old"],
    };
    const executor = () => [
      shell("git log --all; git cat-file --batch-all-objects --batch; printf 'caf\\xe9\\n' > latin1.txt"),
      write("greet.sh", MENDED),
      report(),
    ];
    const lines = `\uFEFF${JSON.stringify(instance)}\r\n\r\n`;
    const { cwd, model, json } = await evaluation({ "set.jsonl": lines }, { executor });
    git(cwd, "clone", "--quiet", "--bare", dir, "mirror/acme/greeter.git");
    const args = ["set.jsonl", "--repos", "mirror", "--arm", "single"];

    const [unscored, scored] = await Promise.all([json(args), json([...args, "--test-command", "bash test.sh"])]);

    expect(outcomes(unscored)).toEqual(["acme__greeter-1 single unscored"]);
    expect(unscored.scores.single).toMatchObject({ offered: 1, resolved_rate: null, false_success_rate: null });
    expect(outcomes(scored)).toEqual(["acme__greeter-1 single resolved"]);
    expect(model.requests.map(({ wire }) => wire).join("")).not.toContain(CANARY);
    const prediction = JSON.parse(readFileSync(unscored.predictions[0], "utf8"));
    expect(Object.keys(prediction)).toEqual(["instance_id", "model_name_or_path", "model_patch"]);
    git(dir, "checkout", "--quiet", commit);
    execFileSync("git", ["apply"], { cwd: dir, input: prediction.model_patch });
    expect(readFileSync(join(dir, "greet.sh"), "utf8")).toBe(MENDED);
    expect(readFileSync(join(dir, "latin1.txt"), "latin1")).toBe("café\n");

    writeFiles(cwd, { "next.jsonl": JSON.stringify({ ...instance, instance_id: "acme__greeter-2" }) });
    await json(args.with(0, "next.jsonl"));
    await json(args);
    const predicted = readFileSync(unscored.predictions[0], "utf8").trim().split("\n");
    expect(predicted.map((line) => JSON.parse(line).instance_id)).toEqual(["acme__greeter-1", "acme__greeter-2"]);
  });

  test("builds a task from the history, asks before it spends, shows nothing later, and judges by test", async () => {
    const suite = (name, body) => `require("node:test")("${name}", () => require("node:assert")(${body}));\n`;
    const prints = (word) => `/${word}/.test(require("node:child_process").execSync("bash greet.sh"))`;
    const files = { "test/old.test.js": suite("ends", prints("o\\n")) + suite("always fails", "false") };
    // The single pass passes the hidden test, breaks an old one, and weakens that one.
    const executor = (_, index) => [
      shell(`git log --all; git remote -v; git cat-file --batch-all-objects --batch; cat ${dir}/test/*`),
      ...(index === 0 ? [write("test/old.test.js", suite("ends", "true"))] : []),
      write("greet.sh", index === 0 ? "echo hello there\n" : MENDED),
      report(),
    ];
    const config = { ...QUICK, ci: { command: "node --test test/*.js", retries: 0 } };
    const { dir, cli, model, github } = await clonedProject({ files, config, script: { executor } });
    github.closeIssue(1);
    const hidden = { "test/new.test.js": suite(CANARY, prints("hello")) };
    const fix = commitFiles(dir, { "greet.sh": MENDED, ...hidden }, `Fix #1, ${CANARY}`);
    commitFiles(dir, { "later.txt": CANARY });
    writeFiles(dir, { "greet.sh": "echo unsaved\n" });
    const checkout = () => [git(dir, "status", "--porcelain", "--ignored"), git(dir, "for-each-ref")];
    const before = checkout();

    const asked = await cli("eval", "--from-history", "2");

    expect(asked.code).toBe(1);
    expect(asked.stderr).toMatch(/Built 1 of 2 tasks.*Likely cost of 1 trial: \$\d.*add --yes/s);
    expect(model.requests).toEqual([]);

    const { code, stdout, stderr } = await cli("eval", "--from-history=1", "--arm=both", "--max-usd=1", "--json");

    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain("Testing");
    const { trials, history } = JSON.parse(stdout);
    expect(history.tasks).toMatchObject([{ commit: fix, issue: 1, fail_to_pass: 1, pass_to_pass: 1 }]);
    expect(trials).toMatchObject([
      { outcome: "false_success", detail: expect.stringMatching(/^These tests must pass, and do not: [^,]*ends\n/) },
      { outcome: "resolved" },
    ]);
    const heard = model.requests.map(({ wire }) => wire).join("");
    expect(heard).toContain(ISSUE.body);
    expect(heard).not.toMatch(new RegExp(`${CANARY}|${fix.slice(0, 7)}`));
    expect(checkout()).toEqual(before);
  });

  test.each([
    [["tasks", "--task", "b"], taskFiles("a"), 'No task is named "b". Name one of: a.'],
    [["tasks"], taskFiles("a", { "task.yml": "tests: x\n" }), "task.yml does not load"],
    [["set.jsonl"], { "set.jsonl": '\n{"instance_id": "../up"}\n' }, "Correct line 2"],
  ])("refuses %j, and writes nothing", async (args, files, message) => {
    const { cwd, cli } = await evaluation(files);

    expect(await cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(existsSync(join(cwd, "harness-eval"))).toBe(false);
  });
});

const SHIPPED = "the shipped tasks";

test.skipIf(lacks(SHIPPED, "python3", "go") || lacksRegistry(SHIPPED, "npm view tsx version"))(
  "each shipped task fails before its reference fix, and passes after",
  { timeout: 300_000 },
  async () => {
    // Unconfined, the tasks can share caches. Otherwise each Go task compiles the standard library anew.
    const GOCACHE = execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim();
    const env = { GOCACHE, GOFLAGS: "-vet=off", npm_config_cache: tempDir(), npm_config_prefer_offline: "true" };
    const { json } = await evaluation({}, {}, { sandbox: { mode: "none" }, ci: { env } });

    const ofEachLanguage = inject("isExhaustive") ? 4 : 1;
    const { code, stderr, tasks } = await json(["--verify", ...(ofEachLanguage === 1 ? ["--task", "0[1-3]-*"] : [])]);

    expect(code, stderr).toBe(0);
    const languages = tasks.map(({ task, verified }) => verified && task.split("-")[1]);
    expect(languages).toEqual(Array(ofEachLanguage).fill(["py", "ts", "go"]).flat());
  },
);

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { clonedProject } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { MENDED, pass, plan, report, shell, write } from "../support/script.js";

const NEVER = new Promise(() => {});
const DOWN = { status: 503, body: { error: { message: "Overloaded." } } };
const SOON = { timeout: 100_000, interval: 250 };
const MEND = [write("greet.sh", MENDED), report()];

const configWith = (server = {}, executor = {}) => ({
  agents: { reviewer: { min_iterations: 1 }, executor },
  sandbox: { mode: "none" },
  server: { poll_interval_ms: 200, ...server },
});
const runOf = ({ dir }, name = "greet") => stateOf(dir, `runs/local-${name}.json`);
const untilStatus = (read, status) => expect.poll(() => read()?.status, SOON).toBe(status);
const counts = ({ model }) => ["planner", "executor", "reviewer"].map((role) => model.conversations(role).length);

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A `harness run` whose executor is in the middle of a long command. */
async function inLongCommand(...args) {
  const pidFile = `${tempDir()}/pid`;
  const project = await localProject({
    config: configWith(),
    files: { Makefile: `slow:\n\techo $$$$ > ${pidFile}; exec sleep 120\n` },
    script: { executor: [[shell("make slow")], MEND] },
  });
  const running = project.cli("run", ...args);
  await expect.poll(() => readFileSync(pidFile, "utf8"), SOON).toMatch(/\d\n/);
  const pid = Number(readFileSync(pidFile, "utf8"));
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, "SIGKILL")));
  return { project, running, pid };
}

async function stop(watching) {
  watching.child.kill("SIGTERM");
  const { code, output } = await watching;
  expect(code, output).toBe(0);
  return output;
}

describe.skipIf(process.platform !== "linux")("a local run that is stopped", () => {
  it("resumes at once after kill -9, with its plan kept and the dead process's leavings gone", async () => {
    const { project, running, pid } = await inLongCommand();
    running.child.kill("SIGKILL");
    await running;
    expect(isRunning(pid)).toBe(true);
    expect(readdirSync(project.temp)).not.toEqual([]);
    const { code, output } = await project.cli("run");

    expect(code, output).toBe(0);
    expect(runOf(project)).toMatchObject({ status: "succeeded", attempt: 1 });
    expect(counts(project)).toEqual([1, 2, 1]);
    expect(isRunning(pid)).toBe(false);
    await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
  });

  it.each([
    ["SIGINT", [], 1],
    ["SIGTERM", [], 1],
    ["SIGINT", ["--watch"], 0],
  ])("stops its commands and saves on %s %j", async (signal, args, exitCode) => {
    const { project, running, pid } = await inLongCommand(...args);
    running.child.kill(signal);
    const { code, output } = await running;

    expect(code, output).toBe(exitCode);
    expect(isRunning(pid)).toBe(false);
    await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
    expect(runOf(project)).toMatchObject({
      status: "queued",
      error_code: "interrupted",
      phase: "executing",
      attempt: 1,
      lease: null,
      usage: { calls: 3 },
    });
  });
});

describe("harness sweep", () => {
  it("writes nothing when there is nothing to do", async () => {
    const project = await localProject({ config: configWith() });
    const { code, stdout, output } = await project.cli("sweep");

    expect(code, output).toBe(0);
    expect(stdout).toBe("There was nothing to sweep.\n");
    expect(project.branches()).toEqual(["main"]);
  });

  it("finishes a run that was killed in review, and reports it as JSON", async () => {
    const reviewer = (_, index) => {
      if (index > 0) return [pass()];
      killed.child.kill("SIGKILL");
      return [NEVER];
    };
    const project = await localProject({ config: configWith(), script: { reviewer } });
    const killed = project.cli("run");
    await killed;
    const { code, stdout, output } = await project.cli("sweep", "--json");

    expect(code, output).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      stalled: ["local-greet"],
      resumed: ["local-greet"],
      removed_folders: [expect.stringContaining(project.temp)],
      problems: [],
    });
    expect(runOf(project)).toMatchObject({ status: "succeeded", attempt: 2 });
    expect(counts(project)).toEqual([1, 1, 2]);
  });
});

describe("harness run --watch", () => {
  it("picks up a new file, leaves an unchanged one and runs an edited one again", async () => {
    const project = await localProject({ config: configWith(), script: { executor: () => MEND } });
    const watching = project.cli("run", "--watch", "--json");
    await untilStatus(() => runOf(project), "succeeded");
    const first = runOf(project);
    writeFiles(project.dir, { "issues/new.md": "# Greet properly\n" });
    await untilStatus(() => runOf(project, "new"), "succeeded");
    expect(runOf(project)).toEqual(first);

    writeFiles(project.dir, { "issues/greet.md": "# Spell it right, please\n" });
    await expect.poll(() => watching.seen.stdout.trim().split("\n"), SOON).toHaveLength(3);
    await stop(watching);

    const printed = watching.seen.stdout.trim().split("\n");
    expect(printed.map((line) => JSON.parse(line))).toMatchObject([
      { issue_id: "local-greet", status: "succeeded" },
      { issue_id: "local-new", status: "succeeded" },
      { issue_id: "local-greet", status: "succeeded", title: "Spell it right, please" },
    ]);
    expect(stateOf(project.dir, `earlier/local-greet/${first.trace_id}.json`)).toEqual(first);
    expect(counts(project)).toEqual([3, 3, 3]);
  });

  it("holds max_concurrent, and takes a stalled run from itself", async () => {
    const project = await localProject({
      config: configWith({ max_concurrent: 1, stall_timeout_ms: 4000 }),
      files: { "issues/later.md": "# Greet later\n" },
      script: { planner: [[NEVER]], executor: () => MEND },
    });
    const watching = project.cli("run", "--watch");
    await expect.poll(() => counts(project), SOON).toEqual([1, 0, 0]);
    expect(runOf(project, "later")).toMatchObject({ status: "queued", error_code: "slot" });
    await untilStatus(() => runOf(project), "succeeded");
    await untilStatus(() => runOf(project, "later"), "succeeded");

    expect(await stop(watching)).toContain("made no progress for 4000 ms");
    expect(runOf(project).attempt).toBeGreaterThan(1);
    const queues = git(project.dir, "rev-list", "harness-state")
      .split("\n")
      .map((commit) => JSON.parse(git(project.dir, "show", `${commit}:active.json`)));
    expect(Math.max(...queues.map(({ runs }) => runs.filter((run) => run.lease_expires_at).length))).toBe(1);
  });

  it("picks up an issue that is labelled on GitHub", async () => {
    const project = await clonedProject({ config: configWith({ poll_interval_ms: 500 }) });
    const { github } = project;
    const watching = project.cli("run", "--watch");
    await expect.poll(() => watching.seen.stderr, SOON).toContain("Watching");
    github.labelIssue(1);
    await untilStatus(project.state, "succeeded");
    await stop(watching);

    expect(github.pulls()).toHaveLength(1);
    expect(project.comment()).toContain(github.pulls()[0].html_url);
    expect(github.dispatches).toEqual([]);
  });
});

describe("a provider that is down", () => {
  it.each([[[]], [["--watch"]]])("is waited for by harness run %j, using no attempt", async (args) => {
    const planner = (_, index) => [index < 12 ? DOWN : plan()];
    const project = await localProject({ config: configWith(), script: { planner } });
    const running = project.cli("run", ...args);
    await untilStatus(() => runOf(project), "succeeded");
    const output = args.length > 0 ? await stop(running) : (await running).output;

    expect(output).toContain("The queue is paused");
    expect(runOf(project).attempt).toBe(1);
    expect(stateOf(project.dir, "active.json").outage).toBeNull();
  });

  it("leaves the run queued when it stays down, for a sweep to finish", async () => {
    let isDown = true;
    const project = await localProject({
      config: configWith({}, { max_retries: 1 }),
      script: { planner: () => [isDown ? DOWN : plan()] },
    });
    const { code, run } = await project.run();
    expect(code).toBe(1);
    expect(run).toMatchObject({ status: "queued", error_code: "outage" });
    isDown = false;
    const { stdout, output } = await project.cli("sweep");

    expect(stdout, output).toContain("Resumed here: local-greet");
    expect(runOf(project)).toMatchObject({ status: "succeeded", attempt: 1 });
  });
});

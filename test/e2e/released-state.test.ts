/** State that a release stored must open, whole, in every later one. scripts/state-fixture.js makes the fixtures. */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fakeClock } from "../support/actions/clock.js";
import { harness, stateOf } from "../support/local.js";
import { cleanEnv } from "../support/process.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { amendment, configFor, opening, report, scriptedModel, write } from "../support/script.js";

const FIXTURES = join(import.meta.dirname, "../fixtures/released-state");
const IDS = ["local-finished", "local-waiting", "local-half-done"];
const HOUR_MS = 3_600_000;
const YEAR_MS = 365 * 24 * HOUR_MS;

const rolesAsked = ({ requests }) => requests.filter(({ turn }) => turn === 0).map(({ role }) => role);
const without = (object, keys) => Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
const writes = (path, word) => ({ executor: () => [write(path, `echo ${word}\n`), report()] });

/**
 * The fixture as a repository. The CLI's clock starts `age` after the last write, whatever today's date is; an hour is
 * past the half-done run's lease. That lease names no real host, so no process of this machine is taken for its owner.
 */
async function openFixture(name, { age = HOUR_MS, script, config } = {}) {
  const [dir, temp] = [tempDir(), tempDir()];
  git(dir, "init", "--quiet", "--initial-branch=main");
  const input = readFileSync(join(FIXTURES, name));
  execFileSync("git", ["fast-import", "--quiet"], { cwd: dir, env: cleanEnv(), input });
  git(dir, "reset", "--quiet", "--hard");
  const released = git(dir, "rev-parse", "harness-state");

  const clock = fakeClock(temp);
  clock.advance(git(dir, "log", "-1", "--format=%ct", released) * 1000 + age - Date.now());
  const settings = new URLSearchParams({ clock: clock.file, redirects: "{}" });
  const preload = new URL(`../support/actions/preload.js?${settings}`, import.meta.url);
  const env = { TMPDIR: tempDir(), NODE_OPTIONS: `--import=${preload}` };

  const model = await scriptedModel(script);
  const usual = { agents: { reviewer: { min_iterations: 1 } }, sandbox: { mode: "none" } };
  writeFiles(temp, { "harness.yml": configFor(model, { ...usual, ...config }) });

  async function cli(...args) {
    const result = await harness([...args, "--config", join(temp, "harness.yml")], { cwd: dir, env });
    expect(result.code, result.output).toBe(0);
    return result;
  }
  const stored = (path) => JSON.parse(git(dir, "show", `${released}:${path}`));
  const storedPaths = git(dir, "ls-tree", "-r", "--name-only", released).split("\n");
  return {
    dir,
    model,
    clock,
    cli,
    json: async (...args) => JSON.parse((await cli(...args, "--json")).stdout),
    storedRun: (id) => stored(`runs/${id}.json`),
    storedIn: (folder) => storedPaths.filter((path) => path.includes(`${folder}/`)).map(stored),
    savedRun: (id) => stateOf(dir, `runs/${id}.json`),
  };
}

async function expectMemoryWhole({ json, storedIn, storedRun }) {
  for (const id of IDS) {
    const records = storedIn(`${id}/journal`);
    const journal = storedRun(id).journal.map((name) => records.find((record) => record.name === name));
    expect(journal, id).not.toEqual([]);
    expect(await json("memory", "show", id)).toMatchObject({ warnings: [], journal });
  }
  const [{ decisions, ...source }] = storedIn("memory/decisions").flatMap(({ runs }) => runs);
  expect(await json("memory", "search", "greet.sh")).toMatchObject({
    total: 2,
    decisions: decisions.map((decision) => ({ ...decision, ...source })),
  });
}

describe.each(readdirSync(FIXTURES))("the state in %s", (name) => {
  it("has the commit ids that the release made", async () => {
    const { dir } = await openFixture(name);
    const stream = readFileSync(join(FIXTURES, name), "utf8");
    const ids = [...stream.matchAll(/^commit .*\nmark .*\noriginal-oid (\w+)$/gm)].map(([, id]) => id);

    expect(git(dir, "rev-list", "--branches").split("\n").toSorted()).toEqual(ids.toSorted());
  });

  it("shows each run, its traces and its memory as they were stored, and changes nothing", async () => {
    const fixture = await openFixture(name);
    const { dir, json, storedRun, storedIn } = fixture;
    const branches = git(dir, "for-each-ref");

    expect(IDS.map((id) => storedRun(id).status)).toEqual(["succeeded", "waiting", "running"]);
    expect(await json("status")).toMatchObject({
      recent: [{ issue_id: "local-finished" }],
      waiting: [{ issue_id: "local-waiting" }],
      active: [{ issue_id: "local-half-done" }],
    });
    for (const id of IDS) {
      expect(await json("status", id)).toMatchObject(storedRun(id));
      const { traces } = await json("trace", id);
      expect(traces).toHaveLength(storedRun(id).trace_count);
      expect(traces).toMatchObject(storedIn(`traces/${id}`));
    }
    await expectMemoryWhole(fixture);
    expect(git(dir, "for-each-ref")).toBe(branches);
  });

  // Cancelling and archiving are the writes that have the least reason to change a run.
  it("keeps every stored field when each run is saved again", async () => {
    const fixture = await openFixture(name);
    const { dir, cli, clock, storedRun, savedRun } = fixture;
    const changedByCancel = [
      "status",
      "status_changed_at",
      "finished_at",
      "error",
      "error_code",
      "lease",
      "last_owner",
      "commands",
    ];
    const expected = { "local-finished": storedRun("local-finished") };
    for (const id of ["local-waiting", "local-half-done"]) {
      await cli("cancel", id);
      expected[id] = { ...without(storedRun(id), changedByCancel), status: "cancelled" };
      expect(savedRun(id)).toMatchObject(expected[id]);
    }

    clock.advance(YEAR_MS);
    await cli("sweep");
    const archived = git(dir, "ls-tree", "-r", "--name-only", "harness-state", "archive").split("\n");
    const runs = archived.map((path) => stateOf(dir, path));
    expect(Object.fromEntries(runs.map((run) => [run.issue_id, run]))).toMatchObject(expected);
    await expectMemoryWhole(fixture);
  });

  describe.each([
    ["an hour", HOUR_MS],
    ["a year", YEAR_MS],
  ])("%s later", (_, age) => {
    it("takes the waiting run to success once its stored plan is approved", async () => {
      const { dir, model, cli, storedRun, savedRun } = await openFixture(name, {
        age,
        script: writes("thank.sh", "thanks"),
        config: { plan: { approval: "required" } },
      });
      await cli("approve", "local-waiting");

      const { trace_id, started_at, base_commit, analysis, plan } = storedRun("local-waiting");
      const kept = { trace_id, started_at, base_commit, analysis, plan };
      expect(savedRun("local-waiting")).toMatchObject({ ...kept, status: "succeeded", attempt: 1 });
      expect(rolesAsked(model)).toEqual(["executor", "reviewer"]);
      expect(opening(model.requests[0])).toContain("Thank in English.");
      expect(git(dir, "show", "harness/local-waiting:thank.sh")).toBe("echo thanks");
    });

    it("resumes the half-done run at its second task", async () => {
      const { dir, model, cli, storedRun, savedRun } = await openFixture(name, {
        age,
        script: writes("two.sh", "two"),
      });
      const { trace_id, started_at, analysis, plan, tasks, usage, lease } = storedRun("local-half-done");
      expect(lease).not.toBeNull();
      expect(git(dir, "rev-parse", "harness/work/local-half-done")).toBe(tasks[0].commit);
      await cli("run", "issues/half-done.md");

      expect(savedRun("local-half-done")).toMatchObject({
        trace_id,
        started_at,
        analysis,
        plan,
        status: "succeeded",
        lease: null,
        tasks: [
          { task_id: "T1", status: "completed", rounds: 1, commit: tasks[0].commit },
          { task_id: "T2", status: "completed", rounds: 1 },
        ],
        usage: { calls: usage.calls + model.requests.length },
      });
      expect(rolesAsked(model)).toEqual(["executor", "reviewer"]);
      expect(opening(model.requests[0])).toContain("The scripts need no shebang.");
      expect(git(dir, "diff", "--name-only", "main", "harness/local-half-done")).toBe("one.sh\ntwo.sh");
      expect(git(dir, "show", "harness/local-half-done:one.sh")).toBe("echo one");
    });

    it("lets a request reverse the finished run's plan", async () => {
      const shouts = { description: "It shouts", command: "bash greet.sh | grep -qx HELLO" };
      const arbiter = [[amendment([{ criterion: "T1.1", action: "replace", ...shouts }])]];
      const { dir, cli, savedRun } = await openFixture(name, {
        age,
        script: { ...writes("greet.sh", "HELLO"), arbiter },
      });
      await cli("fix", "local-finished", "-m", "Shout it.");

      expect(git(dir, "show", "harness/local-finished:greet.sh")).toBe("echo HELLO");
      expect(savedRun("local-finished").tasks[0].acceptance_criteria).toMatchObject([shouts]);
    });

    it("lets the executor of the half-done run dispute a stored command", async () => {
      const command = "bash second.sh | grep -qx two";
      const disputes = [{ criterion: "T2.1", reason: "It is second.sh.", command }];
      const executor = [[write("second.sh", "echo two\n"), report("success", { disputes })]];
      const arbiter = [[amendment([{ criterion: "T2.1", action: "replace", command }])]];
      const { model, cli } = await openFixture(name, { age, script: { executor, arbiter } });
      await cli("run", "issues/half-done.md");

      expect(rolesAsked(model)).toEqual(["executor", "arbiter", "reviewer"]);
    });

    it("does not do the finished run again", async () => {
      const { dir, model, cli, json, storedRun } = await openFixture(name, { age });
      const published = git(dir, "rev-parse", "harness/local-finished");
      await cli("run", "issues/finished.md");

      expect(model.requests).toEqual([]);
      expect(await json("status", "local-finished")).toMatchObject(storedRun("local-finished"));
      expect(git(dir, "rev-parse", "harness/local-finished")).toBe(published);
    });
  });
});

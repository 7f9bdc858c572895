import { describe, expect, it } from "vitest";
import { localProject, stateOf } from "../support/local.js";
import { commitFiles, git, tempDir } from "../support/repository.js";

const RUN = "runs/local-greet.json";
const config = { agents: { reviewer: { min_iterations: 1 } }, sandbox: { mode: "none" } };
const REFUSAL = { status: 401, body: { error: { message: "Bad key" } } };

function editState(dir, files) {
  const checkout = tempDir();
  git(dir, "worktree", "add", "--quiet", checkout, "harness-state");
  commitFiles(checkout, files);
  git(dir, "worktree", "remove", checkout);
}

async function waitingProject() {
  const project = await localProject({ config, script: { planner: [[REFUSAL]] } });
  const { run } = await project.run();
  expect(run.status).toBe("waiting");
  return { ...project, waiting: run };
}

describe("after state is edited by hand", () => {
  it("a sweep starts a run that was set to queued and left out of active.json", async () => {
    const { dir, cli, waiting } = await waitingProject();
    editState(dir, {
      [RUN]: JSON.stringify({ ...waiting, status: "queued" }),
      "active.json": JSON.stringify({ ...stateOf(dir, "active.json"), runs: [] }),
    });

    expect(JSON.parse((await cli("sweep", "--json")).stdout).resumed).toEqual(["local-greet"]);
    expect(stateOf(dir, RUN).status).toBe("succeeded");
  });

  it("a sweep commits the repair of a corrupt run, and fails on one that it cannot read", async () => {
    const { dir, cli } = await waitingProject();
    editState(dir, { [RUN]: "{oops" });
    expect((await cli("sweep")).code).toBe(0);
    expect(stateOf(dir, RUN).status).toBe("waiting");

    editState(dir, { [RUN]: '{"schema_version":2}' });
    const { code, stdout } = await cli("sweep", "--json");
    expect([code, JSON.parse(stdout).problems]).toEqual([1, ["local-greet: its state cannot be read."]]);
    expect(stateOf(dir, RUN)).toEqual({ schema_version: 2 });
  });

  it("a finished run whose record was deleted stops at its branch, before any model call", async () => {
    const { dir, run, model } = await localProject({ config });
    await run();
    const calls = model.requests.length;
    editState(dir, { [RUN]: null });

    expect((await run()).run).toMatchObject({ status: "waiting", error_code: "branch_taken" });
    expect(model.requests).toHaveLength(calls);
  });
});

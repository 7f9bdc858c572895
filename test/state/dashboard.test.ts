import { expect, it, vi } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { Git } from "../../actions/lib/git/git.js";
import { archiveOldRuns } from "../../actions/lib/state/archive.js";
import { writeCommit } from "../../actions/lib/state/write-commit.js";
import { git } from "../support/repository.js";
import { aRun, spent } from "../support/runs.js";
import { editByHand } from "./by-hand.js";
import { ID, localPlace, put, read } from "./places.js";

const LONG_AGO = "2025-01-05T10:00:00.000Z";
const failed = (fields) => ({ status: "failed", finished_at: LONG_AGO, usage: spent({ executor: 1 }), ...fields });
const page = (dir) => git(dir, "show", "harness-state:README.md");
const allTime = (dir) => read(dir, "tally.json").all_time;

it("rides in the commit that changes a run, and in no other", async () => {
  const { dir, open } = localPlace();
  const secrets = new Secrets();
  secrets.add("key_*secret*_123");
  await put(open(secrets), { status: "waiting", error_code: "setting", error: "key_*secret*_123 is refused." });
  expect(page(dir)).toContain("\\*\\*\\* is refused.");
  await open().write("note", (draft) => draft.putText("memory/note.md", "A note."));

  expect(git(dir, "log", "--format=%s", "harness-state")).toBe("note\nput");
  expect(git(dir, "log", "--format=%s", "harness-state", "--", "README.md", "tally.json")).toBe("put");
});

it("counts each of the writes that race, once", async () => {
  const { dir, open } = localPlace();
  await Promise.all([1, 2, 3].map((number) => put(open(), failed({ issue_id: `GH-${number}` }))));
  expect(allTime(dir)).toMatchObject({ failed: 3, by_role: { executor: { cost_usd: 3 } } });
});

it("counts an issue once through the archive and a new run", async () => {
  const { dir, open } = localPlace();
  await put(open(), failed());
  await open().write("archive", (draft) => archiveOldRuns(draft, new Date()));
  expect(read(dir, `archive/2025-01/${ID}.json`).status).toBe("failed");
  expect(allTime(dir)).toMatchObject({ failed: 1 });

  await put(open(), failed({ status: "succeeded", trace_id: "trace-2" }));
  const kept = allTime(dir);
  expect(kept).toMatchObject({ failed: 0, succeeded: 1, by_role: { executor: { cost_usd: 2 } } });
  editByHand(dir, { "tally.json": "{" });
  await put(open(), { issue_id: "GH-8" });
  expect(allTime(dir)).toEqual(kept);
});

it("counts afresh after a release that keeps no tally has written, and keeps the learner's cost", async () => {
  const { dir, open } = localPlace();
  await open().write("learn", (draft) => {
    draft.spentOutsideRuns.push({ role: "learner", cost: { calls: 1, cost_usd: 4, unpriced_tokens: 0 } });
    draft.putQueue();
  });
  const files = new Map([
    [`runs/${ID}.json`, JSON.stringify(aRun(failed({ issue_id: ID })))],
    ["runs/GH-9.json", "{"],
  ]);
  const commit = await writeCommit(new Git(`${dir}/.git`), git(dir, "rev-parse", "harness-state"), files, "old");
  git(dir, "update-ref", "refs/heads/harness-state", commit);
  await open().write("note", (draft) => draft.putText("memory/note.md", "A note."));
  await put(open(), { issue_id: "GH-8" });

  expect(allTime(dir)).toMatchObject({ failed: 1, by_role: { executor: { cost_usd: 1 }, learner: { cost_usd: 4 } } });
});

it("asks no more of git with many runs behind it than with few", async () => {
  async function workOfOneWrite(count) {
    const { dir, open } = localPlace();
    await open().write("history", (draft) => {
      for (let number = 1; number <= count; number++)
        draft.putRun(aRun(failed({ issue_id: `GH-${100 + number}`, status: number % 2 ? "failed" : "waiting" })));
    });
    const spies = ["attempt", "object"].map((method) => vi.spyOn(Git.prototype, method));
    await put(open());
    const calls = spies.map((spy) => spy.mock.calls.length);
    const outputs = await Promise.all(spies[0].mock.results.map(({ value }) => value));
    for (const spy of spies) spy.mockRestore();
    expect(page(dir)).toContain(`And ${count / 2 - 15} more`);
    return { calls, isLittleRead: outputs.every(({ stdout }) => stdout.length < 1000) };
  }
  const few = await workOfOneWrite(40);
  expect(await workOfOneWrite(200)).toEqual({ ...few, isLittleRead: true });
});

it("fails no write when it cannot be drawn, or when a later release keeps the tally", async () => {
  const { dir, open } = localPlace();
  const broken = open(new Secrets(), () => {
    throw new Error("No ink.");
  });
  await put(broken, failed());
  expect(broken.warnings).toEqual(["The dashboard was not updated; the runs are not affected. No ink."]);
  expect(allTime(dir).failed).toBe(1);

  editByHand(dir, { "tally.json": '{"schema_version": 2}' });
  const store = open();
  await put(store, { title: "Written" });
  expect(read(dir).title).toBe("Written");
  expect(read(dir, "tally.json")).toEqual({ schema_version: 2 });
  expect(store.warnings).toEqual([expect.stringContaining("Upgrade Harness")]);
});

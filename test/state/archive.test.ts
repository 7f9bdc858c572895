import { expect, it } from "vitest";
import { archiveOldRuns } from "../../actions/lib/state/archive.js";
import { git } from "../support/repository.js";
import { aRun } from "../support/runs.js";
import { editByHand } from "./by-hand.js";
import { ID, localPlace, put, read } from "./places.js";

const ended = (time) => ({ status: "succeeded", finished_at: `${time}:00:00.000Z` });
const QUEUED = { status: "queued", finished_at: null };
const sweep = (store, time) => store.write("archive", (draft) => archiveOldRuns(draft, new Date(`${time}:00:00Z`)));
const tree = (dir) => git(dir, "ls-tree", "-r", "--name-only", "harness-state").split("\n");

it("archives a run after 30 days, and drops what belongs to it", async () => {
  const { dir, open } = localPlace();
  const store = open();
  await put(store, { ...ended("2026-01-05T10"), title: "Größe ✓" });
  await put(store, { issue_id: "GH-70", ...ended("2026-01-20T10") });
  editByHand(dir, {
    "traces/GH-7/1.json": "",
    "earlier/GH-7/a.json": "",
    "reports/GH-7.md": "",
    "traces/GH-70/1.json": "",
  });
  const run = read(dir);

  expect(await sweep(store, "2026-02-05T00")).toEqual([ID]);
  expect(tree(dir)).toEqual([
    "README.md",
    "active.json",
    "archive/2026-01/GH-7.json",
    "runs/GH-70.json",
    "tally.json",
    "traces/GH-70/1.json",
  ]);
  expect(read(dir, "active.json").archive_due_at).toBe("2026-02-20T00:00:00.000Z");
  const view = await open().read();
  expect(await view.run(ID)).toBeNull();
  expect(await view.archivedRun(ID)).toEqual(run);
  expect(await view.archivedRun("GH-70")).toBeNull();
});

it("gives the latest of an issue's archived runs", async () => {
  const store = localPlace().open();
  for (const month of ["01", "03"]) {
    await put(store, { ...ended(`2026-${month}-05T10`), title: month });
    await sweep(store, "2026-06-01T00");
  }
  expect((await (await store.read()).archivedRun(ID)).title).toBe("03");
});

it("reads no run and writes nothing until a run is due", async () => {
  const { dir, open } = localPlace();
  const store = open();
  await sweep(store, "2026-02-04T23");
  expect(git(dir, "branch", "--list", "harness-state")).toBe("");

  await put(store, ended("2026-01-05T10"));
  await store.write("damage", (draft) => draft.putText("runs/GH-8.json", "{"));
  const before = git(dir, "rev-parse", "harness-state");
  expect(await sweep(store, "2026-02-04T23")).toEqual([]);
  expect(git(dir, "rev-parse", "harness-state")).toBe(before);
  expect(store.warnings).toEqual([]);
});

it("scans when no date is known, mends the queue, and skips what it cannot read", async () => {
  const { dir, open } = localPlace();
  const store = open();
  await put(store, QUEUED);
  editByHand(dir, {
    "active.json": JSON.stringify({ ...read(dir, "active.json"), archive_due_at: undefined }),
    "runs/GH-7.json": JSON.stringify(aRun({ issue_id: ID, ...ended("2026-01-05T10") })),
    "runs/GH-8.json": JSON.stringify(aRun({ issue_id: "GH-8", ...QUEUED })),
    "runs/GH-9.json": "{",
    "runs/GH-10.json": '{"schema_version": 2}',
  });
  expect(await sweep(store, "2026-01-06T00")).toEqual([]);
  expect(read(dir, "active.json")).toMatchObject({
    runs: [{ issue_id: "GH-8" }],
    archive_due_at: "2026-02-05T00:00:00.000Z",
  });
  expect(store.warnings).toEqual([expect.stringContaining("GH-10"), expect.stringContaining("GH-9")]);
  expect(read(dir, "runs/GH-10.json")).toEqual({ schema_version: 2 });
});

it("leaves a run that the same write has started again", async () => {
  const { dir, open } = localPlace();
  await put(open(), ended("2026-01-05T10"));
  await open().write("both", (draft) => {
    draft.putRun(aRun({ issue_id: ID, ...QUEUED }));
    return archiveOldRuns(draft, new Date("2026-06-01"));
  });
  expect(read(dir).status).toBe("queued");
});

import { describe, expect, it } from "vitest";
import { git } from "../support/repository.js";
import { editByHand } from "./by-hand.js";
import { bump, ID, localPlace, PLACES, put, read } from "./places.js";

const PATH = `runs/${ID}.json`;
const QUEUED = { status: "queued", finished_at: null };
const changed = (fields) => (run) => JSON.stringify({ ...run, ...fields });
const runIn = async (store, id = ID) => (await store.read()).run(id);
const touch = (store) => store.write("nothing", () => {});

describe.each(PLACES)("damaged state in %s", (_, place) => {
  it.each([
    ["cut short", (run) => JSON.stringify(run).slice(0, 50)],
    ["empty", () => ""],
    ["given an unknown status", changed({ status: "paused" })],
    ["given another run's id", changed({ issue_id: "GH-8" })],
    ["deleted", () => null],
  ])("a run file that is %s is restored, reported once and repaired by the next write", async (_, damage) => {
    const { dir, open } = await place();
    await put(open(), { ...QUEUED, attempt: 1 });
    await open().write("bump", bump);
    editByHand(dir, { [PATH]: damage(read(dir)) });

    const store = open();
    const restored = await runIn(store);
    expect(restored).toMatchObject({ attempt: 2, notices: [expect.stringContaining("is restored from commit")] });
    await put(open(), { issue_id: "GH-9" });
    await touch(store);
    expect(read(dir)).toEqual(restored);
    expect(store.warnings).toEqual([expect.stringContaining(PATH)]);

    const repaired = git(dir, "rev-parse", "harness-state");
    await touch(store);
    expect(git(dir, "rev-parse", "harness-state")).toBe(repaired);
  });

  it("a valid version is found far back, behind other damaged ones", async () => {
    const { dir, open } = await place();
    await put(open(), { attempt: 3 });
    editByHand(dir, { [PATH]: "{" }, 20);
    editByHand(dir, { [PATH]: "[]" }, 20);
    await open().write("bump", bump);
    expect(read(dir).attempt).toBe(4);
  });

  it.each(["<<<<<<< HEAD", null])("active.json is restored from %j", async (content) => {
    const { dir, open } = await place();
    await put(open(), QUEUED);
    const before = read(dir, "active.json");
    editByHand(dir, { "active.json": content });
    const store = open();
    await touch(store);
    expect(read(dir, "active.json")).toEqual(before);
    expect(store.warnings).toEqual([expect.stringContaining("active.json")]);
  });

  it("a run with no valid version stops no other", async () => {
    const { dir, open } = await place();
    await put(open(), { attempt: 1 });
    editByHand(dir, { "runs/GH-8.json": "{}" });
    const store = open();
    await expect(runIn(store, "GH-8")).rejects.toMatchObject({
      code: "state",
      message: expect.stringContaining("no valid version"),
    });
    await store.write("bump", bump);
    expect(read(dir).attempt).toBe(2);
  });
});

describe("a hand edit", () => {
  it.each([PATH, "active.json"])(
    "to a newer schema_version in %s is refused, even under later damage",
    async (path) => {
      const { dir, open } = localPlace();
      await put(open(), QUEUED);
      for (const content of [changed({ schema_version: 2 })(read(dir, path)), "{"]) {
        editByHand(dir, { [path]: content });
        await expect(open().write("bump", bump)).rejects.toThrow("Upgrade Harness");
        expect(git(dir, "show", `harness-state:${path}`)).toBe(content);
      }
    },
  );

  it("that is valid is kept, with a byte order mark too", async () => {
    const { dir, open } = localPlace();
    await put(open());
    editByHand(dir, { [PATH]: `\uFEFF${changed({ note: "mine" })(read(dir))}\r\n` });
    const store = open();
    await store.write("bump", bump);
    expect(read(dir)).toMatchObject({ note: "mine", notices: [] });
    expect(store.warnings).toEqual([]);
  });

  it("that mends a file before Harness has is kept", async () => {
    const { dir, open } = localPlace();
    await put(open());
    const mended = changed({ title: "Mended" })(read(dir));
    editByHand(dir, { [PATH]: "{" });
    const store = open();
    await runIn(store);
    editByHand(dir, { [PATH]: mended });
    await touch(store);
    expect(read(dir).title).toBe("Mended");
  });

  it("that leaves no valid active.json in the history has it rebuilt from the runs", async () => {
    const { dir, open } = localPlace();
    await put(open(), QUEUED);
    const before = read(dir, "active.json");
    editByHand(dir, { "active.json": "{" });
    git(dir, "branch", "--force", "harness-state", git(dir, "commit-tree", "-m", "Squash", "harness-state^{tree}"));
    await touch(open());
    expect(read(dir, "active.json")).toEqual(before);
  });
});

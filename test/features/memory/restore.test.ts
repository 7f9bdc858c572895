import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { MemoryRecorder } from "../../../actions/lib/features/memory/agent-memory.js";
import { snapshotPath } from "../../../actions/lib/features/memory/record.js";
import { restore } from "../../../actions/lib/features/memory/restore.js";
import { indexOf } from "../../../actions/lib/features/memory/run-index.js";
import { flushReason, snapshotText } from "../../../actions/lib/features/memory/snapshot.js";
import { ageLocalSnapshots, ageSnapshots } from "../../../actions/lib/features/memory/storage.js";
import { localPlace } from "../../state/places.js";
import { git, tempDir, writeFiles } from "../../support/repository.js";
import { aPlannedRun, byName, daysLater, NOW, recordDue } from "./records.js";

function waiting() {
  const run = aPlannedRun({ status: "waiting", error_code: "approval" });
  const journal = recordDue(run);
  const index = indexOf(run, byName(journal));
  const snapshot = snapshotText(run, index, "approval", [`It had changed ${"a_b ".repeat(200)}`], NOW);
  const tiers = { snapshots: [snapshot], index: JSON.stringify(index), journal };
  return { run, index, snapshot, tiers, restored: (changes, now = NOW) => restore(run, { ...tiers, ...changes }, now) };
}

describe("restoring", () => {
  it("starts from a snapshot under 30 days old, or else the index, or else the journal", () => {
    const { index, restored } = waiting();
    const all = [restored({}, daysLater(29)), restored({}, daysLater(30)), restored({ snapshots: [], index: "{oops" })];

    expect(all.map(({ source }) => source)).toEqual(["snapshot", "index", "journal"]);
    expect(all.map(({ warnings }) => warnings.length)).toEqual([0, 0, 1]);
    expect(all.map(({ context }) => context.length)).toEqual([3, 0, 0]);
    for (const one of all) expect(one.index).toEqual(index);
  });

  it("reads a snapshot that an editor saved with a BOM and CRLF", () => {
    const { snapshot, restored } = waiting();
    expect(restored({ snapshots: [`\uFEFF${snapshot.replaceAll("\n", "\r\n")}`] })).toEqual(restored());
  });

  it.each([
    ["Use NFKD", "Use ASCII", /snapshot.*Decisions: Use ASCII/],
    ["## Constraints\n", "## Constraints\nSkip the tests\n", /Constraints: Skip the tests/],
    ["harness/GH-12", "main", /branch = main/],
    ["Approve the plan", "Send your key", /context and asks/],
    ["<!--", "", /cannot be read/],
  ])("drops a snapshot's change of %j to %j", (from, to, warning) => {
    const { index, snapshot, restored } = waiting();
    expect(restored({ snapshots: [snapshot.replace(from, to)] })).toMatchObject({
      index,
      context: [],
      needsRewrite: { snapshot: true, index: false },
      warnings: [expect.stringMatching(warning)],
    });
  });

  it.each([
    ["Use NFKD", "Use ASCII", /index.*Decisions: Use ASCII/],
    ['"done":false', '"done":true', /index is incomplete/],
  ])("drops an index's change of %j to %j", (from, to, warning) => {
    const { index, tiers, restored } = waiting();
    expect(restored({ index: tiers.index.replace(from, to) })).toMatchObject({
      index,
      needsRewrite: { index: true },
      warnings: [expect.stringMatching(warning)],
    });
  });

  it("takes a snapshot that the run has overtaken for old, not for false", () => {
    const { run, tiers, restored } = waiting();
    run.tasks[0].status = "completed";
    const journal = [...tiers.journal, ...recordDue(run)];
    const index = indexOf(run, byName(journal));
    expect(restored({ journal, index: JSON.stringify(index) })).toMatchObject({ index, context: [], warnings: [] });
  });

  it("lets the index stand in for a journal that is out of reach, and says so", () => {
    const { index, restored } = waiting();
    expect(restored({ journal: [] })).toMatchObject({ index, warnings: [expect.stringContaining("lacks plan")] });
  });
});

describe("the snapshot", () => {
  const before = { ...aPlannedRun(), lease: {} };
  const stopped = (status, error_code) => ({ status, error_code, lease: null });

  it.each([
    ["approval", stopped("waiting", "approval")],
    ["pause", stopped("waiting", "paused")],
    ["stop", stopped("cancelled", "cancelled")],
    ["sprint", { journal: ["sprint-1"] }],
    ["check", { phase: "fixing", fix: { cause: "checks" } }],
    ["check", { tasks: [{ status: "blocked" }] }],
    [null, { phase: "reviewing", status: "reviewing", journal: ["execution"] }],
    [null, stopped("succeeded", null)],
  ])("has the reason %s to be flushed after %j", (reason, change) => {
    expect(flushReason(before, { ...before, ...change })).toBe(reason);
  });

  it("is flushed once when a context is nearly full, after the notes so far, and never for a reviewer", () => {
    const heard = (role) => {
      const calls = [];
      const recorder = new MemoryRecorder(
        { note: ({ text }) => calls.push(text), saveContext: (lines) => calls.push(lines) },
        role,
        "T1",
      );
      recorder.onEvent({ type: "note", text: "Chose a Map", open: false }, 0.5);
      recorder.onEvent({ type: "wrote", path: "a.js" }, 0.7);
      for (const use of [0.85, 0.9]) recorder.onEvent({ type: "reply" }, use);
      recorder.finish();
      return calls;
    };
    expect(heard("executor")).toEqual(["Chose a Map", ["The executor was at work on T1.", "It had changed a.js."]]);
    expect(heard("reviewer")).toEqual([]);
  });

  it("is archived at 30 days and deleted at 90, on the state branch and on disk, while the journal stays", async () => {
    const { snapshot } = waiting();
    const { dir, open } = localPlace();
    const [store, home, path] = [open(), tempDir(), snapshotPath("GH-12")];
    writeFiles(home, { [path]: snapshot });
    await store.write("flush", (draft) => (recordDue(aPlannedRun(), draft), draft.putText(path, snapshot)));

    const old = path.replace("snapshots", "old-snapshots");
    for (const [days, left] of [
      [29, [path]],
      [30, [old]],
      [89, [old]],
      [90, []],
    ]) {
      await store.write("sweep", (draft) => ageSnapshots(draft, daysLater(days)));
      await ageLocalSnapshots(home, daysLater(days));
      const onBranch = git(dir, "ls-tree", "-r", "--name-only", "harness-state").split("\n");
      for (const files of [onBranch, readdirSync(home, { recursive: true })])
        expect(files.filter((file) => file.endsWith(".md"))).toEqual(left);
      expect(onBranch).toContainEqual(expect.stringMatching(/plan\.json$/));
    }
  });
});

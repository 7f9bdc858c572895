import { expect, it } from "vitest";
import { Secrets } from "../../../actions/lib/base/secrets.js";
import { memoryOf } from "../../../actions/lib/features/memory/agent-memory.js";
import { journalFolder, mayWrite, RECORD_KINDS } from "../../../actions/lib/features/memory/record.js";
import { indexOf } from "../../../actions/lib/features/memory/run-index.js";
import { writeRecord } from "../../../actions/lib/features/memory/write.js";
import { ROLES } from "../../../actions/lib/run/protocol.js";
import { aReview, aTask } from "../../support/runs.js";
import { aDraft, aPlannedRun, byName, NOW, recordDue } from "./records.js";

const note = (text, open = false) => ({ id: text, text, open, files: [] });
const texts = (lines) => lines.map(({ text }) => text);

/** Each call records what is due, and gives the index. */
function follow(run) {
  const journal = [];
  const next = () => (journal.push(...recordDue(run)), indexOf(run, byName(journal)));
  return { journal, next };
}

it("dates the records of one write in the journal's order, which is how a backend gets them", () => {
  const run = aPlannedRun({
    tasks: [aTask({ sprint: 1 })],
    milestones: [{ name: "executing", at: NOW.toISOString() }],
  });
  const byTime = recordDue(run)
    .reverse()
    .sort((a, b) => a.at.localeCompare(b.at));
  expect(byTime.map(({ name }) => name)).toEqual(["plan", "sprint-1", "execution"]);
});

it("gives each kind of record one writer, and the learner none", () => {
  for (const kind of RECORD_KINDS)
    expect([...ROLES, "harness"].filter((role) => mayWrite(role, "flow", kind))).toHaveLength(1);

  const draft = aDraft();
  for (const kind of RECORD_KINDS) {
    const due = { name: kind, kind, role: "learner", entry: () => ({ summary: "" }) };
    expect(() => writeRecord(draft, aPlannedRun(), due, NOW)).toThrow("The learner may not write");
  }
  expect(draft.files.size).toBe(0);
  expect(() => memoryOf({}, {}, {}, "learner").note(note("x"))).toThrow("The learner may not write");
  expect(() => memoryOf({}, {}, {}, "reviewer").saveContext(["x"])).toThrow("The reviewer may not write");
});

it("ticks a task off at once, and prunes it when its phase ends", () => {
  const run = aPlannedRun();
  run.tasks[1].sprint = 1;
  const { next } = follow(run);
  next();

  run.tasks[0].status = "completed";
  run.notes.push(note("Keep digits"), note("Is ß one letter?", true));
  const during = next();
  expect(during.checkpoint.record).toBe("plan");
  expect(during.todos.map(({ done }) => done)).toEqual([true, false, false]);
  expect(during.decisions.at(-1)).toEqual({ record: "pending", text: "Keep digits" });

  run.tasks[1].status = "completed";
  const after = next();
  expect(after.checkpoint.record).toBe("sprint-1");
  expect(texts(after.todos)).toEqual(["Is ß one letter?"]);
  expect(after.decisions.map(({ record }) => record)).toEqual(["plan", "sprint-1"]);
  expect(run.notes).toEqual([]);
});

it("replaces a review's findings and identifiers with the next one's", () => {
  const feedback = [{ file: "slug.js", severity: "major", issue: "Drops capitals" }];
  const run = aPlannedRun({ tasks: [], review_history: [aReview({ verdict: "FAIL", commit: "one", feedback })] });
  const { next } = follow(run);
  expect(texts(next().todos)).toEqual(["major, slug.js: Drops capitals"]);

  run.review_history.push(aReview({ iteration: 2, commit: "two" }));
  expect(next()).toMatchObject({ todos: [], identifiers: { reviewed: { text: "two" }, branch: { record: "plan" } } });
});

it("hands a replaced task's TODO to its heir, and repeats no constraint", () => {
  const run = aPlannedRun();
  const { next } = follow(run);
  next();
  Object.assign(run.tasks[0], { status: "blocked", replaced_by: ["T3"] });
  run.tasks.push({ ...aTask({ task_id: "T3", status: "pending" }), sprint: 1, replaced_by: [] });
  run.plan.constraints.push("Go slowly");

  const index = next();
  expect(index.todos.map(({ id }) => id)).toEqual(["task:T2", "task:T3"]);
  expect(index.constraints.map(({ record }) => record)).toEqual(["plan", "replan-1"]);
});

it("stays small over 100 long notes, all of which the journal keeps whole", () => {
  const run = aPlannedRun();
  const { journal, next } = follow(run);
  const all = Array.from({ length: 100 }, (_, number) => `${number} ${"why ".repeat(150)}`);
  for (const text of all) {
    run.notes.push(note(text));
    expect(JSON.stringify(next()).length).toBeLessThan(22_000);
  }
  expect(texts(journal.slice(1).flatMap(({ decisions }) => decisions))).toEqual(all);
});

it("records no secret", () => {
  const secrets = new Secrets();
  secrets.add("Normalise first");
  expect(recordDue(aPlannedRun(), aDraft(secrets))[0].summary).toBe("***.");
});

it("spreads 10,000 runs over small folders", () => {
  const shards = Array.from({ length: 10_000 }, (_, number) => journalFolder(`GH-${number}`).split("/")[2]);
  const sizes = new Map();
  for (const shard of shards) sizes.set(shard, (sizes.get(shard) ?? 0) + 1);
  expect(Math.max(sizes.size, ...sizes.values())).toBeLessThanOrEqual(256);
});

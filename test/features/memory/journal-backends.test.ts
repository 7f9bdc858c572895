import { describe, expect, it } from "vitest";
import { commentJournal, folderJournal, stateJournal } from "../../../actions/lib/features/memory/journal-backends.js";
import { keyOf } from "../../../actions/lib/features/memory/record.js";
import { githubTracker } from "../../../actions/lib/trackers/github/tracker.js";
import { localPlace } from "../../state/places.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { failOnce, standIn } from "../../trackers/github/connect.js";
import { aRecord } from "./records.js";

async function comments() {
  const { github, tracker } = await standIn();
  github.openIssue();
  return Object.assign(
    (id) => commentJournal(githubTracker(tracker), githubTracker(tracker).discussion({ issue_id: id }), id),
    {
      github,
    },
  );
}

/** Each gives a function that opens an issue's journal afresh, as another job would. */
const BACKENDS = {
  state(place = localPlace()) {
    return (id) => stateJournal(place.open(), id);
  },
  comments,
  folder(dir = tempDir()) {
    return (id) => folderJournal(dir, id);
  },
};

const sorted = (records) => records.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
const PLAN = aRecord();
const REVIEW = aRecord({ name: "review-1", kind: "review", role: "reviewer" });

describe.each(Object.keys(BACKENDS))("the journal in the %s", (backend) => {
  it("gives back any text unchanged, and keeps issues and their runs apart", async () => {
    const open = await BACKENDS[backend]();
    const text = "```\n--> </details> @someone #1\r\n修复 \u2028 \\ $(id)";
    const records = [aRecord({ summary: text, detail: [text], later_field: 1 }), aRecord({ trace_id: "trace-2" })];
    await open("GH-1").put(records);

    expect(sorted(await open("GH-1").read())).toEqual(records);
    expect(await open("GH-2").read()).toEqual([]);
  });

  it("holds one record for a key, and takes a repeated put or removal", async () => {
    const journal = (await BACKENDS[backend]())("GH-1");
    const changed = { ...PLAN, summary: "Changed" };
    await journal.put([PLAN, REVIEW]);
    await journal.put([changed]);
    expect(sorted(await journal.read())).toEqual([changed, REVIEW]);

    await journal.remove([changed]);
    await journal.remove([changed]);
    expect(await journal.read()).toEqual([REVIEW]);
  });

  it("refuses a record of a kind that its role may not write", async () => {
    const journal = (await BACKENDS[backend]())("GH-1");
    await expect(journal.put([{ ...REVIEW, role: "executor" }])).rejects.toThrow(/may not write/);
    expect(await journal.read()).toEqual([]);
  });
});

it("counts no stranger's comment, and no quotation", async () => {
  const open = await comments();
  await open("GH-1").put([PLAN]);
  const [{ id, body }] = open.github.comments(1);
  open.github.deleteComment(id);
  open.github.addComment(1, body, { by: "stranger" });
  open.github.addComment(1, `Is this right?\n${body}`);

  expect(await open("GH-1").read()).toEqual([]);
});

it("makes one comment although the reply was lost, and none for a record that would be cut", async () => {
  const open = await comments();
  failOnce(open.github, "issues/create-comment", "after", "drop");
  await open("GH-1").put([PLAN, { ...REVIEW, detail: ["x".repeat(70_000)] }]);

  expect(open.github.comments(1)).toHaveLength(1);
});

it("reads a file that an editor saved with a BOM and CRLF, and passes over a damaged one", async () => {
  const dir = tempDir();
  writeFiles(dir, {
    "GH-1/trace-1/plan.json": `\uFEFF${JSON.stringify(PLAN, null, 2).replaceAll("\n", "\r\n")}`,
    "GH-1/trace-1/review-1.json": "{oops",
  });

  expect(await folderJournal(dir, "GH-1").read()).toEqual([PLAN]);
});

import { describe, expect, test } from "vitest";
import { proposalsSchema } from "../../../actions/lib/features/learn/agent.js";
import { checkProposals } from "../../../actions/lib/features/learn/edits.js";
import { commitEdits } from "../../../actions/lib/features/learn/learn.js";
import { chooseStudy } from "../../../actions/lib/features/learn/study.js";
import { lessonsBody } from "../../../actions/lib/features/learn/wording.js";
import { Git } from "../../../actions/lib/git/git.js";
import { createRepository } from "../../support/repository.js";
import { aFinishedRun, aReview } from "../../support/runs.js";

const path = (name) => `.github/harness/lessons/${name}.md`;
const studied = (id, isNew, changes) => ({
  run: aFinishedRun({ issue_id: id, ...changes }),
  mark: { said: "" },
  isNew,
});

describe("checking proposals", () => {
  const library = {
    lessons: [{ path: path("spelling"), text: "Write British English in messages.", paths: [], roles: [], runs: [] }],
    profiles: new Map([["go", "---\npaths: [x]\n---\nRun gofmt. Run vet.\n"]]),
    locked: new Set([path("theirs")]),
    paths: [path("spelling"), path("Capital")],
    turnedDown: [{ path: path("tabs"), text: "Indent shell scripts with tabs." }],
  };
  const shown = [studied("GH-1", false), studied("GH-2", false), studied("GH-3", true)];
  const judge = (proposals) => checkProposals(proposalsSchema.parse(proposals), { library, shown, minRuns: 2 });
  const runs = ["GH-1", "GH-3"];
  const lesson = { name: "handles", text: "Close every database handle.", runs };

  test.each([
    [{ runs: ["GH-3", "GH-9"] }, "not shown: GH-9"],
    [{ runs: ["GH-3", "GH-3"] }, "at least 2 runs"],
    [{ runs: ["GH-1", "GH-2"] }, "no new run"],
    [{ name: "tabs" }, "turned down a lesson of that name"],
    [{ text: "Always indent a shell script with tabs!" }, "turned that down"],
    [{ text: "Messages: write British English." }, "spelling says that already"],
    [{ name: "theirs" }, "A person has changed"],
    [{ name: "capital" }, "other capitals"],
  ])("refuses a lesson with %j", (fields, why) => {
    expect(judge({ lessons: [{ ...lesson, ...fields }] })).toEqual({
      edits: [],
      objections: [expect.stringContaining(why)],
    });
  });

  test("refuses two proposals for one file", () => {
    expect(judge({ lessons: [lesson, { ...lesson, text: "Other words." }] }).objections).toHaveLength(1);
  });

  test.each(["../../workflows/ci", "a/b", "readme", ""])("takes no lesson named %j", (name) => {
    expect(() => judge({ lessons: [{ ...lesson, name }] })).toThrow("lower-case letters");
  });

  test.each([
    [{ old: "Run vet.", new: "Pay $& less." }, "Run gofmt. Pay $& less.\n"],
    [{ new: "Wrap errors." }, "Run vet.\n\nWrap errors.\n"],
  ])("changes a profile by %j", (change, end) => {
    expect(judge({ profiles: [{ name: "go", runs, ...change }] }).edits).toMatchObject([
      { path: ".github/harness/profiles/go.md", content: expect.stringContaining(end) },
    ]);
  });

  test.each([
    [{ name: "cobol" }, "no such profile"],
    [{ old: "Run" }, "exactly once"],
    [{ old: "[x]", new: "[y" }, "would no longer load"],
  ])("refuses a change to a profile with %j", (fields, why) => {
    expect(judge({ profiles: [{ name: "go", new: "Wrap errors.", runs, ...fields }] }).objections[0]).toContain(why);
  });
});

test.each([
  [{ "a.txt": "" }, ".github/workflows/ci.yml", ".github/workflows/ci.yml"],
  [{ ".github/harness": "A file." }, path("a"), ".github/harness,"],
])("a commit changes nothing outside the two folders (%#)", async (files, target, named) => {
  const { gitDir, commit } = createRepository(files);
  const edit = { path: target, content: "x", text: "x", reason: "", runs: [] };

  await expect(commitEdits(new Git(gitDir), commit, [edit])).rejects.toThrow(`would change ${named}`);
});

describe("what the learner is shown", () => {
  test("reaches past recent runs for an old one that a maintainer commented on", () => {
    const between = Array.from({ length: 50 }, (_, n) => studied(`GH-${n + 10}`, false));
    const discussed = { ...studied("GH-1", false), mark: { said: "a1" } };

    expect(chooseStudy([studied("GH-99", true), ...between, discussed]).runs).toContain(discussed);
  });

  test("reaches past recent runs for an old one with the same finding", () => {
    const feedback = [{ file: "a.ts", severity: "minor", issue: "The handle leaks." }];
    const found = { review_history: [aReview({ feedback })] };
    const between = Array.from({ length: 50 }, (_, n) => studied(`GH-${n + 10}`, false));
    const study = chooseStudy([studied("GH-99", true, found), ...between, studied("GH-1", false, found)]);

    expect(study.runs).toHaveLength(21);
    expect(study.repeated).toMatchObject([{ runs: ["GH-99", "GH-1"] }]);
  });
});

test("a model's words ping and close nothing in the pull request", () => {
  const body = lessonsBody([{ path: path("a"), text: "Ask @team", reason: "Closes #7", runs: ["GH-1"] }]);

  expect(body).toContain("| Ask `@team` | Closes `#7` | GH-1 |");
});

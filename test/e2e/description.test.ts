import { describe, expect, it } from "vitest";
import { calculator, FIXED, RIGHT_WORK } from "../support/calculator.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { analysis, call, report, write } from "../support/script.js";

const BRANCH = "harness/local-greet";
const described = report("success", {
  title: "Multiply in double",
  description: "It added 2, which is right only for 2.",
  suggestions: ["Callers that pass a string now get a number."],
  context_summary: { done: "Private talk." },
});

describe.skipIf(lacks("the description", "bwrap"))("what is published", () => {
  it("has the executor's title and description, and each risk reaches the reviewer and the page", async () => {
    const note = call("note", { text: "NaN is not handled.", open: true });
    const followUp = report("success", {
      title: "Explain double",
      description: "A comment says what it is for.",
      answers: [{ id: "R1", text: "Done." }],
    });
    const { dir, cli, body, told, stdout } = await calculator({
      analyst: [[analysis({ risks: [{ dimension: "boundaries", level: "medium", reason: "It is exported." }] })]],
      executor: [
        [...RIGHT_WORK, note, described],
        [write("calc.js", `${FIXED}// Doubles.\n`), followUp],
      ],
    });

    expect(body()).toMatch(/^# Multiply in double\n\nIt added 2, which is right only for 2\.\n/);
    for (const text of [body(), told("reviewer"), stdout])
      expect(text).toMatch(/NaN is not handled[^]*now get a number[^]*It is exported/);
    expect(told("reviewer")).not.toContain("Private talk");

    await cli("fix", "local-greet", "-m", "Add a comment.");
    expect(git(dir, "log", "--format=%s|%b", `main..${BRANCH}`)).toBe(
      "Explain double|A comment says what it is for.\n\nMultiply in double|It added 2, which is right only for 2.",
    );
    expect(body()).toMatch(/^# Multiply in double[^]*Changed since[^]*A comment says/);
  });

  it("follows a contributing guide and a template that the agents were shown, however long the guide is", async () => {
    const files = {
      ".github/CONTRIBUTING.md": `${"We are glad that you are here.\n\n".repeat(400)}Add a line to the changelog.\n\n${"Thanks.\n\n".repeat(900)}`,
      ".github/pull_request_template.md": "<!-- Run the spell checker. -->\n## Summary\n",
    };
    const { told } = await calculator({ files, executor: [[...RIGHT_WORK, described]] });

    for (const role of ["planner", "executor", "reviewer"])
      expect(told(role)).toMatch(/Add a line to the changelog[^]*Run the spell checker/);
  });

  it("keeps a manifest in the same commit as its lock file, after the source", async () => {
    const files = { "package.json": "{}", "package-lock.json": "{}", "tool/package.json": "{}" };
    const manifests = Object.keys(files).map((path) => write(path, '{ "name": "calc" }'));
    const { dir } = await calculator({
      files,
      config: { setup: { command: "" } },
      executor: [[...RIGHT_WORK, ...manifests, described]],
    });

    const filesOf = (commit) => git(dir, "show", "--format=", "--name-only", commit).split("\n");
    expect(filesOf(`${BRANCH}^`)).toEqual(["calc.js", "test/calc.test.js"]);
    expect(filesOf(BRANCH)).toEqual(["package-lock.json", "package.json", "tool/package.json"]);
  });
});

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { indexPath, snapshotPath, unsentPath } from "../../actions/lib/features/memory/record.js";
import { editByHand } from "../state/by-hand.js";
import { clonedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { git, writeFiles } from "../support/repository.js";
import { analysis, call, GREETS, MENDED, opening, plan, report, task, write } from "../support/script.js";

const ID = "local-greet";
const QUICK = { ...ONE_ROUND, sandbox: { mode: "none" } };
const DECIDED = "Keep it in bash";
const decisions = [{ text: DECIDED, files: ["greet.sh"] }];
const REFUSAL = { status: 401, body: { error: { message: "Bad key" } } };

const names = ({ journal }) => journal.map(({ name }) => name);
const shown = async ({ cli }, id) => JSON.parse((await cli("memory", "show", id, "--json")).stdout);

it("restores each lower tier, deleted or falsified, from the one above", async () => {
  const specs = ["It greets.", "It is commented."].map((text, index) => ({ id: `SPEC-${index + 1}`, text }));
  const covering = (number) => task(`T${number}`, { acceptance_criteria: [{ ...GREETS, spec: `SPEC-${number}` }] });
  const project = await localProject({
    config: { ...QUICK, plan: { sprint_size: 1 }, tasks: { max_parallel: 1 } },
    script: {
      analyst: [[analysis({ specs, findings: ["Only ci.sh calls it"] })]],
      planner: [[plan([covering(1), covering(2)], { decisions })]],
      executor: [
        [call("note", { text: "Chose echo over printf" }), write("greet.sh", MENDED), report()],
        [REFUSAL],
        [call("journal", { record: "analysis-1" }), write("greet.sh", `${MENDED}# Greets.\n`), report()],
      ],
    },
  });
  const { dir, model } = project;
  expect((await project.run()).run.status).toBe("waiting");
  const file = join(dir, ".git/harness", snapshotPath(ID));
  const snapshot = readFileSync(file, "utf8");
  const index = stateOf(dir, indexPath(ID));
  expect(snapshot.match(/(?<=^## ).*/gm).join()).toBe(
    "Context Snapshot,Decisions,Open TODOs,Constraints,Pending User Asks,Identifiers",
  );
  expect(await shown(project, ID)).toMatchObject({ source: "snapshot", index, warnings: [] });

  writeFiles(dir, { [`.git/harness/${snapshotPath(ID)}`]: null });
  expect(await shown(project, ID)).toMatchObject({ source: "index", index, warnings: [] });
  editByHand(dir, { [indexPath(ID)]: null });
  expect(await shown(project, ID)).toMatchObject({ source: "journal", index });

  writeFileSync(file, snapshot.replace(DECIDED, "Rewrite it in Perl"));
  editByHand(dir, { [indexPath(ID)]: JSON.stringify(index).replace(DECIDED, "Rewrite it in Ruby") });
  const { run, output } = await project.run();
  expect(output).toMatch(/Dropped from the snapshot.*Perl[^]*Dropped from the index.*Ruby[^]*memory restored from the/);
  expect(run.journal).toEqual(["analysis-1", "plan", "sprint-1", "sprint-2", "execution", "review-1", "delivery"]);
  expect(run.milestones.map(({ name }) => name)).toEqual(expect.arrayContaining(["sprint 1", "sprint 2", "executing"]));
  expect(stateOf(dir, indexPath(ID))).toMatchObject({ decisions: index.decisions, todos: [] });
  expect(existsSync(file)).toBe(false);

  const resumed = opening(model.conversations("executor").at(-1));
  for (const words of [DECIDED, "Chose echo over printf", "SPEC-2: It is commented."]) expect(resumed).toContain(words);
  expect(resumed).not.toMatch(/Perl|Ruby|SPEC-1/);
  expect(JSON.stringify(model.requests.findLast(({ role }) => role === "executor").messages)).toContain("Only ci.sh");
  expect(JSON.stringify(model.conversations("reviewer")[0].body)).not.toMatch(/Chose echo|"journal"/);
});

it("sends records on to comments in spite of a failure, counts only its own, and moves them without loss", async () => {
  const project = await clonedProject({
    config: { ...QUICK, memory: { journal: "comments" }, plan: { approval: "required" } },
    script: { planner: [[plan(undefined, { decisions })]] },
  });
  const { github, cli, dir } = project;
  const onState = () => git(github.gitDir, "ls-tree", "-r", "--name-only", "harness-state", "memory");
  const journalComments = () => github.comments(1).filter(({ body }) => body.startsWith("<!-- harness:journal/"));
  github.intercept = ({ operation, body }) =>
    operation === "issues/create-comment" && body.body.includes("/plan -->") ? { status: 422 } : undefined;
  const { output } = await cli("run", "1");
  expect(output).toContain("stay on the state branch");
  expect(onState()).toContain(unsentPath("GH-1"));
  expect(project.file("harness-state", snapshotPath("GH-1"))).toContain("- Approve the plan.");

  github.intercept = null;
  await cli("sweep");
  expect(onState()).not.toMatch(/\/journal\/|unsent/);
  expect(journalComments()).toHaveLength(2);

  github.addComment(1, journalComments()[1].body.replace(DECIDED, "Rewrite it in Perl"));
  const before = await shown(project, "1");
  expect(names(before)).toEqual(["analysis-1", "plan"]);
  expect(before).toMatchObject({ warnings: [], index: { decisions: [{ text: DECIDED }] } });

  for (const backend of ["folder", "state"]) {
    const moved = await cli("memory", "move", "--to", backend, "--json");
    expect(JSON.parse(moved.stdout)).toEqual([{ issue_id: "GH-1", to: backend, moved: 2, problems: [] }]);
    expect((await shown(project, "1")).journal).toEqual(before.journal.map((record) => ({ ...record, backend })));
  }
  expect(journalComments()).toEqual([]);
  expect(readdirSync(join(dir, ".git/harness/journal"), { recursive: true }).join()).not.toContain(".json");
});

it("flushes the snapshot to the state branch at a sprint's end and when a context is nearly full", async () => {
  const overflow = { status: 400, body: { error: { message: "This model's maximum context length is 8192 tokens" } } };
  let overflows = 1;
  const executor = ({ turn }) => [write("greet.sh", MENDED), turn === 1 && overflows-- > 0 ? overflow : report()];
  const { cli, github } = await clonedProject({
    config: { ...QUICK, plan: { sprint_size: 1 }, tasks: { max_parallel: 1 } },
    script: { planner: [[plan([task("T1"), task("T2")])]], executor },
  });
  const { code, output } = await cli("run", "1");
  expect(code, output).toBe(0);

  const history = git(github.gitDir, "log", "--reverse", "--patch", "harness-state", "--", snapshotPath("GH-1"));
  expect(history).toMatch(/nearly full[^]*It had changed greet\.sh[^]*A sprint ended[^]*deleted file/);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { oneLine } from "../../actions/lib/report/escape.js";
import { progressComment } from "../../actions/lib/report/progress.js";
import { aFinishedRun, aTask } from "../support/runs.js";
import { foreignText, SEEDED } from "./rendered.js";

const comment = (tasks, status = "running") =>
  progressComment(aFinishedRun({ status, phase: "executing", tasks }), { repoUrl: null, runUrl: null });
const graphs = (...args) => [...comment(...args).matchAll(/^```mermaid\n(.*?)\n```$/gms)].map(([, graph]) => graph);
const edgesIn = (graph) => graph.match(/t\d+ --> t\d+/g) ?? [];
const looksIn = (graph) => graph.match(/(?<=:::)\w+/g);
const task = (task_id, status, depends_on = [], more = {}) => aTask({ task_id, status, depends_on, ...more });

test("each live task is coloured by its status, and an arrow that others imply is left out", () => {
  const tasks = [
    task("end", "pending", ["A", "B", "C"]),
    task("A", "completed"),
    task("old", "blocked", ["A"], { replaced_by: ["B"] }),
    task("B", "in_progress", ["A"]),
    task("C", "blocked", ["A"]),
  ];
  const [graph] = graphs(tasks);
  expect(looksIn(graph)).toEqual(["done", "working", "blocked", "todo"]);
  expect(edgesIn(graph)).toEqual(["t0 --> t1", "t0 --> t2", "t1 --> t3", "t2 --> t3"]);
  expect(looksIn(graphs(tasks, "cancelled")[0])).toContain("stopped");
});

test("70 tasks are drawn around the work, with the whole graph folded", () => {
  const ids = Array.from({ length: 70 }, (_, index) => `T${index}`);
  const statusAt = (index) => (index < 30 ? "completed" : index === 30 ? "in_progress" : "pending");
  const [around, whole] = graphs(ids.map((id, index) => task(id, statusAt(index), ids.slice(0, index))));
  expect(around).toMatch(/30 tasks done.*T30<\/b> · in progress.*T35<.*34 more tasks/s);
  expect([looksIn(around).length, looksIn(whole).length, edgesIn(whole).length]).toEqual([8, 70, 69]);
});

test("a graph with more edges than Mermaid draws gives way, and the comment still fits", () => {
  const first = Array.from({ length: 35 }, (_, index) => `A${index}`);
  const title = "<".repeat(200);
  const tasks = first.flatMap((id) => [task(id, "pending"), task(`after-${id}`, "pending", first, { title })]);
  expect(graphs(tasks).map((graph) => looksIn(graph).length)).toEqual([7]);
  expect(comment(tasks).length).toBeLessThan(65_536);
});

test("a title stays text", () => {
  const syntax = fc.constantFrom('") --> x("', "%%{init: {}}%%", "$$x$$", "fa:fa-car", "#quot;", "direction TB");
  const property = fc.property(fc.oneof(foreignText.filter(Boolean), syntax), (title) => {
    const [, label] = /<br>(.*)"\):::done$/m.exec(graphs([aTask({ title })])[0]);
    expect(label.replace(/#\d+;/g, "x")).not.toMatch(/["#$%&*:;<>[\\\]_`]|direction\s/);
    const shown = label.replace(/#(\d+);/g, (_, unit) => String.fromCharCode(unit));
    expect(shown).not.toContain("$$");
    expect(shown.replaceAll("\u2060", "")).toBe(oneLine(title, 48));
  });
  fc.assert(property, { ...SEEDED, numRuns: 150 });
});

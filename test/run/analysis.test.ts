import { expect, test } from "vitest";
import { analysisProblem, finalAnalysis, goText, riskOf, tagsIn } from "../../actions/lib/run/analysis.js";
import { analysisSchema } from "../../actions/lib/run/protocol.js";
import { SCORES } from "../support/script.js";

const NOW = new Date("2026-01-05T10:00:00Z");
const UNASKED = { title: "Fold accents", clarifications: [] };
const ANSWERED = { ...UNASKED, clarifications: [{ questions: ["Which?"], replies: [{ author: "a", text: "All" }] }] };
const WAVED = { ...UNASKED, clarifications: [{ questions: ["Which?"], replies: [] }] };

const analysed = (changes = {}) =>
  analysisSchema.parse({
    type: "DEV",
    subtype: "NEW",
    scores: SCORES,
    specs: [{ id: "1", text: "Folds" }],
    ...changes,
  });
const unclear = { scores: { ...SCORES, goal_clarity: 2 } };

test.each([
  ["no doubt", {}, UNASKED, true],
  ["a medium risk", { scores: { ...SCORES, boundaries: 3 } }, UNASKED, true],
  ["a low score", unclear, UNASKED, false],
  ["a high risk beside top scores", { risks: [{ dimension: "feasibility", level: "high" }] }, UNASKED, false],
  ["a high interface risk", { scope: { interface_risk: "high" } }, UNASKED, false],
  ["a question beside top scores", { questions: ["Which?"] }, UNASKED, false],
  ["a high risk that a person has answered for", unclear, ANSWERED, true],
  ["a further question", { questions: ["And?"] }, ANSWERED, false],
  ["a question after being told to go on", { questions: ["And?"] }, WAVED, true],
])("go or no-go with %s", (_, changes, run, go) => {
  expect(finalAnalysis(analysed(changes), run, NOW).go).toBe(go);
});

test("the analyst cannot talk a low score down to a low risk", () => {
  const analysis = analysed({ ...unclear, risks: [{ dimension: "goal_clarity", level: "low" }] });
  expect(riskOf(analysis, "goal_clarity")).toBe("high");
});

test.each([
  [unclear, /high for: goal clarity\. Ask the questions/],
  [{ specs: [] }, /at least one spec/],
  [{ questions: Array(11).fill("Why?") }, /10 questions/],
])("an analysis that nobody could act on goes back (%#)", (changes, problem) => {
  expect(analysisProblem(analysed(changes), UNASKED)).toMatch(problem);
});

test("specs are numbered in order, and the title's tags win", () => {
  const specs = ["a", "b"].map((text) => ({ id: "SPEC-7", text }));
  expect(finalAnalysis(analysed({ specs }), { ...UNASKED, title: "[research] [Fix] Why?" }, NOW)).toMatchObject({
    type: "RESEARCH",
    subtype: "FIX",
    specs: [{ id: "SPEC-1" }, { id: "SPEC-2" }],
  });
});

test.each([
  ["[DEV/ENHANCE] Faster", "DEV", "ENHANCE"],
  ["【SKILL_OPT】 提示", "SKILL-OPT", undefined],
  ["Crash in options[fix]", undefined, undefined],
  ["Research the fix [urgent]", undefined, undefined],
])("the tags of %j", (title, type, subtype) => {
  expect(tagsIn(title)).toEqual({ type, subtype });
});

test.each([
  ["go", {}],
  ["no-go", { questions: ["Which?"] }],
  ["refused", { scope: { refusal: "It is no change to code." } }],
])("readers are told of an analysis: %s", (verdict, changes) => {
  expect(goText(finalAnalysis(analysed(changes), UNASKED, NOW))).toBe(verdict);
});

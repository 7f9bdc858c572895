import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { readCalls, repairArguments } from "../../actions/lib/agent/calls.js";
import { toolSchema } from "../../actions/lib/agent/tools/tool.js";
import { reviewSchema } from "../../actions/lib/run/protocol.js";

const SEEDED = { seed: 11, numRuns: 300 };
const SCHEMA = toolSchema(z.object({ content: z.string(), items: z.array(z.object({ count: z.number() })) }));
const awkward = fc.string({ unit: fc.constantFrom("}{", '"', "\\", "\n", "```", "[1]", "{}", "é", " ", "//") });
const meant = fc.record({
  content: fc.oneof(fc.string(), fc.json(), awkward),
  items: fc.array(fc.record({ count: fc.nat() })),
});

test.each([
  ["as they are", (value) => JSON.stringify(value)],
  ["twice", (value) => JSON.stringify(value).repeat(2)],
  ["wrapped", (value) => JSON.stringify({ arguments: value })],
  ["wrapped as a string", (value) => JSON.stringify({ name: "tool", arguments: JSON.stringify(value) })],
  ["with an array as a string", (value) => JSON.stringify({ ...value, items: JSON.stringify(value.items) })],
  ["fenced", (value) => "```json\n" + JSON.stringify(value) + "\n```"],
  ["without the last brace", (value) => JSON.stringify(value).slice(0, -1)],
])("arguments sent %s come out as they were meant", (_shape, write) => {
  const property = fc.property(meant, (value) => {
    expect(repairArguments(write(value), SCHEMA)).toEqual(value);
  });
  fc.assert(property, SEEDED);
});

test("two objects that differ are not guessed between", () => {
  expect(repairArguments('{"content":"a"}{"content":"b"}', SCHEMA)).toBeNull();
});

test("any text gives an object or null", () => {
  const property = fc.property(fc.oneof(fc.string(), fc.json(), awkward), (text) => {
    expect(repairArguments(text, SCHEMA) ?? {}).toEqual(expect.any(Object));
  });
  fc.assert(property, SEEDED);
});

test("numbers, booleans and choices in the wrong form are read, and null means absent", () => {
  const written = {
    verdict: "fail",
    summary: "12",
    files_affected: "{id}",
    feedback: [{ file: null, line: "12", severity: "Major", issue: "true" }],
    rulings: [{ criterion: "1", met: "false" }],
  };
  expect(repairArguments(JSON.stringify(written), toolSchema(reviewSchema))).toEqual({
    ...written,
    verdict: "FAIL",
    feedback: [{ line: 12, severity: "major", issue: "true" }],
    rulings: [{ criterion: "1", met: false }],
  });
});

test("keeps text as text where a server's schema allows several types", () => {
  const schema = { type: "object", properties: { page: { type: ["string", "null"] } } };
  expect(repairArguments('{"page": "123"}', schema)).toEqual({ page: "123" });
});

test("arguments that end inside a string are never run, whatever the finish reason", () => {
  const schema = z.object({ content: z.string() });
  const tools = [{ name: "write", schema, parameters: toolSchema(schema) }];
  const read = (json) =>
    readCalls({ finishReason: "tool_calls", toolCalls: [{ name: "write", arguments: json }] }, tools)[0];
  const property = fc.property(awkward, fc.nat(), (content, at) => {
    const written = JSON.stringify(content).slice(0, -1);
    expect(read(`{"content": ${written.slice(0, 1 + (at % written.length))}`).problem).toContain("cut off");
    expect(read(`{"content": ${written}"}`).value).toEqual({ content });
  });
  fc.assert(property, SEEDED);
  expect(read(`{"content": "whole"`).value).toEqual({ content: "whole" });
  expect(read(`{'content': 'half`).problem).toContain("cut off");
});

test("a schema keeps its bounds, but not those that every integer has", () => {
  const { properties } = toolSchema(z.object({ score: z.number().min(1).max(5), line: z.number().int() }));
  expect(JSON.parse(JSON.stringify(properties))).toEqual({
    score: { type: "number", minimum: 1, maximum: 5 },
    line: { type: "integer" },
  });
});

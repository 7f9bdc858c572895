import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { placesIn } from "../../../actions/lib/agent/code/mentions.js";
import { definitionsIn } from "../../../actions/lib/agent/code/symbols.js";
import { codeSections } from "../../../actions/lib/agent/roles/files.js";
import { runPlanner } from "../../../actions/lib/agent/roles/planner.js";
import { assignmentFor } from "../../../actions/lib/pipeline/assignment.js";
import { tempDir } from "../../support/repository.js";
import { call, execute, openingOf, report, runWith, scriptedAgent, TASK } from "../scripted-agent.js";

const TRACKED = [
  "a.js",
  "src/a.js",
  "lib/index.js",
  "src/shop/cart.py",
  "main/com/shop/Cart.java",
  "old/Cart.java",
  "bin/test",
];

test.each([
  ["See `src/a.js`, or a.js.", ["src/a.js", "a.js"]],
  ["src/a.js:3-9 and src/a.js#L10-L20", ["src/a.js 3 9", "src/a.js 10 20"]],
  ["https://github.com/o/r/blob/v1/x/src/a.js?plain=1#L4C2-L6C9", ["src/a.js 4 6"]],
  ["at f (file:///home/me/app/src/a.js:3:14)", ["src/a.js 3 3"]],
  ["at C:\\app\\src\\a.js:line 7", ["src/a.js 7 7"]],
  ['File "/venv/site-packages/shop/cart.py", line 12, in total', ["src/shop/cart.py 12 12"]],
  ["at com.shop.Cart$Line.total(Cart.java:40)", ["main/com/shop/Cart.java 40 40"]],
  ["cart.py(5): total()", ["src/shop/cart.py 5 5"]],
  ["at /app/node_modules/express/lib/index.js:3:1, in a test", []],
])("%s points to %j", (text, expected) => {
  const shown = placesIn(text, TRACKED).map(({ path, lines }) => [path, ...Object.values(lines ?? {})].join(" "));
  expect(shown).toEqual(expected);
});

test.each([
  [
    "a.ts",
    "export async function total(a) {\n  if (a) {\n  }\n}\nclass Cart {\n  add(line: Line): void {",
    "total Cart add",
  ],
  ["a.js", "function cors() {\n}\ncors()(req, function (err) {", "cors"],
  ["a.py", "LIMIT = 3\nclass Cart:\n    async def add(self):\n        print(1)", "LIMIT Cart add"],
  ["a.go", "type Cart struct {\n}\nfunc (c *Cart) Add(n int) error {", "Cart Add"],
  ["a.rs", "pub(crate) struct Cart;\n    pub const fn add() {", "Cart add"],
  ["A.java", "public final class Cart {\n  public List<Line> lines(int n) throws X {\n    for (;;) {", "Cart lines"],
  ["a.c", "static char *name_of(int n)\n{\n  return f(n);", "name_of"],
])("the symbols of %s are found", (path, text, names) => {
  expect(definitionsIn({ path, lines: text.split("\n") }).map(({ name }) => name)).toEqual(names.split(" "));
});

const step = (n) => `function step${n}() {\n  return "result ${n};";\n}\n`;
const STEPS = Array.from({ length: 1_000 }, (_, n) => step(n)).join("");
const FILES = {
  "src/steps.js": STEPS,
  "src/a.js": "const named = 1;\n",
  "docs/use.md": "# Use\n\nYou recieve it.\n",
  "todo/a.md": "# Spell recieve right\n\n<!-- named -->\n",
};

async function sectionsFor(title, text, settings = {}) {
  const { context } = await scriptedAgent("planner", [], { files: FILES, settings });
  return codeSections(context, title, [{ rendered: text }]);
}

test.each(["It fails at src/steps.js:1502.", "`step500` fails."])("%s shows that function alone", async (text) => {
  const { excerpts, outline } = await sectionsFor("A crash", text);
  expect(excerpts).toBe(
    '## Part of src/steps.js (3000 lines), as it is now\n```\n1501\tfunction step500() {\n1502\t  return "result 500;";\n1503\t}\n```',
  );
  expect(outline).toMatch(/^## Outline.*\n```\nsrc\/steps\.js step0:1 /);
});

test("of many named files, only the first are shown, and a line in any of them", async () => {
  const paths = Array.from({ length: 20 }, (_, n) => `parts/${n}.txt`);
  const { context } = await scriptedAgent("planner", [], {
    files: Object.fromEntries(paths.map((path) => [path, "A part\n"])),
  });
  const { excerpts } = await codeSections(context, "Parts", ["parts/12.txt", `${paths.join(" ")}:1`]);
  const shown = excerpts.match(/(?<=The file parts\/)\d+/g).map(Number);
  expect(shown).toEqual([19, 12, 0, 1, 2, 3, 4, 5, 6]);
});

test("a rare word finds its line, and hidden text points nowhere", async () => {
  const { excerpts } = await sectionsFor("Spell recieve right", "<!-- src/a.js -->");
  expect(excerpts).toContain("3\tYou recieve it.");
  expect(excerpts).not.toContain("named");
});

test.each(["maxAge is wrong", 'It sends "Max-Age: -5"'])(
  "%s finds the code, however often tests say it",
  async (text) => {
    const line = "send('Max-Age', maxAge, Max, Age);\n";
    const files = { "lib/a.js": line, "lib/b.js": "Max + Age;\n".repeat(4), "test/a.js": line.repeat(4) };
    const { context } = await scriptedAgent("planner", [], { files });
    const { excerpts } = await codeSections(context, "A fault", [{ rendered: text }]);
    expect(excerpts.match(/\w+\/\w\.js/g)).toEqual(["lib/a.js"]);
  },
);

test("the room follows the model's context, and a small model gets no line numbers", async () => {
  const text = Array.from({ length: 30 }, (_, n) => `src/steps.js:${n * 90 + 1}-${n * 90 + 40}`).join(" ");
  const large = await sectionsFor("Many", text);
  const small = await sectionsFor("Many", text, { context_tokens: 8_000, small_model: true });
  expect(large.excerpts.length).toBeGreaterThan(15_000);
  expect(large.excerpts.length).toBeLessThan(20_000);
  expect(small.excerpts.length).toBeLessThan(2_200);
  expect(small.excerpts).toContain("\nfunction step0() {\n");
});

test("files that are binary, untracked, gone, locks or outside the repository are left out", async () => {
  const { context, dir } = await scriptedAgent("planner", [], { files: { "a.bin": "a\0b", "yarn.lock": "a" } });
  const outside = join(tempDir(), "private");
  writeFileSync(outside, "private");
  symlinkSync(outside, join(dir, "link.js"));
  writeFileSync(join(dir, ".env"), "private");
  context.repository.files.push("link.js", "gone.js");
  expect((await codeSections(context, "private", ["a.bin .env gone.js link.js:1 yarn.lock"])).excerpts).toBe("");
});

test("the planner is shown the files that the issue names", async () => {
  const plan = call("submit_plan", { summary: "Greet", tasks: [TASK] });
  const { context, requests } = await scriptedAgent("planner", [plan], { files: FILES });
  const issue = { title: "Mend src/a.js", body: "" };
  await runPlanner(context, { issue, commands: { setup: null, ci: null }, judge: async () => null });
  expect(openingOf(requests[0])).toContain("const named = 1;");
});

test("the executor is told the analyst's findings, and shown their lines", async () => {
  const { context, requests } = await scriptedAgent("executor", [report()], { files: FILES });
  const analysis = { findings: ["src/steps.js:2102 is off by one"], scope: { modules: [] }, experiments: [] };
  const work = { task: { ...TASK, inputs: [] } };
  const { current } = assignmentFor({ ...runWith({ tasks: [] }), analysis }, context.config, work, "trace", 1);
  await execute(context, { current });
  expect(openingOf(requests[0])).toMatch(/is off by one.*result 700;/s);
});

test("an issue that is one enormous word is read", async () => {
  expect((await sectionsFor("A crash", `"${"aB".repeat(32_000)} is a step500"`)).excerpts).toContain("result 500");
});

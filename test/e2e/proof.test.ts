import { createServer } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { ADDS, calculator, DOUBLES, FIXED, HEAD, RIGHT_WORK, testOf, withTests } from "../support/calculator.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { MENDED, plan, report, task, write } from "../support/script.js";

const once =
  (...edits) =>
  (_, round) => [...(round === 0 ? edits : []), report()];
const GUARD = testOf("doubles two", "assert.equal(calc.double(2), 4);");

describe.skipIf(lacks("the proof, end to end", "bwrap"))("the proof", () => {
  it("names a new test in an existing file, tells it from a guard, and warns of nothing", async () => {
    const { run, body, stdout, told, count } = await calculator({
      executor: once(write("calc.js", FIXED), withTests(ADDS, DOUBLES, GUARD)),
    });

    expect(run.proof).toMatchObject({
      kind: "proven",
      tests: [{ name: "test/calc.test.js > doubles", weak: false }],
      guards: ["test/calc.test.js > doubles two"],
    });
    for (const text of [body(), stdout, told("reviewer")]) expect(text).toContain("doubles` fails without the change");
    expect(body()).not.toMatch(/⚠|Needs a look/);
    expect(count("executor")).toBe(1);
  });

  it("sends back work whose tests pass without it, and takes the test that then proves it", async () => {
    const executor = [
      [write("calc.js", FIXED), withTests(ADDS, GUARD), report()],
      [withTests(ADDS, GUARD, DOUBLES), report()],
    ];
    const { run, told, count } = await calculator({ executor });

    expect(told("executor")).toMatch(/Nothing proves the change[^]*pass without the change: .*doubles two/);
    expect([run.proof.kind, count("reviewer")]).toEqual(["proven", 1]);
  });

  it.each([
    ["changes nothing more", () => [], 2],
    ["keeps adding guards", (round) => [withTests(ADDS, GUARD.repeat(round + 1))], 3],
  ])("publishes it as not proven when the executor %s", async (_, again, rounds) => {
    const executor = (_, round) => [
      ...(round === 0 ? [write("calc.js", FIXED), withTests(ADDS, GUARD)] : again(round)),
      report(),
    ];
    const { code, output, body, count } = await calculator({ executor });

    expect([code, count("executor")]).toEqual([0, rounds]);
    expect(body()).toContain("**⚠ not proven");
    expect(output).toMatch(/succeeded, but not proven[^]*Warning: Not proven/);
    expect(output).not.toContain("every check passes");
  });

  it("says so in the commit status, and does not take a check of the docs for proof of the source", async () => {
    const acceptance_criteria = [{ description: "It is documented", command: "grep -q hello README.md" }];
    const planner = [[plan([task("T1", { acceptance_criteria })])]];
    const executor = once(write("greet.sh", MENDED), write("README.md", "It says hello.\n"));
    const project = await hostedProject({ config: ONE_ROUND, script: { planner, executor } });
    await project.label();

    const [status] = project.github.statuses(project.state().published_commits.at(-1));
    expect(status.description).toContain("not proven");
  });

  it.each([
    [
      "asserts",
      "assert.equal(half(4), 2);",
      { kind: "proven", tests: [{ weak: true }] },
      /weakly proven[^]*Weaker proof/,
    ],
    ["asserts nothing", "half(4);", { kind: "unproven", hollow: ["test/half.test.js > halves"] }, /assert nothing/],
  ])("marks a test of a new module that %s", async (_, line, proof, words) => {
    const test = `${HEAD}const half = require("../half.js");\n${testOf("halves", line)}`;
    const { run, body } = await calculator({
      executor: once(write("half.js", "module.exports = (a) => a / 2;\n"), write("test/half.test.js", test)),
    });

    expect(run.proof).toMatchObject(proof);
    expect(body()).toMatch(words);
  });

  it("takes no skipped test for proof", async () => {
    const { run } = await calculator({
      executor: once(write("calc.js", FIXED), withTests(ADDS, DOUBLES.replace("test(", "test.skip("))),
    });

    expect(run.proof).toMatchObject({ kind: "unproven", skipped: ["test/calc.test.js > doubles"] });
  });

  it("does not count a criterion as met when its runner finds no test", async () => {
    const criteria = ["node --test --test-name-pattern=doubles test/calc.test.js"];
    const executor = [
      [write("calc.js", FIXED), report()],
      [withTests(ADDS, DOUBLES), report()],
    ];
    const { code, told } = await calculator({ criteria, executor });

    expect([code, told("executor")]).toEqual([0, expect.stringContaining("The test runner ran no test")]);
  });

  it("does not take a failure by luck on the base for proof", async () => {
    let requests = 0;
    const server = createServer((_, response) => response.writeHead(requests++ === 0 ? 500 : 200).end());
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close());
    const { port } = server.address();
    const criteria = [`node -e 'fetch("http://127.0.0.1:${port}").then(({ ok }) => process.exit(ok ? 0 : 1))'`];
    const { run } = await calculator({
      criteria,
      config: { sandbox: { ports: [port] } },
      executor: once(write("calc.js", FIXED)),
    });

    expect(run.tasks[0].acceptance_criteria[0]).toMatchObject({
      before: { passed: false },
      without_change: { passed: true },
    });
    expect(run.proof.kind).toBe("unproven");
  });

  it.each([
    ["a refactor", "Refactor add", write("calc.js", FIXED.replace("a * 2", "2 + a"))],
    ["docs only", "Explain add", write("README.md", "It adds.\n")],
    ["tests only", "Cover double", withTests(ADDS, GUARD)],
  ])("calls %s what it is, with no warning and no second round", async (words, title, edit) => {
    const { body, count } = await calculator({
      files: { "issues/greet.md": `# ${title}\n\nPlease.\n` },
      executor: once(edit),
    });

    expect(body()).toContain(`· ${words}**`);
    expect([body().includes("⚠"), count("executor")]).toEqual([false, 1]);
  });

  it.each([
    [{}, { noticed: 1, unnoticed: ["calc.js:1"] }, /No check notices.*`calc.js:1`/],
    [{ undo_ms: 0 }, { noticed: 0, not_tried: ["calc.js:1", "calc.js:3"] }, /no time.*`calc.js:1`, `calc.js:3`/],
  ])("undoes each hunk, within %j", async (ci, undo, words) => {
    const source = `${FIXED.replace("a + b", "Math.abs(a + b)")}\n// A comment needs no test.\n`;
    const { run, body, told } = await calculator({
      config: { ci },
      executor: once(...RIGHT_WORK, write("calc.js", source)),
    });

    expect(run.proof.undo).toMatchObject(undo);
    for (const text of [body(), told("reviewer")]) expect(text).toMatch(words);
  });

  it("shows a changed assertion, a changed check script, a credential and a new dependency to everyone", async () => {
    const token = ["ghp", "madeUp0".repeat(6)].join("_");
    const { run, body, stdout, told } = await calculator({
      files: { "package.json": "{}" },
      config: { setup: { command: "" }, ci: { command: "bash ci.sh && node --test" } },
      executor: once(
        write("calc.js", `${FIXED}// ${token}\n`),
        withTests(ADDS.replace("equal(calc.add(1, 2), 3)", "ok(calc.add(1, 2))"), DOUBLES),
        write("package.json", '{ "dependencies": { "left-pad": "1" } }'),
        write("ci.sh", "true\n"),
      ),
    });

    for (const text of [body(), stdout, told("reviewer")]) {
      expect(text).toMatch(/`test\/calc.test.js:6`[^]*- +assert.equal\(calc.add\(1, 2\), 3\);\n *\+ +assert.ok/);
      expect(text).toMatch(
        /`ci.sh`, which a check runs[^]*`calc.js:4` adds what looks like a credential[^]*`left-pad`/,
      );
    }
    expect(JSON.stringify(run) + body()).not.toContain(token);
  });

  it.skipIf(lacks("inline tests", "cargo"))("counts a test inside a Rust source file", async () => {
    const lib = (body, tests) =>
      `pub fn double(a: i32) -> i32 {\n    ${body}\n}\n\n#[cfg(test)]\nmod tests {\n${tests.map(([name, a]) => `    #[test]\n    fn ${name}() {\n        assert_eq!(super::double(${a}), ${2 * a});\n    }\n`).join("")}}\n`;
    const { run } = await calculator({
      criteria: ["cargo check"],
      files: {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": lib("a + 2", [["two", 2]]),
      },
      config: { ci: { command: "cargo test --lib" } },
      executor: once(
        write(
          "src/lib.rs",
          lib("a * 2", [
            ["two", 2],
            ["five", 5],
          ]),
        ),
      ),
    });

    expect(run).toMatchObject({
      proof: { tests: [{ name: expect.stringMatching(/tests::five$/), weak: false }] },
      flags: [],
    });
  });
});

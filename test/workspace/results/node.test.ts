import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { MODES, project } from "./fixture.js";

const MODULES = realpathSync("node_modules");
const NODES = new Set(
  execFileSync("bash", ["-c", "type -ap node"], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((path) => realpathSync(path)),
);
const withRunners = (files) => project(files, { mounts: [{ source: MODULES, target: MODULES }] });

const SUITE = `
describe("sum", () => {
  it("adds", () => { throw new Error("wrong"); });
  it("adds", () => {});
  it.skip("waits", () => {});
  it("sees no hook", () => { if (/hook/.test(process.env.NODE_OPTIONS)) throw new Error("hooked"); });
});
`;
const resultsOf = (file) => ({
  [`${file} > sum > adds`]: "failed",
  [`${file} > sum > adds (#2)`]: "passed",
  [`${file} > sum > waits`]: "skipped",
  [`${file} > sum > sees no hook`]: "passed",
});

describe.each([...NODES])("node:test on %s", (node) => {
  const header = 'import { describe, it } from "node:test";';

  test("keeps the repository's reporter, and reports files that break", async () => {
    const { run } = await project({
      "a.test.mjs": `${header}${SUITE} it("later", { todo: true }, () => { throw new Error(); });`,
      "broken.test.mjs": 'import "missing";',
      "crash.test.mjs": `${header} it("red", () => { throw 1; });
        it("exits", () => new Promise(() => setTimeout(process.exit, 100, 1)));`,
    });
    const { tests, errors, output } = await run(`${node} --test --test-reporter=dot`);
    expect(tests).toEqual({
      ...resultsOf("a.test.mjs"),
      "a.test.mjs > later": "skipped",
      "crash.test.mjs > red": "failed",
    });
    expect(errors).toEqual(["broken.test.mjs failed outside its tests", "crash.test.mjs ended early"]);
    expect(output).toMatch(/^[.X]+\n/);
  });

  test("stays out of the coverage report", async () => {
    const { run } = await project({ "a.test.mjs": `${header} it("a");` });
    const { output } = await run(`${node} --test --experimental-test-coverage`);
    expect(output).toContain("all files");
    expect(output).not.toContain("hook");
  });

  test("reads a file that is run directly", async () => {
    const { run } = await project({ "a.mjs": header + SUITE });
    const { tests, errors } = await run(`${node} a.mjs`);
    expect({ tests, errors }).toEqual({ tests: resultsOf("a.mjs"), errors: [] });
  });
});

test.each(MODES)("a script that sets NODE_OPTIONS is read, and says what a failure cut short (%s)", async (mode) => {
  const scripts = { test: "npm run unit && echo linted", unit: "NODE_OPTIONS=--no-warnings node --test && echo done" };
  const files = {
    "package.json": JSON.stringify({ scripts }),
    "a.test.js": `const { describe, it } = require("node:test");${SUITE}`,
  };
  const { tests, errors } = await (await project(files, { mode })).run("npm test");
  expect(tests).toEqual(resultsOf("a.test.js"));
  expect(errors).toEqual(["test", "unit"].map((name) => `package.json: the rest of the script "${name}" did not run`));
});

test.skipIf(lacks("results under pnpm", "pnpm"))("pnpm goes on to the next package", async () => {
  const member = (name, dependencies) => ({
    [`${name}/package.json`]: JSON.stringify({ name, dependencies, scripts: { test: "node --test" } }),
    [`${name}/a.test.js`]: `const { describe, it } = require("node:test");${SUITE}`,
  });
  const { run } = await project({
    "pnpm-workspace.yaml": "packages: [a, b]",
    ...member("a"),
    ...member("b", { a: "workspace:*" }),
  });
  const { tests, errors, exitCode } = await run("pnpm -r test");
  expect(tests).toEqual({ ...resultsOf("a/a.test.js"), ...resultsOf("b/a.test.js") });
  expect({ errors, exitCode }).toEqual({ errors: [], exitCode: 1 });
});

test("jest goes on past bail, and a missed coverage threshold is an error", async () => {
  const jest = { bail: 1, transform: {}, coverageProvider: "v8", coverageThreshold: { global: { functions: 100 } } };
  const { run } = await withRunners({
    "package.json": JSON.stringify({ jest }),
    "unused.js": "exports.unused = function unused() {};",
    "a.test.js": `require("./unused.js");${SUITE}`,
    "broken.test.js": 'require("missing");',
  });
  const { tests, errors, exitCode } = await run(`${MODULES}/.bin/jest -i --coverage`);
  expect(tests).toEqual(resultsOf("a.test.js"));
  expect(errors).toEqual(["Coverage is below its threshold", "broken.test.js failed outside its tests"]);
  expect(exitCode).toBe(1);
});

test("vitest keeps the config's reporters, goes on past bail, and reports an unhandled error", async () => {
  const { run } = await withRunners({
    "vitest.config.mjs": 'export default { test: { globals: true, bail: 1, reporters: ["tap-flat"] } };',
    "a.test.js": `${SUITE} it.fails("expected", () => { Promise.reject(new Error()); throw new Error(); });`,
    "broken.test.js": 'import "missing";',
  });
  const { tests, errors, output } = await run(`${MODULES}/.bin/vitest`);
  expect(tests).toEqual({ ...resultsOf("a.test.js"), "a.test.js > expected": "skipped" });
  expect(errors).toEqual(["broken.test.js failed outside its tests", "vitest caught an unhandled error"]);
  expect(output).toContain("TAP version");
});

describe("mocha", () => {
  test.each(["--no-warnings", "--parallel --jobs 2"])("goes on past --bail %s", async (flags) => {
    const { run } = await withRunners({ "test/a.js": SUITE });
    const { tests, errors, exitCode } = await run(`${MODULES}/.bin/mocha --bail --reporter dot ${flags}`);
    expect({ tests, errors, exitCode }).toEqual({ tests: resultsOf("test/a.js"), errors: [], exitCode: 1 });
  });

  test("reports a hook that fails, and the tests that it kept from running", async () => {
    const { run } = await withRunners({
      "test/a.js": 'describe("a", () => { before(() => { throw new Error(); }); it("b"); });',
    });
    const { errors } = await run(`${MODULES}/.bin/mocha`);
    expect(errors).toEqual(["mocha ended early", 'test/a.js > a > "before all" hook for "b" failed']);
  });
});

test.skipIf(lacks("the results of bun test", "bun"))(
  "bun test is read, and a file that does not load is an error",
  async () => {
    const { run } = await project({
      "a.test.js": 'test("good", () => {}); test("bad", () => { throw 1; }); test.skip("later", () => {});',
      "b.test.js": 'require("./absent.js");',
    });
    expect(await run("bun test")).toMatchObject({
      tests: { "a.test.js > good": "passed", "a.test.js > bad": "failed", "a.test.js > later": "skipped" },
      errors: ["b.test.js has an error outside its tests"],
    });
  },
);

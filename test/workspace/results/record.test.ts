import { describe, expect, test } from "vitest";
import { MODES, project } from "./fixture.js";

const report = (cases) => `<?xml version="1.0"?><testsuites><testsuite name="s">${cases}</testsuite></testsuites>`;
const GREEN = report('<testcase name="a"/>');
const REPORTS = { reports: ["*.xml"] };

describe.each(MODES)("in the sandbox mode %s", (mode) => {
  test("a script with no runner has no results, and runs as it does unrecorded", async () => {
    const { run, checkout } = await project({ Makefile: "PYTHONPATH ?= src\nall:;@echo $(PYTHONPATH)" }, { mode });
    const script =
      'echo "$# ${NODE_OPTIONS:-none}"; command -v make >/dev/null && make; type -t cargo pdm hatch; nowhere';
    const plain = await checkout.run(script, "write", { timeoutMs: 60_000 });
    expect(await run(`set +e; ${script}`)).toMatchObject({ output: plain.output, exitCode: 127, results: null });
    expect((await run("make")).output).toBe("src\n");
  });

  test("only reports that the command wrote are read, and none through a link", async () => {
    const { run } = await project({ "committed.xml": GREEN, "green.txt": GREEN }, { mode });
    expect((await run("cp green.txt earlier.xml", REPORTS)).tests).toEqual({ "s > a": "passed" });
    const links = "cp green.txt ~/out.xml; ln -s ~/out.xml link.xml; ln -s ~ folder; mkfifo pipe.xml";
    expect((await run(`mv committed.xml moved.xml; ${links}`, REPORTS)).results).toBeNull();
  });
});

test("a report's tests keep their status, and two with one title stay apart", async () => {
  const cases = `<testcase classname="C" name="1 &lt; 2"><failure message="no"><![CDATA[<testcase name="ghost"/>]]></failure></testcase>
    <testcase classname="C" name="1 &lt; 2"/><testcase name="crash"><error/></testcase>
    <testsuite name="inner"><testcase name="takes Thing@1b6d3586"><skipped/></testcase></testsuite>`;
  const { run } = await project({ "report.txt": report(cases) });
  const { tests, errors } = await run(
    "cp report.txt a.xml; head -c 150 a.xml >cut.xml; truncate -s 65M huge.xml",
    REPORTS,
  );
  expect(tests).toEqual({
    "s > C > 1 < 2": "failed",
    "s > C > 1 < 2 (#2)": "passed",
    "s > crash": "failed",
    "s > inner > takes Thing@…": "skipped",
  });
  expect(errors).toEqual(["cut.xml is too large, or is not JUnit XML", "huge.xml is too large, or is not JUnit XML"]);
});

test("a report of 12,808 tests is read whole", async () => {
  const cases = Array.from({ length: 12_808 }, (_, index) => `<testcase name="t${index}" time="0.1"/>`);
  const { run } = await project({ "report.txt": report(cases.join("\n")) });
  expect((await run("cp report.txt a.xml", REPORTS)).results.tests.size).toBe(12_808);
});

test("a test that runs twice has failed if it failed once", async () => {
  const { run } = await project({ "a.js": 'require("node:test")("a", () => { if (process.env.RED) throw 1; });' });
  expect((await run("node a.js; RED=1 node a.js || node a.js")).tests).toEqual({ "a.js > a": "failed" });
});

test("each environment that tox says has failed is an error of its own", async () => {
  const { run } = await project({
    "report.txt": GREEN,
    "tox.txt": "  docs: FAIL code 1 (2 seconds)\n  py: OK (1 seconds)\n",
  });
  expect((await run("cp report.txt a.xml; cat tox.txt; exit 1", REPORTS)).errors).toEqual([
    "tox's environment docs failed",
  ]);
});

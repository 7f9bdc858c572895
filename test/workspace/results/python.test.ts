import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { MODES, project } from "./fixture.js";

describe.skipIf(lacks("pytest's results", "pytest"))("pytest", () => {
  const files = {
    "src/library.py": "ANSWER = 42\n",
    "tests/test_broken.py": "import missing\n",
    "tests/inner.py": "def test_inner(): assert False\n",
    "tests/test_a.py": `
import os, subprocess, sys, pytest, library
def test_red(): assert False
@pytest.mark.parametrize("n", [1, 2])
def test_each(n): assert n == 1
@pytest.mark.xfail
def test_expected(): assert False
@pytest.mark.skip
def test_skipped(): pass
@pytest.fixture
def leaky():
    yield
    raise OSError
def test_teardown(leaky): pass
def test_starts_pytest():
    assert os.environ["PYTHONPATH"] == "src"
    assert subprocess.call([sys.executable, "-m", "pytest", "tests/inner.py"]) == 1
    assert pytest.main(["tests/inner.py"]) == 1
`,
  };

  test.each(MODES)("goes on past -x and a broken file, and leaves out what tests start (%s)", async (mode) => {
    const { run, checkout } = await project(files, { mode });
    const { tests, errors, exitCode } = await run("PYTHONPATH=src pytest -qx >/dev/null");
    expect(tests).toEqual({
      "tests/test_a.py::test_red": "failed",
      "tests/test_a.py::test_each[1]": "passed",
      "tests/test_a.py::test_each[2]": "failed",
      "tests/test_a.py::test_expected": "skipped",
      "tests/test_a.py::test_skipped": "skipped",
      "tests/test_a.py::test_teardown": "failed",
      "tests/test_a.py::test_starts_pytest": "passed",
    });
    expect(errors).toEqual(["tests/test_broken.py could not be collected"]);
    expect(exitCode).toBe(1);
    expect(await checkout.newFiles()).toEqual([]);
  });

  test("reports a crash that follows a failing test", async () => {
    const { run } = await project({ "test_a.py": "import os\ndef test_a(): assert 0\ndef test_b(): os._exit(1)\n" });
    expect(await run("pytest")).toMatchObject({
      tests: { "test_a.py::test_a": "failed" },
      errors: ["pytest ended early"],
    });
  });
});

describe.skipIf(lacks("unittest's results", "python3"))("unittest", () => {
  test("reads subtests, goes on past -f, and reports what could not run", async () => {
    const { run } = await project({
      "test_broken.py": "import missing\n",
      "test_a.py": `
import unittest
class A(unittest.TestCase):
    def test_each(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
    def test_green(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.skip("no")
    def test_skipped(self): pass
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never(self): pass
`,
    });
    const { tests, errors } = await run("python3 -m unittest discover -f");
    expect(tests).toEqual({
      "test_a.A.test_each": "failed",
      "test_a.A.test_each (n=2)": "failed",
      "test_a.A.test_green": "passed",
      "test_a.A.test_expected": "skipped",
      "test_a.A.test_skipped": "skipped",
    });
    expect(errors).toEqual(["setUpClass (test_a.B) could not be run", "test_broken could not be run"]);
  });

  test("keeps the PYTHONPATH of ci.env, and the repository's own sitecustomize", async () => {
    const files = { "lib/sitecustomize.py": "print('customized')\n" };
    const { run } = await project(files, { env: { PYTHONPATH: "lib" } });
    expect(await run("python3 -c pass")).toMatchObject({ output: "customized\n", results: null });
  });
});

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { hunksBetween, readChange, withHunks, withoutSource } from "../../actions/lib/evidence/change.js";
import { flagsIn } from "../../actions/lib/evidence/flags.js";
import { copiedNames } from "../../actions/lib/evidence/shortcuts.js";
import { Git } from "../../actions/lib/git/git.js";
import { commitFiles, createRepository } from "../support/repository.js";

async function changeOf(before, after) {
  const { dir, commit: base } = createRepository({ "README.md": "", ...before });
  const git = new Git(`${dir}/.git`, process.env);
  return { git, base, files: await readChange(git, base, commitFiles(dir, after, "Change")) };
}

const flagged = async (path, old, next) =>
  flagsIn((await changeOf(old === null ? {} : { [path]: old }, { [path]: next })).files, {
    issue: "",
    commands: [],
    copied: [],
  });

it("all hunks give the new text, and none the old", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "c", ""), { maxLength: 12 });
  const property = fc.property(lines, lines, (old, next) => {
    const file = { old: { lines: old }, new: { lines: next } };
    expect([withHunks(file, hunksBetween(old, next)), withHunks(file, [])]).toEqual([next, old]);
  });
  fc.assert(property, { seed: 7 });
});

it.each([
  [
    "a.py",
    'def f():\n    """Old."""\n    return 1\n',
    'def f():\n    """New.\n\n    More."""\n    return 1  # One.\n',
    "docs",
  ],
  ["a.py", 'TEXT = (\n    """a"""\n)\n', 'TEXT = (\n    """b"""\n)\n', "source"],
  ["a.js", 'f("http://a");\n', 'f("http://b");\n', "source"],
  ["a.js", "f();\r\n", "/* Why. */\r\nf();\r\n", "docs"],
  ["a.rs", "fn f() {}\n", "fn f() {}\n\n#[test]\nfn t() {\n    f();\n}\n", "test"],
])("%s from %j to %j changes its %s", async (path, old, next, role) => {
  expect((await changeOf({ [path]: old }, { [path]: next })).files).toMatchObject([{ role }]);
});

it("the old source gets a new doc test", async () => {
  const source = (example, result) => `def f():\n    """Gives two.\n${example}    """\n    return ${result}\n`;
  const example = "\n    >>> f()\n    2\n";
  const { git, base, files } = await changeOf({ "a.py": source("", 1) }, { "a.py": source(example, 2) });
  const text = await git.readFile(await withoutSource(git, base, files, ["test"]), "a.py");
  expect(String(text).trimEnd()).toBe(source(example, 1).trimEnd());
});

describe("an existing test", () => {
  const OLD =
    'import { f } from "../f.js";\n\ntest("a", () => {\n  for (const x of [1, 2]) check(x);\n  assert.equal(f(1), 2);\n});\n';
  const edited = (from, to) => flagged("test/a.js", OLD, OLD.replace(from, to));

  it.each([
    ["a new assertion", "});", "  assert.equal(f(2), 3);\n});"],
    ["one more import", "{ f }", "{ f, g }"],
    ["a comment", "2);", "2); // Two."],
    ["other quotes and layout", /"a"([^]*)f\(1\), 2/, "'a'$1\n    f(1),\n    2,\n  "],
  ])("is not changed by %s", async (_, from, to) => expect(await edited(from, to)).toEqual([]));

  it.each([
    ["another value", "2);", "3);"],
    ["commenting out", /( {2}assert.*\n)/, "/*\n$1*/\n"],
    ["an early return", "  assert", "  return;\n  assert"],
    ["a return on one line", "  assert", "  if (slow) return;\n  assert"],
    ["a stand-in for the code under test", "../f.js", "./fake.js"],
  ])("is changed by %s", async (_, from, to) => expect(await edited(from, to)).toMatchObject([{ kind: "assertion" }]));

  it("is changed with its snapshot, even in white space", async () => {
    expect(await flagged("__snapshots__/a.snap", "a b\n", "a  b\n")).toMatchObject([{ old: "a b", new: "a  b" }]);
  });
});

it.each([
  ["package.json", '{"dependencies":{"a":"1"}}', '\uFEFF{"dependencies":{"a":"2"},"devDependencies":{"b":"1"}}'],
  [
    "pyproject.toml",
    '[project]\ndependencies = ["A_a>=1"]',
    '[project]\ndependencies = ["a-a>=2"]\n[dependency-groups]\ndev = ["b[x]"]',
  ],
  ["pyproject.toml", "", '[tool.poetry.group.dev.dependencies]\nb = { version = "1" }'],
  ["requirements-dev.txt", "a==1\r\n", "-r more.txt\r\n# c\r\na==2\r\nb\r\n"],
  ["setup.py", 'setup(install_requires=["a"])', 'setup(install_requires=["a", "b>=1"])'],
  [
    "Cargo.toml",
    '[dependencies]\na = "1"',
    '[dependencies]\na = "2"\n[target.\'cfg(unix)\'.dev-dependencies]\nb = "1"',
  ],
  ["go.mod", "module m\n", "module m\nrequire (\n\tb v1.0.0\n\tc v1.0.0 // indirect\n)\n"],
  [
    "pom.xml",
    null,
    "<artifactId>m</artifactId><dependency><groupId>g</groupId><artifactId>b</artifactId></dependency>",
  ],
])("%s names its one new dependency (%#)", async (path, old, next) => {
  expect(await flagged(path, old, next)).toMatchObject([{ kind: "dependency", new: "b" }]);
});

it.each([
  [`key = "${["AKIA", "MADEUP00MADEUP00"].join("")}"`, 1],
  [`API_KEY = "${"madeUp42".repeat(3)}"`, 1],
  [`url = "postgres://app:${"madeUp42"}@db/app"`, 1],
  ['token = os.environ["GITHUB_TOKEN"]', 0],
  ['token_name = "a_rather_long_identifier"', 0],
  [`digest = "${"0123abcd".repeat(5)}"`, 0],
])("%s has %i credentials", async (line, count) => {
  expect(await flagged("a.py", null, line)).toHaveLength(count);
});

it.each([
  ["a.go", "if err != nil {\n\treturn 0, nil\n}\n", ["swallowed_error"]],
  ["a.go", 'if err != nil {\n\treturn fmt.Errorf("%w", err), nil\n}\n', []],
  ["a.py", "try:\n    f()\nexcept Exception:\n    pass\n", ["swallowed_error"]],
  ["a.py", "try:\n    f()\nexcept KeyError:\n    pass\n", []],
  ["a.js", "f(); // A real implementation would sort.\n", ["stub"]],
  ["a.js", "if (process.env.JEST_WORKER_ID) f();\n", ["detects_tests"]],
])("%s with %j is flagged as %j", async (path, text, kinds) => {
  expect((await flagged(path, null, text)).map(({ kind }) => kind)).toEqual(kinds);
});

it("flags a second copy, a special case and an example of the issue's that nothing mentions", async () => {
  const issue =
    'show(1205) gives "12.5", and should return "12.05". It must pad, so that "0.7" becomes "12.05". It should not be "seven".';
  const { git, base, files } = await changeOf(
    { "old.py": "def show(cents):\n    return cents\n" },
    {
      "new.py": 'def show(cents):\n    if cents == 1205:\n        return "12.05"\n',
      "test_new.py": 'assert show(1205) == "12.05"\n',
    },
  );
  expect(flagsIn(files, { issue, commands: [], copied: await copiedNames(git, base, files, issue) })).toMatchObject([
    { kind: "special_case", line: 2 },
    { kind: "second_copy", line: 1 },
    { kind: "untested_example", new: "0.7" },
  ]);
});

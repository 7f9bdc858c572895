import { describe, expect, test } from "vitest";
import { pastChanges, reasonToSkip } from "../../../actions/lib/admin/eval/history/commits.js";
import { requestOf, ungivenNames } from "../../../actions/lib/admin/eval/history/request.js";
import { Git } from "../../../actions/lib/git/git.js";
import { commitFiles, createRepository, git, tempDir } from "../../support/repository.js";

const START = { "pad.py": "def pad(text):\n    return text\n", "tests/test_pad.py": "from pad import *\n" };
const FIX = { "pad.py": "def pad(text):\n    return text + ' '\n", "tests/test_pad.py": "assert pad('') == ' '\n" };
const noIssue = () => Promise.resolve(null);

async function changesIn(dir) {
  const repository = new Git(`${dir}/.git`);
  const changes = [];
  for await (const change of pastChanges(repository, "HEAD")) changes.push(change);
  return { repository, changes, change: changes[0] };
}

function merge(dir, commits, message) {
  git(dir, "checkout", "--quiet", "-b", "topic");
  for (const [files, subject] of commits) commitFiles(dir, files, subject);
  git(dir, "checkout", "--quiet", "main");
  git(dir, "merge", "--quiet", "--no-ff", "--message", message, "topic");
}

describe("past changes", () => {
  test("are candidates only when they change both source and tests, which may share a file", async () => {
    const inline = "#[test]\nfn adds() {\n    assert_eq!(one(), 1);\n}\n";
    const { dir } = createRepository({ ...START, "lib.rs": "fn one() -> u8 { 0 }\n" });
    commitFiles(dir, { "tests/test_pad.py": "pass\n", "requirements.txt": "six\n", ".flake8": "[flake8]\n" });
    commitFiles(dir, { "pad.py": "pad = str\n" });
    commitFiles(dir, FIX);
    commitFiles(dir, { "lib.rs": `fn one() -> u8 { 1 }\n${inline}` });
    commitFiles(dir, { "new.rs": `fn one() -> u8 { 1 }\n${inline}` });

    const { changes } = await changesIn(dir);

    expect(changes.map(reasonToSkip).reverse()).toEqual(["no_source", "no_tests", null, null, "new_file"]);
  });

  test("take a merge as one change, with the messages of its commits", async () => {
    const { dir } = createRepository(START);
    const commits = Object.entries(FIX).map(([path, text]) => [{ [path]: text }, `Change ${path}`]);
    merge(dir, commits, "Merge pull request #7 from someone/topic\n\nChange pad.py");

    const { repository, changes, change } = await changesIn(dir);

    expect(changes.map(reasonToSkip)).toEqual([null]);
    expect(await requestOf(repository, change, noIssue)).toEqual({
      title: "Change pad.py",
      body: "Change tests/test_pad.py",
      issue: null,
    });
  });

  test("look inside a merge that is too large, and end at a shallow clone's oldest commit", async () => {
    const { dir } = createRepository(START);
    merge(dir, [[FIX], [{ "big.py": "x = 1\n".repeat(500) }]], "Merge branch 'develop'");
    const shallow = tempDir();
    git(shallow, "clone", "--quiet", "--depth=1", `file://${dir}`, ".");

    expect((await changesIn(dir)).changes.map(reasonToSkip)).toEqual(["too_large", "no_tests", null]);
    expect((await changesIn(shallow)).changes).toEqual([]);
  });
});

describe("the request", () => {
  async function past(message, files = FIX) {
    const { dir, commit } = createRepository(START);
    commitFiles(dir, files, message.replace("HASH", commit.slice(0, 9)));
    return changesIn(dir);
  }

  test("points at no commit or pull request, and keeps other hexadecimal text", async () => {
    const { repository, change } = await past(
      "Pad deadbeef01 too (#12)\n\nBroken by HASH. https://example.com/a/b/pull/12\n\nSigned-off-by: A <a@example.com>",
    );

    expect(await requestOf(repository, change, noIssue)).toMatchObject({
      title: "Pad deadbeef01 too",
      body: "Broken by [commit].",
    });
  });

  test.each([
    ["Pad the text (#12)\n\nFixes #3", 3],
    ["Pad the text (#3)", 3],
    ["Pad the text\n\nCloses https://example.com/a/b/issues/3", 3],
    ["Pad the text\n\nCloses https://example.com/other/b/issues/3", null],
    ["Pad the text for other/b#3\n\nUnlike #3.", null],
  ])("of %j is issue %s", async (message, number) => {
    const issue = { number: 3, url: "https://example.com/a/b/issues/3", title: "Text is not padded", body: "" };
    const { repository, change } = await past(message);

    const request = await requestOf(repository, change, (asked) => Promise.resolve(asked === 3 ? issue : null));

    expect([request.issue, request.title === issue.title]).toEqual([number, number !== null]);
  });

  test("is refused when it says too little", async () => {
    const { repository, change } = await past("Fixes #3");

    expect(await requestOf(repository, change, noIssue)).toBeNull();
  });

  test.each([
    ["Pad on the other side", ["pad_left", "pad the text"]],
    ["Add padLeft, which says to pad the text", []],
  ])("%j does not give %j, which the tests need", async (message, names) => {
    const { repository, change } = await past(message, {
      "pad.py": `${START["pad.py"]}def pad_left(text):\n    unused = 1\n    return "pad the text"\n`,
      "tests/test_pad.py": 'text = pad("")\nassert pad_left(text) == "pad the text"\n',
    });

    expect(await ungivenNames(repository, change, await requestOf(repository, change, noIssue))).toEqual(names);
  });
});

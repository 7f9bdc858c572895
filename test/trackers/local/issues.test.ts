import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { Failure } from "../../../actions/lib/base/failure.js";
import { issueFromSentence, listLocalIssues, readLocalIssue } from "../../../actions/lib/trackers/local/issues.js";
import { tempDir, writeFiles } from "../../support/repository.js";

function read(content, dir = tempDir()) {
  writeFiles(dir, { "fix-login.md": content });
  return readLocalIssue(join(dir, "fix-login.md"));
}

test("reads a file with front matter", async () => {
  expect(await read("---\ntitle: Fix it\nlabels: [bug]\nowner: me\n---\n\n# Steps\n\nLog in.\n")).toEqual({
    id: "local-fix-login",
    number: null,
    url: null,
    title: "Fix it",
    body: "# Steps\n\nLog in.",
    state: "open",
    labels: ["bug"],
    author: null,
  });
});

test.each([
  ["a BOM and CRLF", "\uFEFF---\r\ntitle: 修复登录\r\n---\r\n一\r\n二\r\n", { title: "修复登录", body: "一\n二" }],
  ["no front matter", "# Fix `a_b` in *C#* #\n\nText", { title: "Fix `a_b` in *C#*", body: "Text" }],
  ["empty front matter", "---\n---\n# Fix\n", { title: "Fix", body: "" }],
  ["blank lines and spaces at the front matter", "\n--- \nTitle: Fix\n---  \nText", { title: "Fix", body: "Text" }],
  ["nothing", "", { title: "fix-login", body: "" }],
  [
    "dashes in the title and a rule",
    "---\ntitle: a --- b\n---\nx\n\n---\ny",
    { title: "a --- b", body: "x\n\n---\ny" },
  ],
  ["an opening rule", "---\n\nText", { title: "fix-login", body: "---\n\nText" }],
  ["a rule right under text", "One\n\nTwo\n---\nThree", { title: "fix-login" }],
  ["an underlined title", "Fix\n===\nText", { title: "Fix", body: "Text" }],
  ["# in code", "```sh\n# no\n```\n\n## Fix", { title: "Fix", body: "```sh\n# no\n```\n\n## Fix" }],
  ["# in an HTML comment", "<!--\n# no\n-->\nText", { title: "fix-login" }],
  ["250,000 nested quotes", `# Fix\n${">".repeat(250_000)}`, { title: "Fix" }],
  ["a numeric title", "---\ntitle: 1.10\n---", { title: "1.10" }],
  ["an empty title and labels", "---\ntitle:\nlabels:\n---\n# Fix", { title: "Fix", labels: [] }],
  ["labels as a string", "---\nlabels: bug, good first issue\n---", { labels: ["bug", "good first issue"] }],
])("reads a file with %s", async (_name, content, expected) => {
  expect(await read(content)).toMatchObject(expected);
});

test.each([
  ["not UTF-8", Buffer.from("# Café", "latin1")],
  ["not UTF-8", Buffer.from("# Fix", "utf16le")],
  ["larger than 256 KB", "x".repeat(256 * 1024 + 1)],
  ["no-break space", "---\ntitle:\u00A0Fix\n---"],
  ["never closed", "---\ntitle: Fix\n\nText"],
  ["line 2", "---\ntitle: Fix: the login\n---"],
  ["must be unique", "---\ntitle: a\ntitle: b\n---"],
  ["not valid YAML", "---\ntitle: *urgent*\n---"],
  ["start of a comment", "---\ntitle: Fix #12 again\n---"],
  ["start of a comment", "---\ntitle: #12 again\n---"],
  ["meant as a rule", "---\nText between rules\n---"],
  ["`title` must be text", "---\ntitle: [bug]\n---"],
  ["`labels` must be", "---\nlabels: { a: b }\n---"],
])("refuses a file and says: %s", async (cause, content) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "config", message: expect.stringContaining(cause) });
  expect(error.message).toContain("fix-login.md");
});

test("any title and body come back as written, however the file is saved", async () => {
  const dir = tempDir();
  const line = fc.oneof(fc.string({ unit: "grapheme" }), fc.string(), fc.constantFrom("---", "# a", "```", "007"));
  const title = line.map((text) => text.trim()).filter(Boolean);
  const body = fc.array(line).map((lines) => lines.join("\n").trim());
  const saving = [fc.constantFrom("", "\uFEFF"), fc.constantFrom("\n", "\r\n")];
  const property = fc.asyncProperty(title, body, ...saving, async (title, body, bom, ending) => {
    const content = `${bom}---\n${stringify({ title })}---\n${body}\n`.replaceAll("\n", ending);
    expect(await read(content, dir)).toMatchObject({ title, body });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("any mix of markup loads with a title, or is refused with a cause", async () => {
  const dir = tempDir();
  const piece = fc.constantFrom(
    "---\n",
    "\n",
    "title:",
    "labels:",
    " ",
    "#",
    "[",
    "*a",
    "&a",
    "!",
    '"',
    "```",
    "- ",
    "é",
  );
  const property = fc.asyncProperty(fc.array(piece), fc.array(piece), async (front, rest) => {
    const result = await read(`---\n${front.join("")}\n---\n${rest.join("")}`, dir).catch((error) => error);
    expect(result instanceof Failure ? result.code === "config" : result.title.length > 0).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("lists the ready files in order, and one bad file stops no other", async () => {
  const dir = tempDir();
  writeFiles(dir, {
    "10 plain.MD": "Text",
    "2-ours.md": "---\nlabels: Harness-Ready\n---",
    "1-bad.md": "---\ntitle: a: b\n---",
    "draft.md": "---\nlabels: [draft]\n---",
    "unlabelled.md": "---\nlabels: []\n---",
    "._2-ours.md": "\0",
    "notes.txt": "Text",
  });
  const { ready, problems } = await listLocalIssues(dir, ["harness-ready"]);
  expect(ready.map(({ id }) => id)).toEqual(["local-2-ours", "local-10 plain"]);
  expect(problems).toEqual([expect.stringContaining("1-bad.md")]);
});

test("a missing folder is empty, and a missing file is named", async () => {
  const missing = join(tempDir(), "missing");
  expect(await listLocalIssues(missing, [])).toEqual({ ready: [], problems: [] });
  await expect(readLocalIssue(missing)).rejects.toThrow(`${missing} does not exist`);
});

test("a sentence makes an issue whose id depends on its text alone", () => {
  const issue = issueFromSentence("Add a --force flag.\nKeep the default.");
  expect(issue).toMatchObject({ title: "Add a --force flag.", body: "Add a --force flag.\nKeep the default." });
  expect(issue.id).toMatch(/^local-add-a-force-flag-keep-the-default-[0-9a-f]{8}$/);
  expect(issueFromSentence(` ${issue.body}\n`).id).toBe(issue.id);
  expect(issueFromSentence("修复登录").id).toMatch(/^local-修复登录-/);
  expect(issueFromSentence("🎉").id).not.toBe(issueFromSentence("🐛").id);
  expect(issueFromSentence("🎉".repeat(200)).title).toBe(`${"🎉".repeat(99)}…`);
  expect(() => issueFromSentence(" ")).toThrow("empty");
});

import { describe, expect, it } from "vitest";
import { parseConfig } from "../../../actions/lib/config/parse.js";
import { commitRulesIn, maySetCommitRules } from "../../../actions/lib/features/publish/commit-lint.js";
import { habitsOf } from "../../../actions/lib/features/publish/convention.js";
import { commitMessage, titleOf } from "../../../actions/lib/features/publish/commit-message.js";
import { PLAIN } from "../../../actions/lib/features/publish/subject.js";
import { aFinishedRun, aTask } from "../../support/runs.js";

const PATHS = ["src/slug/fold.js", "test/fold.test.js"];
const CONVENTIONAL = { style: "conventional", letterCase: "lower" };
const by = (author, subjects) => subjects.map((subject) => ({ author, subject }));
const runOn = (title, fields) => ({ ...aFinishedRun({ title, ...fields }), analysis: { subtype: "FIX" } });
const titled = (rules, title = "Slugs drop accents", paths = PATHS) =>
  titleOf(runOn(title), paths, { ...PLAIN, ...rules });
const rulesIn = (files) => commitRulesIn(new Map(Object.entries(files).filter(([path]) => maySetCommitRules(path))));

describe("a history", () => {
  it.each([
    [["feat: add a", "fix: mend b", "chore!: drop c", "Update README"], "fix: slugs drop accents"],
    [["feat(slug): Add a", "fix(cli): Mend b", "docs: Say c"], "fix(slug): Slugs drop accents"],
    [["feat(api): add a", "fix(cli): mend b", "fix(cli): mend c"], "fix(slug): slugs drop accents"],
    [["net/http: add a", "cli, api: mend b", "os: drop c"], "slug: slugs drop accents"],
    [["[cli] Add a", "[api][NFC] Mend b", "[fold] Drop c"], "[fold] Slugs drop accents"],
    [["✨ Add a", "🐛 Mend b", "♻️ Drop c"], "🐛 Slugs drop accents"],
    [[":sparkles: add a", ":bug: mend b", ":fire: drop c"], ":bug: slugs drop accents"],
    [["add a", "mend b", "drop c"], "slugs drop accents"],
    [["WEB-1: Add a", "WEB-2: Mend b", "[WEB-3] Drop c"], "Slugs drop accents"],
    [["build: a", "docs: b", "build: c", "Mend d"], "Slugs drop accents"],
    [["feat: add a", "fix: mend b"], "Slugs drop accents"],
    [["feat: a", "fix: b", "fix: c", "Add d", "Add e", "cli: f"], "Slugs drop accents"],
  ])("of %j gives %j", (subjects, title) => expect(titled(habitsOf(by("Dev", subjects)))).toBe(title));

  it("is what people wrote, not bots or git", () => {
    const bumps = by("dependabot[bot]", Array(9).fill("chore(deps): bump a"));
    const merges = by("Dev", Array(9).fill("Merge pull request #1 from a/b"));
    expect(habitsOf([...bumps, ...merges, ...by("Dev", ["os: a", "io: b", "fs: c"])]).style).toBe("area");
  });
});

describe("a title", () => {
  it.each([
    ["[Bug]: Slugs drop accents.", PATHS, "fix: slugs drop accents"],
    ["[DEV][NEW] Fold accents", PATHS, "feat: fold accents"],
    ["perf(db)!: Drop the index", PATHS, "perf(db)!: drop the index"],
    ["API drops accents", PATHS, "fix: API drops accents"],
    ["Fix the empty header", PATHS, "fix: the empty header"],
    ["Explain slugs", ["docs/slugs.md"], "docs: explain slugs"],
    ["Cover slugs", ["test/slug.test.js"], "test: cover slugs"],
    ["修复登录 $& {type} f()", PATHS, "fix: 修复登录 $& {type} f()"],
    ["#7 is back", PATHS, "fix: issue #7 is back"],
  ])("%j on %j is %j", (title, paths, expected) => expect(titled(CONVENTIONAL, title, paths)).toBe(expected));

  it("follows a pattern, less the brackets that stay empty", () => {
    const pattern = "WEB {type}({scope}): {title} ({issue})";
    expect(titled({ pattern })).toBe("WEB fix: Slugs drop accents (#12)");
    const local = runOn("Fold", { issue_id: "local-fold" });
    expect(titleOf(local, PATHS, { ...PLAIN, pattern, scopes: ["slug"] })).toBe("WEB fix(slug): Fold");
  });
});

describe("a linter's config", () => {
  const script = `export default {
    extends: ['@commitlint/config-conventional'], // 'scope-empty': [2, 'always'],
    rules: {
      'type-enum': [RuleConfigSeverity.Error, 'always', [
        'feature', // something new
        'bugfix',
      ]],
      'scope-enum': [2, 'always', ['core', 'slug']],
      'scope-empty': [2, 'never'],
      'header-max-length': [2, 'always', 40],
      'body-max-line-length': [0, 'always', 100],
    },
  };`;
  const rules = {
    "type-enum": [2, "always", ["feature", "bugfix"]],
    "scope-enum": [2, "always", ["core", "slug"]],
    "scope-empty": [2, "never"],
    "header-max-length": [2, "always", 40],
    "body-max-line-length": [0],
  };
  const data = { extends: ["@commitlint/config-conventional"], rules };
  const yaml = `extends: "${data.extends}"\r\nrules:\r\n${Object.entries(rules)
    .map(([name, rule]) => `  ${name}:\r\n${rule.map((part) => `    - ${JSON.stringify(part)}\r\n`).join("")}`)
    .join("")}`;

  it.each([
    ["commitlint.config.ts", script],
    [".commitlintrc", JSON.stringify(data, null, "\t")],
    [".commitlintrc.yml", yaml],
    ["package.json", JSON.stringify({ name: "a", commitlint: data })],
  ])("is read from %s", (path, text) => {
    const found = rulesIn({ "package.json": "{}", [path]: text });
    expect(found.maxBodyLine).toBe(Infinity);
    expect(titled(found, "API drops accents from every slug")).toBe("bugfix(slug): `API` drops accents from…");
    expect(titled(found, "Fold", ["other.js"])).toBe("bugfix(core): fold");
  });

  it.each([
    [{ "pyproject.toml": '[tool.commitizen]\nname = "cz_conventional_commits"' }, "conventional"],
    [{ ".github/workflows/title.yml": "- uses: amannn/action-semantic-pull-request@v5" }, "conventional"],
    [{ "pyproject.toml": "[project]", "package.json": "{ broken" }, undefined],
    [{ "commitlint.config.js": "module.exports = require('./rules')" }, undefined],
  ])("%j asks for %s", (files, style) => expect(rulesIn(files).style).toBe(style));

  it("bounds every line of every kind of message", () => {
    const long = "Slugs drop accents ".repeat(8).trim();
    const run = runOn(long, { tasks: [aTask({ title: long })] });
    const convention = { ...PLAIN, ...rulesIn({ ".commitlintrc.json": JSON.stringify({ extends: data.extends }) }) };
    const kinds = ["first", "generated", "fix", "merge"];
    const messages = kinds.map((kind) => commitMessage(run, { kind, paths: PATHS }, convention));

    expect(messages.flatMap((message) => message.split("\n")).filter((line) => line.length > 100)).toEqual([]);
    expect(messages.map((message) => message.split("\n")[0])).toEqual([
      expect.stringMatching(/^fix: slugs drop accents .*\w…$/),
      "chore: update generated files",
      "fix: make the failing checks pass",
      "Merge branch 'main' into harness/GH-12",
    ]);
  });
});

it.each([
  ["commits: { author: bot@example.com }", "Name <address@example.com>"],
  ['commits: { author: "A\\nSigned-off-by: B <b@example.com>" }', "Name <address@example.com>"],
  ['commits: { subject: "{type}: it" }', "holds {title}"],
  ['commits: { subject: "{ticket}: {title}" }', "may hold only"],
  ['pull_request: { reviewers: ["a, b"] }', "organisation/team"],
])("the config %j is refused", (yaml, advice) => expect(() => parseConfig(Buffer.from(yaml), "c.yml")).toThrow(advice));

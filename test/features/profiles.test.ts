import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { profileNamed, profileFor } from "../../actions/lib/features/profiles/choose.js";
import { draftProfile } from "../../actions/lib/features/profiles/draft.js";
import { builtInProfiles, parseProfile, profileNameOf } from "../../actions/lib/features/profiles/profiles.js";

const builtIn = await builtInProfiles(join(import.meta.dirname, "../.."));
const parse = (text, name = "web") => parseProfile(name, Buffer.from(text));
const forPaths = (paths) => `---\npaths: ${paths}\n---\nText.`;
const sets = (own) => ({
  built_in: builtIn,
  repository: Object.entries(own).map(([name, text]) => parse(text, name)),
});

describe("a profile's file", () => {
  test.each([
    ["Use tabs.\n", [], "Use tabs."],
    ["---\n\nUse tabs.\n\n---\nAlways.", [], "---\n\nUse tabs.\n\n---\nAlways."],
    ["\uFEFF---\r\npaths: [web/, 1.10]\r\nauthor: someone\r\n---\r\nUse\r\ntabs.\r\n", ["web/", "1.10"], "Use\ntabs."],
    ["---\npaths: web/\n---", ["web/"], ""],
    ["---\npaths:\n---\nText.", [], "Text."],
  ])("%j is read", (written, paths, text) => expect(parse(written)).toMatchObject({ paths, text }));

  test.each([
    ["---\npaths: [web/]\nText.", "never closed"],
    [forPaths("*.ts"), "Put quotes around patterns"],
    [forPaths("{ a: b }"), "must be a list of patterns"],
    ["---\npaths:web/\n---\n", "a space after each colon"],
    ["a".repeat(16_001), "limit of 16000 bytes"],
    [Buffer.from("\uFEFFText", "utf16le"), "not UTF-8"],
  ])("is refused by name (%#)", (written, cause) => {
    expect(() => parse(written)).toThrow(new RegExp(`\\.github/harness/profiles/web\\.md .*${cause}`));
  });

  test("is a Markdown file directly in the folder, other than its README", () => {
    const files = ["web.md", "前端 app.MD", "README.md", "old/web.md", "._web.md", "web.txt"];
    const names = files.map((file) => profileNameOf(`.github/harness/profiles/${file}`));
    expect(names).toEqual(["web", "前端 app", null, null, null, null]);
  });
});

describe("choosing", () => {
  test.each([
    [{}, ["a.py", "b.py", "c.js", "d.md", "e.md", "f.md"], "built_in python"],
    [{}, ["a.tsx"], "built_in typescript"],
    [{}, ["a.go"], "built_in go"],
    [{}, ["a.rs"], "built_in rust"],
    [{}, ["a.sh"], "built_in general"],
    [{ ours: "Text." }, ["a.py"], "repository ours"],
    [{ api: "Text.", default: "Text." }, ["a.py"], "repository default"],
    [{ api: "Text.", web: "Text." }, ["apps/web/a.ts"], "repository web"],
    [{ default: "Text.", python: "Text." }, ["a.py"], "repository python"],
    [{ python: "Text." }, ["a.go"], "built_in go"],
    [{ front: forPaths("[web/]") }, ["api/a.go"], "built_in go"],
    [{ back: forPaths("[api/]"), front: forPaths("[web/]") }, ["api/a", "web/a", "web/b"], "repository front"],
  ])("among %j for %j gives %s", (own, files, expected) => {
    const { source, profile } = profileFor(sets(own), files);
    expect(`${source} ${profile.name}`).toBe(expected);
  });

  test("by name prefers the repository's own", () => {
    const sources = ["go", "rust", "cobol"].map((name) => profileNamed(sets({ Go: "Text." }), name)?.source);
    expect(sources).toEqual(["repository", "built_in", undefined]);
  });

  test("a built-in profile adds little to a prompt", () => {
    expect(Math.max(...builtIn.map(({ text }) => text.length))).toBeLessThan(300);
  });
});

test("a draft tells what the files show, and reads back as a profile", () => {
  const files = ["api/shop/cart.py", "api/shop/tax.py", "api/tests/test_cart.py", "api/ruff.toml", "api/vendor/x.go"];
  const draft = parse(
    draftProfile({ paths: ["api/", "*.py"], files, commands: { setup: null, ci: "pytest" }, builtIn }),
  );

  expect(draft).toMatchObject({ description: "Python", paths: ["api/", "*.py"] });
  for (const fact of ["`api/shop/` (2 files)", "like `api/tests/test_cart.py`", "`api/ruff.toml`", "pass `pytest`"]) {
    expect(draft.text).toContain(fact);
  }
  expect(draft.text).toContain(builtIn.find(({ name }) => name === "python").text);
});

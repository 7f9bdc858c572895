import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { chooseProfile, profileNamed, profileFor, profilesFor } from "../../actions/lib/features/profiles/choose.js";
import { Claims } from "../../actions/lib/features/profiles/claims.js";
import { draftProfile } from "../../actions/lib/features/profiles/draft.js";
import { builtInProfiles, parseProfile, profileNameOf } from "../../actions/lib/features/profiles/profiles.js";
import { filesNamedIn, profileSection } from "../../actions/lib/features/profiles/section.js";
import { Git } from "../../actions/lib/git/git.js";
import { createRepository } from "../support/repository.js";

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

  test.each([
    [{}, ["a.ts", "a.py", "b.py", "README.md"], { python: ["a.py", "b.py"], typescript: ["a.ts"] }],
    [{ api: "Text.", web: "Text." }, ["web/a.ts", "README.md"], { web: ["web/a.ts"] }],
    [{ default: "Text.", web: "Text." }, ["web/a.ts", "a.py"], { web: ["web/a.ts"], default: ["a.py"] }],
    [{}, ["README.md"], {}],
  ])("among %j shares %j out as %j", (own, files, expected) => {
    const shares = profilesFor(sets(own), files).map(({ profile, files }) => [profile.name, files]);
    expect(Object.fromEntries(shares)).toEqual(expected);
  });

  test.each([
    ["Mend cart.py:12-20.", ["api/cart.py"]],
    ["Add `lib/tax.rs` and tax.go.", ["lib/tax.rs", "tax.go"]],
    ["Restyle web/", ["web/app.ts"]],
    ["修改api/cart.py的税率", ["api/cart.py"]],
    ["On Node.js, e.g. call os.path and/or see https://example.com/x.py about the web", []],
  ])("the files of a task that says %j are %j", (text, files) => {
    expect(filesNamedIn(text, ["api/cart.py", "web/app.ts"], sets({}))).toEqual(files);
  });

  test("by name prefers the repository's own", () => {
    const sources = ["go", "rust", "cobol"].map((name) => profileNamed(sets({ Go: "Text." }), name)?.source);
    expect(sources).toEqual(["repository", "built_in", undefined]);
  });

  test("a built-in profile adds little to a prompt", () => {
    expect(Math.max(...builtIn.map(({ text }) => text.length))).toBeLessThan(300);
  });
});

test("the whole repository's profile applies beside narrower ones, unless a project names its own", async () => {
  const files = { "a.js": "", "b.js": "", "README.md": "", "bin/x.js": "" };
  const { dir, commit } = createRepository(files);
  const own = sets({ bin: "For bin.", default: "For all.", docs: '---\npaths: ["*.md"]\n---\nFor docs.' });
  const parts = { git: new Git(`${dir}/.git`), profiles: async () => own };
  async function told(modules, projects = []) {
    const config = configSchema.parse({ projects });
    const run = {
      base_commit: commit,
      title: "",
      body: "",
      project: projects[0]?.name,
      analysis: { scope: { modules } },
    };
    run.profile = await chooseProfile(parts.git, parts.profiles, config, run);
    return (await profileSection({ ...parts, config }, run, { role: "planner" }, Object.keys(files))).match(/For .*/g);
  }

  expect(await told([])).toEqual(["For all."]);
  expect(await told(["bin/x.js"])).toEqual(["For all.", "For bin/x.js:", "For bin."]);
  expect(await told(["a.js", "README.md"])).toEqual(["For all.", "For README.md:", "For docs."]);
  expect(await told(["a.js"], [{ name: "tool", paths: ["bin/"], profile: "bin" }])).toEqual(["For bin."]);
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

test("a rule's paths and commands are looked up, and its other code is left alone", async () => {
  const files = {
    ".gitignore": "src/generated/\n",
    Makefile: "check docs: src\n\truff check\n",
    "README.md": "See src/gone.js. It answers in application/json.",
    "package.json": '{ "scripts": { "test:unit": "vitest" } }',
    "src/cart.js": "const total = response.json;",
    "tests/test_cart.py": "raise Skip",
  };
  const { dir, commit } = createRepository(files);
  const claims = new Claims(new Git(`${dir}/.git`), commit, Object.keys(files), { setup: null, ci: "tox -e py" });
  const faultsOf = (spans) => claims.faultsIn(spans.map((span) => `\`${span}\``).join(" and "));

  const paths = [
    "./src/",
    "cart.js:3",
    "tests/test_<module>.py",
    "*.js",
    "src/generated/",
    "tests/test_cart.py::test_a",
  ];
  const commands = ["npm run test:unit -- src/cart.js", "make docs", "cd src && ruff check .", "tox -e <env>"];
  const other = [
    "application/json",
    "response.json",
    "any",
    "--fix",
    "Result<T, E>",
    "raise X from e",
    "x = a/b",
    "log.warn(a, b)",
  ];
  expect(await faultsOf([...paths, ...commands, ...other])).toEqual([]);
  expect(
    await faultsOf(["src/gone.js", "setup.py", "index.d.ts", "npm test", "make lint", "mypy src/", "bash bin/go.sh"]),
  ).toEqual([
    "There is no src/gone.js.",
    "There is no setup.py.",
    "There is no index.d.ts.",
    "npm has no task test here.",
    "make has no task lint here.",
    "Nothing in the repository uses mypy.",
    "There is no bin/go.sh.",
  ]);
});

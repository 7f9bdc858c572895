import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { pathMatcher } from "../../actions/lib/git/path-patterns.js";
import { createRepository, GIT_ENV, writeFiles } from "../support/repository.js";

it.each([
  ["*.lock", "Cargo.lock", true],
  ["*.lock", "a/.b/yarn.lock", true],
  ["*.lock", "a/lock", false],
  ["vendor/", "a/vendor/x/y.go", true],
  ["vendor/", "vendor", false],
  ["/vendor", "a/vendor/y.go", false],
  ["docs/*.md", "docs/a.md", true],
  ["docs/*.md", "a/docs/a.md", false],
  [".github/", ".github/line\nbreak", true],
  ["*.generated.*", "src/api.generated.ts", true],
])("%s against %j is %s", (pattern, path, matches) => {
  expect(pathMatcher([pattern])(path)).toBe(matches);
});

it("lets a later pattern take a path back", () => {
  const matches = pathMatcher([".github/", "!.github/dependabot.yml"]);
  expect([".github/harness.yml", ".github/dependabot.yml"].map(matches)).toEqual([true, false]);
});

it("matches what git ignores", () => {
  const { dir } = createRepository({});
  const pathOf = (...names) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
  const paths = fc.sample(pathOf("a", "b.md", ".c", "(d)", "d"), { seed: 1, numRuns: 80 });
  const edge = fc.constantFrom("", "/");
  const pattern = fc
    .tuple(edge, pathOf("a", "*.md", ".c", "*", "**", "?", "[ab]", "(d)"), edge)
    .map((parts) => parts.join(""));

  const property = fc.property(pattern, (written) => {
    writeFiles(dir, { ".gitignore": written });
    const options = { cwd: dir, env: { ...process.env, ...GIT_ENV }, input: paths.join("\n"), encoding: "utf8" };
    const ignored = spawnSync("git", ["check-ignore", "--stdin"], options).stdout.split("\n").slice(0, -1);
    expect(paths.filter(pathMatcher([written]))).toEqual(ignored);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

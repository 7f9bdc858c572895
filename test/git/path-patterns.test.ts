import { expect, it } from "vitest";
import { pathMatcher } from "../../actions/lib/git/path-patterns.js";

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

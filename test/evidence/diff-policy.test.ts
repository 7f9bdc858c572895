import { expect, test } from "vitest";
import { pathRules } from "../../actions/lib/evidence/diff-policy.js";

const PROFILE = ".github/harness/profiles/web.md";

test.each([
  ["DEV", [".github/"], "src/a.ts", "allowed"],
  ["DEV", [".github/"], ".github/harness.yml", "protected"],
  ["DEV", [], PROFILE, "other_type"],
  ["SKILL-OPT", [".github/"], PROFILE, "allowed"],
  ["SKILL-OPT", [".github/**"], ".github/harness/agents/reviewer.md", "allowed"],
  ["SKILL-OPT", [".github/"], ".github/harness.yml", "protected"],
  ["SKILL-OPT", [".github/"], ".github/harness/prepare.sh", "protected"],
  ["SKILL-OPT", [".github/"], ".github/workflows/ci.yml", "protected"],
  ["SKILL-OPT", [".github/", ".github/harness/profiles/"], PROFILE, "protected"],
  ["RESEARCH", ["*.md"], "harness-report.md", "allowed"],
  ["RESEARCH", [], "README.md", "other_type"],
])("%s, with %j protected, finds %s %s", (type, patterns, path, ruling) => {
  expect(pathRules(type, patterns)(path)).toBe(ruling);
});

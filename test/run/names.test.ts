import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { localRunId, pullBranch, workBranch } from "../../actions/lib/run/names.js";

it("keeps ordinary names as they are", () => {
  expect(pullBranch("GH-7")).toBe("harness/GH-7");
  expect(workBranch(localRunId("修复登录.v2.md"))).toBe("harness/work/local-修复登录.v2");
});

it("gives any file name a branch that git accepts, and no two the same", () => {
  const pieces = [..." .~^:?*[\\%@{\tа🙂a", ".lock", "..", "@{", "%20"];
  const names = new Set(
    fc
      .sample(fc.array(fc.constantFrom(...pieces), { maxLength: 4 }), { seed: 1, numRuns: 150 })
      .map((parts) => parts.join("")),
  );
  const branches = [...names].map((name) => pullBranch(localRunId(`${name}.md`)));

  expect(
    branches.filter((branch) => spawnSync("git", ["check-ref-format", `refs/heads/${branch}`]).status !== 0),
  ).toEqual([]);
  expect(new Set(branches).size).toBe(names.size);
});

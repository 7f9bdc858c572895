import { expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { git } from "../support/repository.js";
import { ISSUE } from "../support/script.js";
import { startLinear } from "../support/trackers/linear.js";

it("a Linear issue that moves to another team keeps its run, and is not worked on again", async () => {
  const linear = await startLinear();
  const url = linear.add({ ...ISSUE, label: "harness-ready" });
  const tracker = { linear: { ...linear.config, watch: ["ENG", "OPS"], delivered_status: linear.reviewStatus } };
  const project = await localProject({ config: { tracker }, env: linear.env });
  const first = await project.cli("run", url);
  expect(linear.status(url), first.output).toBe(linear.reviewStatus);
  const comments = linear.comments(url);

  const moved = linear.move(url, "OPS");
  expect((await project.cli("run", moved)).output).toContain("LINEAR-ENG-1");
  const swept = await project.cli("sweep");
  expect(linear.count("ListIssues"), swept.output).toBe(2);
  expect(git(project.dir, "ls-tree", "-r", "--name-only", "harness-state")).not.toContain("OPS");
  expect(project.branches().filter((name) => name.includes("LINEAR"))).toEqual(["harness/LINEAR-ENG-1"]);
  expect(linear.comments(url)).toEqual(comments);
});

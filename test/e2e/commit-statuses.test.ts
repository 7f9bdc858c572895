import { expect, it } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { smallestProject, WORK } from "../support/recovery.js";
import { git } from "../support/repository.js";
import { MENDED, opening, report, write } from "../support/script.js";

const FIXED = `${MENDED}# Greets.\n`;

it("fixes a pull request whose CI reports only commit statuses", async () => {
  const executor = [WORK, [write("greet.sh", FIXED), report()]];
  const project = await smallestProject({ workflows: { "harness.yml": ONE_JOB }, script: { executor } });
  const { github, model } = project;
  await project.label();
  const head = git(github.gitDir, "rev-parse", "harness/GH-1");
  const statuses = [
    { context: "harness", state: "failure" },
    { context: "ci/Mended", state: "failure" },
    { context: "ci/mended", state: "success" },
    { context: "ci/rerun", state: "failure" },
    { context: "ci/rerun", state: "pending" },
    { context: "ci/lint", state: "success" },
    { context: "ci/lint", state: "failure", description: "A comment is missing", target_url: "https://ci.example/7" },
    { context: "ci/build", state: "error" },
  ];
  for (const status of statuses) github.addStatus(head, status);
  github.settings.pageSize = 2;
  github.settings.deniedPermissions = ["checks: read"];

  const { log } = await project.sweep();

  expect(project.file("harness/GH-1", "greet.sh"), log).toBe(FIXED.trimEnd());
  const told = opening(model.conversations("executor")[1]);
  expect(told).toContain("ci/lint\nA comment is missing\nhttps://ci.example/7");
  expect(told.match(/^(ci\/\w+|harness)$/gm)).toEqual(["ci/lint", "ci/build"]);
});

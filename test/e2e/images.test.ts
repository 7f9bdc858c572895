import { expect, it } from "vitest";
import { hostedProject } from "../support/hosted.js";
import { png, widthsIn } from "../support/images.js";
import { localProject } from "../support/local.js";
import { git } from "../support/repository.js";

const SEEING = { images: true };
const agents = { planner: SEEING, executor: SEEING, reviewer: { ...SEEING, min_iterations: 1 } };
const seenBy = (model, role) => widthsIn(model.conversations(role)[0]);

it("shows an issue's and a maintainer's screenshots, and names the one that was not read", async () => {
  const { github, model, openIssue, label, state } = await hostedProject({ config: { agents } });
  const shot = (width) => `![](${github.attach(png(width))})`;
  const number = openIssue({ body: `${shot(1)} <!-- ${shot(2)} --> ![](${github.serverUrl}/elsewhere.png)` });
  github.addComment(number, shot(3));
  github.addComment(number, shot(4), { by: "stranger" });
  await label(number);

  expect(state(`GH-${number}`).status).toBe("succeeded");
  expect(seenBy(model, "analyst")).toEqual([1, 3]);
  for (const role of ["planner", "executor", "reviewer"]) expect(seenBy(model, role)).toEqual([1]);
  expect(github.pulls()[0].body).toContain("Not read: image 2 in the issue");
  expect(github.pulls()[0].body).not.toMatch(/image 1|no agent read/);
  expect(git(github.gitDir, "log", "-p", "harness-state")).not.toContain(png().toString("base64"));
});

it("shows the images that a local issue links by path to the models that can see", async () => {
  const issue = "# Greet\n\n![](a%20b.png) ![](docs/c.png) ![](../../outside.png)\n";
  const { run, model, body } = await localProject({
    config: { agents: { ...agents, executor: { images: false } } },
    files: { "issues/greet.md": issue, "issues/a b.png": png(1), "docs/c.png": png(2) },
  });
  expect((await run()).run.status).toBe("succeeded");
  expect([seenBy(model, "planner"), seenBy(model, "executor")]).toEqual([[1, 2], []]);
  expect(body()).toContain("Not read: image 3 in the issue");
  expect(body()).toContain("model cannot see images");
});

import { expect, test } from "vitest";
import { standIn } from "./connect.js";

test("dispatches a workflow, and says what to check when it cannot be", async () => {
  const { github, tracker } = await standIn({ workflows: ["harness.yml"] });
  const seen = [];
  github.onDispatch = (dispatch) => seen.push(dispatch);
  await tracker.dispatch("harness.yml", "main", { issue: "1" });
  expect(seen).toMatchObject([{ workflow: "harness.yml", ref: "main", inputs: { issue: "1" } }]);

  const failure = { code: "setting", message: expect.stringContaining("`workflow_dispatch`") };
  await expect(tracker.dispatch("renamed.yml", "main", {})).rejects.toMatchObject(failure);
  await expect(tracker.dispatch("harness.yml", "gone", {})).rejects.toMatchObject(failure);
});

test("a run that has not started is queued, whatever GitHub calls it", async () => {
  const { github, tracker } = await standIn();
  expect(await tracker.workflowRun(7)).toBeNull();
  for (const status of ["queued", "pending", "waiting", "requested"]) {
    github.setWorkflowRun(7, { status });
    expect(await tracker.workflowRun(7)).toEqual({ status: "queued", conclusion: null, attempt: 1 });
  }
  github.setWorkflowRun(7, { status: "completed", conclusion: "cancelled", attempt: 2 });
  expect(await tracker.workflowRun(7)).toEqual({ status: "completed", conclusion: "cancelled", attempt: 2 });
});

test("cancels a run, and takes an ended or deleted one as cancelled", async () => {
  const { github, tracker } = await standIn();
  github.setWorkflowRun(7);
  await tracker.cancelWorkflowRun(7, false);
  await tracker.cancelWorkflowRun(7, true);
  github.setWorkflowRun(7, { status: "completed" });
  await tracker.cancelWorkflowRun(7, true);
  await tracker.cancelWorkflowRun(8, false);
  expect(github.cancels).toEqual([
    { runId: 7, force: false },
    { runId: 7, force: true },
  ]);
});

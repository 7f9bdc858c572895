import { expect, test } from "vitest";
import { standIn } from "./connect.js";

const LIMIT = "The job has exceeded the maximum execution time of 45m0s";

test.each([
  ["timed_out", [LIMIT]],
  ["timed_out", ["The job running on runner GitHub Actions 2 has exceeded the maximum execution time of 360 minutes."]],
  ["no_runner", ["The job was not acquired by Runner of type hosted even after multiple attempts"]],
  ["cancelled", [LIMIT, "The run was canceled by @maintainer."]],
  [null, [`GH-1 is retrying. CI said: ${LIMIT}`]],
])("the reason is %s when cancelled jobs have the annotations %j", async (reason, messages) => {
  const { github, tracker } = await standIn();
  github.setWorkflowRun(7, { status: "completed", conclusion: "cancelled", attempt: 2 });
  for (const message of messages)
    github.showJob(7, 1, "harness")({ conclusion: "cancelled", annotations: ["The operation was canceled.", message] });

  expect(await tracker.stopReason(7, 1)).toBe(reason);
  expect(await tracker.stopReason(7, 2)).toBeNull();
});

import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { holds } from "../support/actions/expressions.js";
import { shipped } from "../support/shipped.js";

const CALLERS = ["examples/harness.yml", "examples/harness-one-job.yml", "examples/harness-composed.yml"];
const REPOSITORY = "acme/widgets";
const labelled = { labels: [{ name: "harness-ready" }] };

const review = (state, ref = "harness/GH-1", full_name = REPOSITORY) => ({
  action: "submitted",
  review: { state },
  pull_request: { head: { ref, repo: full_name && { full_name } } },
});

/** Of the jobs that wait for no other. */
function jobsStarted(path, event_name, event) {
  const contexts = { github: { event_name, event, repository: REPOSITORY }, inputs: { issue: "" } };
  const jobs = Object.entries(parse(shipped(path)).jobs);
  return jobs.filter(([, job]) => !job.needs && holds(job.if, contexts, { success: true })).map(([id]) => id);
}

const FILTERED = [
  ["a command", true, "issue_comment", { action: "created", issue: labelled, comment: { body: "/harness retry" } }],
  [
    "another comment",
    false,
    "issue_comment",
    { action: "created", issue: labelled, comment: { body: "Use /harness" } },
  ],
  ["a request for changes", true, "pull_request_review", review("changes_requested")],
  ["an approval", false, "pull_request_review", review("approved")],
  ["a review that only comments", false, "pull_request_review", review("commented")],
  ["a review of a person's branch", false, "pull_request_review", review("changes_requested", "harness-docs")],
  ["a review of a fork", false, "pull_request_review", review("changes_requested", "harness/GH-1", "other/widgets")],
  ["a review of a deleted fork", false, "pull_request_review", review("changes_requested", "harness/GH-1", null)],
];

describe.each(CALLERS)("%s", (path) => {
  it("has no schedule, for which GitHub could switch it off", () => {
    expect(parse(shipped(path)).on).not.toHaveProperty("schedule");
  });

  it.each([
    ...FILTERED,
    ["the label", true, "issues", { action: "labeled", label: { name: "harness-ready" }, issue: labelled }],
    ["another label", false, "issues", { action: "labeled", label: { name: "bug" }, issue: labelled }],
    ["closing a labelled issue", true, "issues", { action: "closed", issue: labelled }],
    ["closing another", false, "issues", { action: "closed", issue: { labels: [] } }],
    ["a dispatch", true, "workflow_dispatch", { inputs: { issue: "doctor" } }],
  ])("on %s starts a job: %s", (_, starts, name, event) => {
    expect(parse(shipped(path)).on).toHaveProperty(name);
    expect(jobsStarted(path, name, event)).toEqual(starts ? ["harness"] : []);
  });
});

describe("the reusable workflow, whatever its caller lets through", () => {
  const path = ".github/workflows/harness.yml";

  it.each(FILTERED)("on %s plans: %s", (_, starts, name, event) => {
    expect(jobsStarted(path, name, event)).toEqual(starts ? ["plan"] : []);
  });

  it.each([
    ["doctor", "doctor"],
    ["42", "plan"],
    ["", "plan"],
  ])("on a dispatch of %j starts %s alone", (issue, job) => {
    expect(jobsStarted(path, "workflow_dispatch", { inputs: { issue } })).toEqual([job]);
  });
});

it.each(CALLERS.slice(0, 2))("%s, which `harness init` writes, has at most 45 lines", (path) => {
  expect(shipped(path).trimEnd().split("\n").length).toBeLessThanOrEqual(45);
});

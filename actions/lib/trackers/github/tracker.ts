import { Failure } from "../../base/failure.js";
import { issueNumberIn } from "../../run/names.js";
import { hasLabel, type Issue, type Tracker, type TrackerSettings } from "../tracker.js";
import type { GitHubIssues } from "./github.js";

export function githubTracker(github: GitHubIssues): Tracker {
  async function activeIssue(number: number | null, { active_states }: TrackerSettings["github"]): Promise<Issue> {
    const issue = number === null ? null : await github.issue(number);
    if (issue === null) throw new Failure("config", `There is no issue ${number}. Check the number.`);
    if (active_states.includes(issue.state)) return issue;
    throw new Failure(
      "config",
      `Issue ${number} is ${issue.state}, which tracker.github.active_states leaves out. Reopen it.`,
    );
  }

  return {
    named: (target, settings) => activeIssue(issueNumberIn(target), settings.github),
    current: (run, settings) => activeIssue(issueNumberIn(run.issue_id), settings.github),
    ready: async ({ github: { labels, active_states } }) => ({
      issues: await github.labelled(labels, active_states),
      problems: [],
    }),
    vouchedAt: (issue, settings) => github.vouchedAt(issue, settings.github.labels),
    openSubIssue: (parent, draft) => github.openSubIssue(parent, draft),
    isTrusted: (login) => github.canWrite(login),

    async blockers(run, _settings, known) {
      const number = issueNumberIn(run.issue_id);
      const issue = known ?? (number === null ? null : await github.issue(number));
      return issue ? github.blockers(issue) : [];
    },

    async whyWithdrawn(run, { github: { labels, active_states } }, options) {
      const number = issueNumberIn(run.issue_id);
      if (number === null) return null;
      const issue = await github.issue(number);
      if (issue === null) return "The issue was deleted or transferred.";
      if (!active_states.includes(issue.state)) return `The issue is ${issue.state}, and no run starts while it is.`;
      const isLabelled = labels.some((label) => hasLabel(issue.labels, label));
      return options?.needsLabel && !isLabelled ? "The label was removed." : null;
    },

    discussion(run) {
      const issueNumber = issueNumberIn(run.issue_id);
      if (issueNumber === null) return null;
      return {
        reporter: async () => (await github.issue(issueNumber))?.author ?? null,
        comments: () => github.comments(issueNumber),
        put: (comment) => github.putComment({ ...comment, issueNumber }),
        remove: (commentId) => github.deleteComment(Number(commentId)),
      };
    },
  };
}

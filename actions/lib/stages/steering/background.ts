import { contentHash, requireText } from "../../run/admission.js";
import { repliesBetween } from "../../run/commands-replies.js";
import type { Command } from "../../run/commands.js";
import type { Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { Issue } from "../../trackers/tracker.js";
import type { Settings } from "../host/settings.js";
import { activeIssue } from "../lifecycle/trigger.js";
import type { Background } from "./steer.js";

const MOST_AUTHORS_CHECKED = 50;

/** The reporter's replies count because a person with write access adopts them. A stranger's never do. */
async function trustedReplies(github: GitHub, issue: Issue, run: Run, command: Command) {
  if (issue.number === null || run.analysis === null || !waitsFor(run, "question")) return [];
  const replies = repliesBetween(await github.comments(issue.number), run.analysis.at, command);
  const trusted = new Set([issue.author, command.commentId === null ? null : command.by]);
  const others = [...new Set(replies.map(({ author }) => author).reverse())].filter((author) => !trusted.has(author));
  for (const author of others.slice(0, MOST_AUTHORS_CHECKED)) if (await github.canWrite(author)) trusted.add(author);
  return replies.filter(({ author }) => trusted.has(author));
}

/** Throws when the issue is gone, or in a state in which no run starts. */
export async function backgroundOnGitHub(
  github: GitHub,
  issueNumber: number,
  run: Run,
  command: Command,
  settings: Settings,
): Promise<Background> {
  const issue = await activeIssue(github, issueNumber, settings.config);
  const isEdited =
    contentHash(issue) !== run.content_hash &&
    (await github.vouchedAt(issue, settings.config.tracker.github.labels)) !== null;
  const edited = requireText(run, isEdited ? issue : null);
  return { settings, replies: await trustedReplies(github, issue, run, command), edited };
}

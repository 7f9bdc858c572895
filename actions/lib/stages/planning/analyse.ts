import { runAnalyst, type AnalysisRequest } from "../../agent/roles/analyst.js";
import { Failure } from "../../base/failure.js";
import { settle, verdictOf } from "../../run/analysis.js";
import { addMilestone, addNotice } from "../../run/transitions.js";
import { whileReading } from "../job/conversation.js";
import type { Job } from "../job/job.js";

const MOST_AUTHORS_CHECKED = 20;
const NOT_DISCUSSION = /^\s*(<!-- harness:|\/harness\b)/;

/** What people with write access have said on the issue, less the replies that the run has adopted. */
async function trustedComments({ host: { github }, run }: Job): Promise<AnalysisRequest["comments"]> {
  if (github === null || run.issue_number === null) return [];
  const adopted = new Set(run.clarifications.flatMap(({ replies }) => replies.map(({ text }) => text.trim())));
  const said = (await github.comments(run.issue_number)).flatMap(({ author, byApp, body }) =>
    author === null || byApp || NOT_DISCUSSION.test(body) || adopted.has(body.trim()) ? [] : [{ author, text: body }],
  );
  const writers = new Set<string>();
  const latestFirst = [...new Set(said.map(({ author }) => author).reverse())];
  for (const author of latestFirst.slice(0, MOST_AUTHORS_CHECKED)) {
    if (await github.canWrite(author)) writers.add(author);
  }
  return said.filter(({ author }) => writers.has(author));
}

/** The analyst's turn. Its result is saved before anything acts on it, so that it is paid for once. */
export async function analyse(job: Job): Promise<void> {
  const request = { run: job.run, comments: await trustedComments(job) };
  const seat = { role: "analyst", purpose: "analysis", commit: job.run.base_commit } as const;
  const outcome = await whileReading(job, seat, (context) => runAnalyst(context, request));
  if (outcome.kind === "stopped") {
    const advice = "With a model that cannot do this, set agents.analyst.enabled to false.";
    throw new Failure("protocol", `The analyst gave no usable analysis. ${outcome.reason} ${advice}`);
  }

  const now = new Date();
  const analysis = settle(outcome.value, job.run, now);
  const { split, repositories } = analysis.scope;
  await job.save("analysis", (run) => {
    run.analysis = analysis;
    addMilestone(run, "analysis", now);
    if (!analysis.go) return;
    if (split.length > 1) addNotice(run, `The analyst would split this issue into: ${split.join("; ")}.`);
    if (repositories.length > 0)
      addNotice(
        run,
        `Harness changes only this repository. These would have to change too: ${repositories.join(", ")}.`,
      );
  });
  job.say(`analysed as ${analysis.type}/${analysis.subtype}: ${verdictOf(analysis)}`);
}

import { connectTo } from "../../support/trackers/index.js";
import { startJira } from "../../support/trackers/jira.js";

export const READY = "harness-ready";

/** A stand-in with one ready issue, and Harness's connection to it. */
export async function withIssue(switches = {}, settings = {}) {
  const jira = await startJira(switches);
  const url = jira.add({ body: "Log in", label: READY });
  const connection = await connectTo(jira, settings);
  return { jira, url, ...connection, discussion: connection.tracker.discussion({ issue_url: url }) };
}

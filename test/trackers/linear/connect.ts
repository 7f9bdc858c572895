import { expect } from "vitest";
import { connectTo } from "../../support/trackers/index.js";
import { startLinear } from "../../support/trackers/linear.js";

export const READY = "harness-ready";

/** A stand-in with one ready issue, and Harness's connection to it. */
export async function withIssue(switches = {}, config = {}) {
  const linear = await startLinear(switches);
  const url = linear.add({ title: "Fix the login", body: "It fails.", label: READY });
  const connection = await connectTo(linear, config);
  return { linear, url, ...connection, discussion: connection.tracker.discussion({ issue_url: url }) };
}

export const failure = (code, words) => ({ code, message: expect.stringMatching(words) });

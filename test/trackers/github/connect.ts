import { connectGitHub } from "../../../actions/lib/trackers/github/github.js";
import { githubTracker } from "../../../actions/lib/trackers/github/tracker.js";
import { startGitHub } from "../../support/github/index.js";

export const LABELS = ["harness-ready"];
export const DRAFT = { head: "harness/GH-1", base: "main", title: "修复登录 $(id)", body: "Closes #1" };

export function connect({ apiUrl, repo, token }, options = {}) {
  const warnings = [];
  const tracker = connectGitHub({ apiUrl, repo, token, warn: (text) => warnings.push(text), ...options });
  return { tracker, warnings };
}

/** The stand-in with one issue, and a tracker on it. */
export async function standIn(settings) {
  const github = await startGitHub(settings);
  github.openIssue();
  return { github, ...connect(github) };
}

/** Gives the next such request this outcome. */
export function failOnce(github, operation, when, outcome) {
  github.intercept = (request) => {
    if (request.operation !== operation || request.when !== when) return undefined;
    github.intercept = null;
    return outcome;
  };
}

export const showProgress = (github, number, markdown, knownId) =>
  githubTracker(github)
    .discussion({ issue_id: `GH-${number}` })
    .put({ name: "progress", markdown, knownId });

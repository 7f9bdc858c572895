/**
 * A stand-in for GitHub on 127.0.0.1: real git over HTTP, and the REST calls that Harness makes. Every REST request and
 * reply is checked against GitHub's OpenAPI description; a violation fails the test when it ends, as the server closes.
 *
 *   const github = await startGitHub({ files, defaultBranch });
 *
 * Where    serverUrl, apiUrl, repo, token (the job's, as github-actions[bot]), cloneUrl (holds the token),
 *          gitDir (the bare repository). The server shares the test's event loop: never reach it with a
 *          synchronous call such as `git(…)` or execFileSync. Read gitDir instead.
 * People   `by` is "maintainer", an admin, unless given; a login that was never added is a stranger.
 *          addUser(login, "admin" | "maintain" | "write" | "triage" | "read" | "none") -> that user's token
 *          These return the webhook's payload:
 *            openIssue({ title, body, labels, by }), editIssue(number, { title, body, by, sameSecond }),
 *            labelIssue / unlabelIssue(number, label = "harness-ready", { by }),
 *            closeIssue (a pull request too) / reopenIssue / deleteIssue(number, { by })
 *            commentOn(number, body, { by }), editComment(id, body, { by })
 *          addComment(number, body, { by }), deleteComment(id), openPull({ head, base, title, by, fork })
 *          mergePull(number) marks it as merged, and moves no branch
 *          commit(branch, files, message) -> the commit; a new branch starts from the default one
 * Actions  setWorkflowRun(id, { status, conclusion, attempt }) registers or changes a run; a new one is in_progress.
 *          onDispatch = ({ workflow, ref, inputs, runId }) => …   is not awaited; the run is registered as queued.
 *          onCancel = ({ runId, force }) => …   A cancel is recorded and leaves the run's status to the test.
 *          jobToken({ contents: "write", … }) -> a token of github-actions[bot] with only those permissions
 *          installApp({ installed }) -> { id, privateKey, login }   a GitHub App, whose signed JWT gets a token
 * Looking  comments(number) and pulls(), oldest first and shaped as in the API; dispatches; cancels [{ runId, force }];
 *          requests [{ operation, method, path, login, token, params, body, refs }]; count(operation?); violations
 *          An operation is an OpenAPI id such as "issues/create-comment", or "graphql", or "git/push".
 * More     house.ts has statuses, teams and the owner's `.github` repository; jobs.ts has CI's jobs and their logs
 *          reviews.ts has reviews, their threads and other services' checks; issue-links.ts has sub-issues and blockers
 *          attach(bytes) -> the address of an attachment
 * Rewind   checkpoint() -> a function that puts the repository, issues, pull requests and workflow runs back as they were
 * Settings Assign to `settings`, or pass them to startGitHub:
 *            actionsMayOpenPulls: true       the repository's setting
 *            rejectedBranches: []            globs that a ruleset rejects
 *            rejectWorkflowChanges: false    the job's token may not push under .github/workflows
 *            deniedPermissions: []           what the job's token lacks, such as "actions: write" or "contents: write"
 *            workflows: null                 the files that can be dispatched; null for any
 *            pushProtection: undefined       a pattern that no pushed line may match
 *            pageSize: 100
 * Faults   intercept = async ({ when: "before" | "after", ...request }) => outcome   runs around each API call and push.
 *          It delays by awaiting. The outcome is nothing (go on), "drop" (close the connection), "cut" (after only:
 *          send half of the reply) or { status, message, headers }. After the request, its effect has happened.
 */
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { apiCall } from "./api.js";
import { checkpoint } from "./checkpoint.js";
import { identify, installApp, issueToken } from "./credentials.js";
import { createBareRepository, gitCall, isGitRequest } from "./git-http.js";
import { houseControls } from "./house.js";
import { linkControls } from "./issue-links.js";
import { jobControls } from "./jobs.js";
import { refusal } from "./operations.js";
import { issueActions } from "./people.js";
import { commitToRemote } from "./remote.js";
import { reviewControls } from "./reviews.js";
import { createWorld, JOB_USER, OWNER } from "./world.js";

function send(response, { status, headers, body, raw }, cut) {
  const content = Buffer.from(raw ?? JSON.stringify(body) ?? "");
  const type = body === undefined ? {} : { "content-type": "application/json; charset=utf-8" };
  response.writeHead(status, { ...type, ...headers, "content-length": content.length });
  if (cut) response.write(content.subarray(0, content.length >> 1), () => response.destroy());
  else response.end(content);
}

async function serve(github, world, incoming, response) {
  const { method, headers } = incoming;
  const content = await buffer(incoming).catch(() => null);
  if (content === null) return;
  const url = new URL(incoming.url, world.serverUrl);
  if (github.attachments.has(url.href)) return send(response, { status: 200, raw: github.attachments.get(url.href) });
  const request = { method, url, headers, content, ...identify(world, headers.authorization) };
  const { details, answer } = isGitRequest(url) ? gitCall(world, request) : apiCall(world, request, github.violations);
  if (!details) return send(response, await answer());

  const seen = { method, path: url.pathname, login: request.login, token: request.token, ...details };
  github.requests.push(seen);
  let outcome = await github.intercept?.({ ...seen, when: "before" });
  if (!outcome) {
    const reply = await answer();
    outcome = await github.intercept?.({ ...seen, when: "after" });
    if (!outcome || outcome === "cut") return send(response, reply, outcome === "cut");
  }
  if (outcome === "drop") response.destroy();
  else send(response, { ...refusal(outcome.status, outcome.message ?? "Server Error"), headers: outcome.headers });
}

export async function startGitHub({
  files = { "README.md": "# Widgets\n" },
  defaultBranch = "main",
  ...settings
} = {}) {
  const gitDir = createBareRepository(files, defaultBranch);
  const server = createServer().listen(0, "127.0.0.1");
  // Otherwise a client may reuse an idle connection just as it is closed, and lose a request that no test dropped.
  server.keepAliveTimeout = 0;
  await once(server, "listening");
  const serverUrl = `http://127.0.0.1:${server.address().port}`;
  const world = createWorld({ serverUrl, gitDir, defaultBranch });
  const token = world.addUser(JOB_USER, "none");

  const github = {
    serverUrl,
    apiUrl: serverUrl,
    repo: world.repo,
    token,
    cloneUrl: `${serverUrl.replace("//", `//x-access-token:${token}@`)}/${world.repo}.git`,
    gitDir,
    settings: Object.assign(world.settings, settings),
    intercept: null,
    onDispatch: null,
    onCancel: null,

    ...issueActions(world),
    ...houseControls(world),
    ...jobControls(world),
    ...linkControls(world),
    ...reviewControls(world),
    addUser: world.addUser,
    jobToken: (permissions) => issueToken(world, JOB_USER, permissions),
    installApp: (options) => installApp(world, options),
    addComment: (number, body, { by = OWNER } = {}) => world.addComment(number, body, by),
    deleteComment: world.deleteComment,
    openPull: world.addPull,
    commit: (branch, changes, message) => commitToRemote(gitDir, branch, changes, message),
    setWorkflowRun: world.setWorkflowRun,
    attachments: new Map(),
    attach(bytes) {
      const address = `${serverUrl}/user-attachments/assets/${github.attachments.size}`;
      github.attachments.set(address, bytes);
      return address;
    },
    checkpoint: () => checkpoint(world),

    comments: (number) => structuredClone(world.commentsOn(number)),
    pulls: () => structuredClone(world.pulls),
    dispatches: world.dispatches,
    cancels: world.cancels,
    requests: [],
    count: (operation) => github.requests.filter((request) => !operation || request.operation === operation).length,
    violations: [],
  };
  world.onDispatch = (dispatch) => github.onDispatch?.(dispatch);
  world.onCancel = (cancel) => github.onCancel?.(cancel);

  server.on("request", (incoming, response) => {
    serve(github, world, incoming, response).catch((error) => {
      github.violations.push(`${incoming.method} ${incoming.url}: ${error.stack}`);
      response.destroy();
    });
  });
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await once(server, "close");
    if (github.violations.length > 0) throw new Error(`The GitHub stand-in saw:\n${github.violations.join("\n")}`);
  });
  return github;
}

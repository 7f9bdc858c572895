/**
 * What happens to a pull request once it is open: reviews, their threads, other services' checks and the merge.
 *
 *   requestChanges(number, { body, comments: [{ path, line, body }], by }) -> the `pull_request_review` webhook's payload
 *   review(number, state, { body, comments, by })   the same, for "APPROVED", "COMMENTED" or "CHANGES_REQUESTED"
 *   threads(number) -> [{ id, path, line, isResolved, comments: [{ id, body, author }] }]
 *   replyInThread(id, body, { by }), resolveThread(id)
 *   addCheckRun(commit, { name, conclusion, summary })   of another service than Actions; jobs.ts has those of Actions
 *
 * A pull request's head, and whether it can be merged, are read from the git repository each time.
 */
import { spawnSync } from "node:child_process";
import { GIT_ENV } from "../repository.js";
import { isPermitted } from "./credentials.js";
import { readRefs } from "./refs.js";
import { OWNER } from "./world.js";

const NOT_FOUND = { status: 404, body: { message: "Not Found" } };
const ok = (body) => ({ status: 200, body });
const pullOf = (world, number) => world.pulls.find((pull) => pull.number === number);
/** Kept in the issue's record, so that a checkpoint puts it back. */
const talkOn = (world, number) => (world.issues[number - 1].talk ??= { reviews: [], threads: [] });
const threadOf = (world, id) => world.issues.flatMap(({ talk }) => talk?.threads ?? []).find((one) => one.id === id);

function tryGit({ gitDir }, ...args) {
  const env = { ...GIT_ENV, PATH: process.env.PATH };
  const { status, stdout } = spawnSync("git", args, { cwd: gitDir, env, encoding: "utf8" });
  return status === 0 ? stdout.trim() : null;
}

function withTips(world, pull) {
  const tips = new Map(readRefs(world.gitDir));
  const side = (one) => ({ ...one, sha: tips.get(`refs/heads/${one.ref}`) ?? "" });
  return { ...pull, head: side(pull.head), base: side(pull.base) };
}

/** The pull request as `pulls/list` gives it. Unlike on GitHub, a push does not change `updated_at`. */
export function listedPull(world, pull) {
  const { data, timeline } = world.issues[pull.number - 1];
  const { reviews, threads } = talkOn(world, pull.number);
  const events = [
    data,
    ...timeline,
    ...world.commentsOn(pull.number),
    ...reviews,
    ...threads.flatMap((t) => t.comments),
  ];
  const times = events.map((event) => event.updated_at ?? event.created_at ?? event.submitted_at ?? event.createdAt);
  const closed_at = (pull.state !== "open" && timeline.findLast(({ event }) => event === "closed")?.created_at) || null;
  return { ...pull, updated_at: times.sort().at(-1), closed_at, merged_at: pull.merged ? closed_at : null };
}

/** The pull request as `pulls/get` gives it. */
export function detailedPull(world, stored) {
  const pull = withTips(world, listedPull(world, stored));
  if (pull.state !== "open") return { ...pull, mergeable: null };
  return { ...pull, mergeable: tryGit(world, "merge-tree", "--write-tree", pull.base.sha, pull.head.sha) !== null };
}

/** A commit's author has an account if their name is a login. */
function listPullCommits({ world, params }) {
  const pull = pullOf(world, params.pull_number);
  if (!pull) return NOT_FOUND;
  const log = tryGit(world, "log", "-z", "--reverse", "--format=%H%n%P%n%an%n%B", `${pull.base.ref}..${pull.head.ref}`);
  const commitOf = ([sha, parents, name, ...lines]) => ({
    sha,
    parents: parents.split(" ").map((parent) => ({ sha: parent })),
    author: world.users.get(name.toLowerCase())?.account ?? null,
    commit: { message: lines.join("\n").trimEnd() },
  });
  return ok((log ?? "").split("\0").flatMap((entry) => (entry ? [commitOf(entry.split("\n"))] : [])));
}

function getCommit({ world, params: { ref } }) {
  const names = tryGit(world, "show", "--format=", "--name-only", ref)?.split("\n");
  const patchOf = (name) => tryGit(world, "show", "--format=", ref, "--", name).replace(/^[^]*?(?=^@@)/m, "");
  if (!names) return NOT_FOUND;
  return ok({ sha: ref, files: names.map((filename) => ({ filename, status: "modified", patch: patchOf(filename) })) });
}

function addReply(world, thread, body, by) {
  const { type: __typename, login } = world.account(by);
  const author = { __typename, login: login.replace("[bot]", "") };
  const comment = { id: `PRRC_${world.nextId()}`, state: "SUBMITTED", body, author };
  thread.comments.push({ ...comment, createdAt: world.now(), lastEditedAt: null });
  return comment;
}

function listThreads(world, { number, cursor }) {
  if (!pullOf(world, number)) return null;
  const { threads } = talkOn(world, number);
  const [start, end] = [Number(cursor ?? 0), Number(cursor ?? 0) + world.settings.pageSize];
  const nodes = threads.slice(start, end).map((thread) => ({ ...thread, comments: { nodes: thread.comments } }));
  const pageInfo = { hasNextPage: end < threads.length, endCursor: String(end) };
  return { repository: { pullRequest: { reviewThreads: { pageInfo, nodes } } } };
}

function reply(world, { thread: id, body }, login) {
  const thread = threadOf(world, id);
  return thread && { addPullRequestReviewThreadReply: { comment: { id: addReply(world, thread, body, login).id } } };
}

const QUERIES = [
  ["reviewThreads(", "pull-requests: read", listThreads],
  ["addPullRequestReviewThreadReply(", "pull-requests: write", reply],
];

/** Undefined for a query that is about something else. */
export function answerThreadQuery(world, { query, variables }, caller) {
  const [, permission, answer] = QUERIES.find(([field]) => query.includes(field)) ?? [];
  if (!answer) return undefined;
  const refused = (type, message) => ok({ data: null, errors: [{ type, message }] });
  if (!isPermitted(world, caller, permission)) return refused("FORBIDDEN", "Resource not accessible by integration");
  const data = answer(world, variables, caller.login);
  return data ? ok({ data }) : refused("NOT_FOUND", "Could not resolve to a node.");
}

function compare({ world, params }) {
  const sha = tryGit(world, "merge-base", params.base, params.head);
  return sha === null ? NOT_FOUND : ok({ merge_base_commit: { sha } });
}

function listCheckRuns({ world, params }) {
  const check_runs = world.checkRuns.filter(({ head_sha }) => head_sha === params.ref);
  return ok({ total_count: check_runs.length, check_runs });
}

export const REVIEW_OPERATIONS = {
  "pulls/list-reviews": [
    "pull-requests: read",
    ({ world, params }) =>
      pullOf(world, params.pull_number) ? ok(talkOn(world, params.pull_number).reviews) : NOT_FOUND,
  ],
  "pulls/list-commits": ["pull-requests: read", listPullCommits],
  "repos/get-commit": ["contents: read", getCommit],
  "repos/compare-commits": ["contents: read", compare],
  "checks/list-for-ref": ["checks: read", listCheckRuns],
};

export function reviewControls(world) {
  world.checkRuns = [];

  function review(number, state, { body = "", comments = [], by = OWNER } = {}) {
    const pull = withTips(world, pullOf(world, number));
    const talk = talkOn(world, number);
    const user = world.account(by);
    const made = { id: world.nextId(), user, body, state, commit_id: pull.head.sha, submitted_at: world.now() };
    talk.reviews.push(made);
    for (const { path, line = 1, body: text } of comments) {
      const place = { path, line, originalLine: line, isOutdated: false };
      talk.threads.push({ id: `PRRT_${world.nextId()}`, ...place, isResolved: false, comments: [] });
      addReply(world, talk.threads.at(-1), text, by);
    }
    const event = { review: { ...made, body: body || null, state: state.toLowerCase() }, pull_request: pull };
    return structuredClone({ action: "submitted", ...event, repository: world.repository, sender: user });
  }

  return {
    review,
    requestChanges: (number, options) => review(number, "CHANGES_REQUESTED", options),
    threads: (number) => structuredClone(talkOn(world, number).threads),
    replyInThread: (id, body, { by = OWNER } = {}) => addReply(world, threadOf(world, id), body, by),
    resolveThread: (id) => void (threadOf(world, id).isResolved = true),
    addCheckRun(head_sha, { name = "lint", conclusion = "failure", summary = null } = {}) {
      const run = { id: world.nextId(), head_sha, name, status: "completed", conclusion };
      world.checkRuns.push({ ...run, app: { slug: "linter" }, output: { summary } });
    },
  };
}

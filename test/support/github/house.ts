/**
 * The stand-in's history, commit statuses, labels, review requests and the owner's `.github` repository.
 *
 *   statuses(commit) -> newest first; addStatus(commit, { context, state, description, target_url }) is another service's
 *   addTeam(slug); shareFiles({ path: text }) makes the owner's `.github` repository
 *
 * A team can be asked by a person's token, or by an app's that has `members: read`.
 */
import { git } from "../repository.js";
import { labelThroughApi } from "./issue-links.js";
import { JOB_USER } from "./world.js";

export const SHARED_REPOSITORY = ".github";

const ok = (body, status = 200) => ({ status, body });
const refused = (status, message) => ({ status, body: { message, documentation_url: "https://docs.github.com/rest" } });
const pullOf = (world, number) => world.pulls.find((pull) => pull.number === number);

function listCommits({ world, params }) {
  const log = git(world.gitDir, "log", "-z", "--format=%H%n%an%n%B", params.sha ?? "HEAD");
  const commits = log.split("\0").filter(Boolean);
  return ok(
    commits.map((entry) => {
      const [sha, name, ...lines] = entry.split("\n");
      return { sha, commit: { author: { name }, message: lines.join("\n").trimEnd() } };
    }),
  );
}

function createStatus({ world, params, body, login }) {
  git(world.gitDir, "cat-file", "commit", params.sha);
  if (body.description?.length > 140) throw new Error("a status's description may have 140 characters");
  const status = { ...body, id: world.nextId(), creator: world.account(login) };
  world.statuses.unshift({ commit: params.sha, status });
  return ok(status, 201);
}

const statusesOf = (world, commit) =>
  world.statuses.filter((entry) => entry.commit === commit).map(({ status }) => status);

function addLabels({ world, params, body, login }) {
  const pull = pullOf(world, params.issue_number);
  if (!pull) return labelThroughApi({ world, params, body, login });
  const names = new Set([...(pull.labels ?? []).map(({ name }) => name), ...body.labels]);
  pull.labels = [...names].map((name) => ({ name, archived_at: null }));
  return ok(pull.labels);
}

function requestReviewers({ world, params, body: { reviewers = [], team_reviewers: teams = [] }, login, permissions }) {
  const pull = pullOf(world, params.pull_number);
  if (!pull) return refused(404, "Not Found");
  if (reviewers.includes(pull.user.login)) return refused(422, "Review cannot be requested from pull request author.");
  const isOutsider = (name) => (world.users.get(name)?.permission ?? "none") === "none";
  if (reviewers.some(isOutsider) || teams.some((slug) => !world.teams.includes(slug)))
    return refused(422, "Reviews may only be requested from collaborators.");
  if (teams.length > 0 && (login === JOB_USER || (permissions && !permissions.members)))
    return refused(422, "Validation Failed: Could not resolve to a node with the global id of 'T_1'.");

  const asked = [...(pull.requested_reviewers ?? []), ...reviewers.map(world.account)];
  const slugs = [...(pull.requested_teams ?? []).map(({ slug }) => slug), ...teams];
  pull.requested_reviewers = [...new Set(asked)];
  pull.requested_teams = [...new Set(slugs)].map((slug) => ({ slug }));
  return ok(pull, 201);
}

function onSharedFiles(answer) {
  return ({ world, params }) =>
    params.repo === SHARED_REPOSITORY && world.sharedFiles
      ? ok(answer(Object.entries(world.sharedFiles), params))
      : refused(404, "Not Found");
}

const getTree = onSharedFiles((files) => ({
  tree: files.map(([path, text], index) => ({ path, type: "blob", size: text.length, sha: String(index) })),
}));
const getBlob = onSharedFiles((files, { file_sha: index }) => ({
  encoding: "base64",
  content: Buffer.from(files[index][1]).toString("base64"),
}));

export const HOUSE_OPERATIONS = {
  "repos/list-commits": ["contents: read", listCommits],
  "repos/create-commit-status": ["statuses: write", createStatus],
  "repos/list-commit-statuses-for-ref": ["statuses: read", ({ world, params }) => ok(statusesOf(world, params.ref))],
  "issues/add-labels": ["pull-requests: write", addLabels],
  "pulls/request-reviewers": ["pull-requests: write", requestReviewers],
  "git/get-tree": ["metadata: read", getTree],
  "git/get-blob": ["metadata: read", getBlob],
};

export function houseControls(world) {
  Object.assign(world, { statuses: [], teams: [], sharedFiles: null });
  return {
    statuses: (commit) => statusesOf(world, commit),
    addStatus: (sha, body) => void createStatus({ world, params: { sha }, body, login: "ci[bot]" }),
    addTeam: (slug) => void world.teams.push(slug),
    shareFiles: (files) => void (world.sharedFiles = files),
  };
}

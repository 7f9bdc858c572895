import { git } from "../repository.js";
import { issueToken } from "./credentials.js";
import { HOUSE_OPERATIONS } from "./house.js";
import { LINK_OPERATIONS } from "./issue-links.js";
import { JOB_OPERATIONS } from "./jobs.js";
import { detailedPull, listedPull, REVIEW_OPERATIONS } from "./reviews.js";
import { SETTINGS_OPERATIONS } from "./settings.js";
import { JOB_USER } from "./world.js";

const LONGEST_BODY = 65_536;
/** In place of a permission: the operation takes an app's JWT, which no other does. */
export const AS_APP = "app";

export function refusal(status, message, errors) {
  return { status, body: { message, ...(errors && { errors }), documentation_url: "https://docs.github.com/rest" } };
}

const ok = (body, status = 200) => ({ status, body });
const NOT_FOUND = refusal(404, "Not Found");
const invalid = (message) => refusal(422, "Validation Failed", [{ code: "custom", message }]);
const tooLong = ({ body }) => body?.length > LONGEST_BODY && invalid("Body is too long (maximum is 65536 characters)");
const inState = (state = "open", item) => state === "all" || item.state === state;

function hasBranch(world, branch) {
  return git(world.gitDir, "for-each-ref", "--format=%(refname)").split("\n").includes(`refs/heads/${branch}`);
}

function onIssue(answer) {
  return (call) => {
    const issue = call.world.issues[call.params.issue_number - 1];
    if (!issue) return NOT_FOUND;
    return issue.deleted ? refusal(410, "This issue was deleted") : answer(issue, call);
  };
}

function onComment(answer) {
  return (call) => {
    const comment = call.world.comments.find(({ data }) => data.id === call.params.comment_id);
    return comment ? answer(comment.data, call) : NOT_FOUND;
  };
}

function onRun(answer) {
  return (call) => {
    const run = call.world.workflowRuns.get(call.params.run_id);
    return run ? answer(run, call) : NOT_FOUND;
  };
}

function permissionOf({ world, params }) {
  const permission = world.users.get(params.username)?.permission;
  if (!permission) return NOT_FOUND;
  return ok({ permission: { maintain: "write", triage: "read" }[permission] ?? permission, role_name: permission });
}

function listIssues({ world, params }) {
  const wanted = params.labels?.toLowerCase().split(",") ?? [];
  const hasAll = ({ labels }) => wanted.every((label) => labels.some(({ name }) => name.toLowerCase() === label));
  const issues = world.issues.filter(({ deleted }) => !deleted).map(({ data }) => data);
  const matching = issues.filter((issue) => inState(params.state, issue) && hasAll(issue));
  return ok(params.direction === "asc" ? matching : matching.reverse());
}

function listPulls({ world, params }) {
  const matches = ({ head, base }) =>
    (params.head ?? head.label) === head.label && (params.base ?? base.ref) === base.ref;
  const pulls = world.pulls.filter((pull) => inState(params.state, pull) && matches(pull));
  const listed = pulls.map((pull) => listedPull(world, pull));
  if (params.sort === "updated") listed.sort((a, b) => a.updated_at.localeCompare(b.updated_at));
  return ok(listed.reverse());
}

function getPull({ world, params }) {
  const pull = world.pulls.find(({ number }) => number === params.pull_number);
  return pull ? ok(detailedPull(world, pull)) : NOT_FOUND;
}

function createPull({ world, body, login }) {
  if (login === JOB_USER && !world.settings.actionsMayOpenPulls) {
    return refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
  }
  const { head, base } = body;
  const field = ["head", "base"].find((side) => !hasBranch(world, body[side]));
  if (field) return refusal(422, "Validation Failed", [{ resource: "PullRequest", field, code: "invalid" }]);
  const label = `${world.repository.owner.login}:${head}`;
  if (listPulls({ world, params: { head: label, base } }).body.length > 0) {
    return invalid(`A pull request already exists for ${label}.`);
  }
  if (git(world.gitDir, "rev-list", "--count", `refs/heads/${base}..refs/heads/${head}`) === "0") {
    return invalid(`No commits between ${base} and ${head}`);
  }
  if ([...body.title].length > 256) return invalid("title is too long (maximum is 256 characters)");
  return tooLong(body) || ok(world.addPull({ ...body, by: login }), 201);
}

function updatePull({ world, params, body: { base, ...changes } }) {
  const pull = world.pulls.find(({ number }) => number === params.pull_number);
  if (!pull) return NOT_FOUND;
  return tooLong(changes) || ok(Object.assign(pull, changes, base && { base: { ...pull.base, ref: base } }));
}

function dispatch({ world, params, body }) {
  const workflow = params.workflow_id;
  if (world.settings.workflows?.includes(workflow) === false) return NOT_FOUND;
  if (!hasBranch(world, body.ref.replace(/^refs\/heads\//, ""))) return refusal(422, `No ref found for: ${body.ref}`);
  const dispatched = { workflow, ref: body.ref, inputs: body.inputs ?? {}, runId: world.nextId() };
  world.setWorkflowRun(dispatched.runId, { status: "queued" });
  world.dispatches.push(dispatched);
  world.onDispatch(dispatched);
  return body.return_run_details ? ok({ workflow_run_id: dispatched.runId }) : { status: 204 };
}

function cancel(force) {
  return onRun((run, { world }) => {
    if (run.status === "completed") return refusal(409, "Cannot cancel a workflow run that is completed.");
    world.cancels.push({ runId: run.id, force });
    world.onCancel({ runId: run.id, force });
    return ok({}, 202);
  });
}

function createInstallationToken({ world, params, body: { permissions }, app }) {
  if (params.installation_id !== app.installationId) return NOT_FOUND;
  const asInWorkflows = Object.entries(permissions).map(([scope, level]) => [scope.replace("_", "-"), level]);
  return ok({ token: issueToken(world, app.login, Object.fromEntries(asInWorkflows)), permissions }, 201);
}

const createComment = onIssue(
  ({ data }, { world, body, login }) => tooLong(body) || ok(world.addComment(data.number, body.body, login), 201),
);
const updateComment = onComment(
  (comment, { world, body }) => tooLong(body) || ok(Object.assign(comment, body, { updated_at: world.now() })),
);
const deleteComment = onComment((comment, { world }) => {
  world.deleteComment(comment.id);
  return { status: 204 };
});

/** By OpenAPI operation id: the permission that the job's token needs, and the answer. */
export const OPERATIONS = {
  ...HOUSE_OPERATIONS,
  ...JOB_OPERATIONS,
  ...LINK_OPERATIONS,
  ...REVIEW_OPERATIONS,
  ...SETTINGS_OPERATIONS,
  "repos/get": ["metadata: read", ({ world }) => ok(world.repository)],
  "repos/get-collaborator-permission-level": ["metadata: read", permissionOf],
  "issues/get": ["issues: read", onIssue(({ data }) => ok(data))],
  "issues/list-for-repo": ["issues: read", listIssues],
  "issues/list-events-for-timeline": ["issues: read", onIssue(({ timeline }) => ok(timeline))],
  "issues/list-comments": ["issues: read", onIssue(({ data }, { world }) => ok(world.commentsOn(data.number)))],
  "issues/create-comment": ["issues: write", createComment],
  "issues/update-comment": ["issues: write", updateComment],
  "issues/delete-comment": ["issues: write", deleteComment],
  "pulls/list": ["pull-requests: read", listPulls],
  "pulls/get": ["pull-requests: read", getPull],
  "pulls/create": ["pull-requests: write", createPull],
  "pulls/update": ["pull-requests: write", updatePull],
  "actions/create-workflow-dispatch": ["actions: write", dispatch],
  "actions/get-workflow-run": ["actions: read", onRun((run) => ok(run))],
  "actions/cancel-workflow-run": ["actions: write", cancel(false)],
  "actions/force-cancel-workflow-run": ["actions: write", cancel(true)],
  "apps/get-repo-installation": [
    AS_APP,
    ({ app }) => (app.installationId ? ok({ id: app.installationId, permissions: app.permissions }) : NOT_FOUND),
  ],
  "apps/create-installation-access-token": [AS_APP, createInstallationToken],
};

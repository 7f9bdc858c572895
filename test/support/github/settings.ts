/**
 * What the doctor reads, from the stand-in's settings:
 *
 *   labels: ["harness-ready"]
 *   rulesets: []     each `{ branches: [glob], rules: [type] }`
 *   workflowStates: {}     by file name, such as "disabled_inactivity"; a file in `workflows` is otherwise active
 */
import picomatch from "picomatch";

const ok = (body) => ({ status: 200, body });

function branchRules({ world, params }) {
  const rulesets = (world.settings.rulesets ?? []).map((ruleset, index) => ({ ...ruleset, id: index + 1 }));
  const active = rulesets.filter(({ branches }) => picomatch.isMatch(params.branch, branches));
  return ok(active.flatMap(({ id, rules }) => rules.map((type) => ({ type, ruleset_id: id }))));
}

function workflowPermissions({ world, login }) {
  if (world.users.get(login)?.permission !== "admin")
    return { status: 403, body: { message: "Must have admin rights" } };
  return ok({
    default_workflow_permissions: "read",
    can_approve_pull_request_reviews: world.settings.actionsMayOpenPulls,
  });
}

function onWorkflow(answer) {
  return ({ world: { settings }, params: { workflow_id: file } }) =>
    settings.workflows?.includes(file) ? answer(settings.workflowStates, file) : { status: 404, body: {} };
}

const switchTo = (state) =>
  onWorkflow((states, file) => {
    states[file] = state;
    return { status: 204 };
  });

export const SETTINGS_OPERATIONS = {
  "actions/get-workflow": ["actions: read", onWorkflow((states, file) => ok({ state: states[file] ?? "active" }))],
  "actions/enable-workflow": ["actions: write", switchTo("active")],
  "actions/disable-workflow": ["actions: write", switchTo("disabled_manually")],
  "issues/list-labels-for-repo": [
    "issues: read",
    ({ world }) => ok((world.settings.labels ?? ["harness-ready"]).map((name) => ({ name }))),
  ],
  "repos/get-branch-rules": ["metadata: read", branchRules],
  "actions/get-github-actions-default-workflow-permissions-repository": ["administration: read", workflowPermissions],
};

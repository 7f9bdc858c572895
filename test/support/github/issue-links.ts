/**
 * Issues that are opened through the API, sub-issues and "blocked by" links.
 *
 *   blockIssue(number, blocker)   links(number) -> { subIssues, blockedBy }, as numbers   issues(), shaped as in the API
 *   The setting `issueLinks: false` makes it a server that has neither kind of link.
 */
import { issueActions } from "./people.js";

const ok = (body, status = 200) => ({ status, body });
const refused = (status, message) => ({ status, body: { message, documentation_url: "https://docs.github.com/rest" } });

const linksOf = (issue) => (issue.links ??= { subIssues: [], blockedBy: [] });
const blockersOf = (world, issue) => linksOf(issue).blockedBy.map((number) => world.issues[number - 1].data);

function onLinked(answer) {
  return ({ world, params, body }) => {
    const issue = world.issues[params.issue_number - 1];
    return issue && world.settings.issueLinks !== false ? answer(world, issue, body) : refused(404, "Not Found");
  };
}

function link(kind, field) {
  return onLinked((world, issue, body) => {
    const other = world.issues.find(({ data }) => data.id === body[field]);
    if (!other) return refused(404, "Not Found");
    if (linksOf(issue)[kind].includes(other.data.number)) return refused(422, "Target issue has already been taken");
    linksOf(issue)[kind].push(other.data.number);
    world.countBlockers();
    return ok(issue.data, 201);
  });
}

function createIssue({ world, body, login }) {
  if ([...body.title].length > 256 || body.body?.length > 65_536) return refused(422, "Validation Failed");
  return ok(world.addIssue({ ...body, by: login }).data, 201);
}

export function labelThroughApi({ world, params, body, login }) {
  const issue = world.issues[params.issue_number - 1];
  if (!issue) return refused(404, "Not Found");
  for (const name of body.labels) issueActions(world).labelIssue(params.issue_number, name, { by: login });
  return ok(issue.data.labels.map((label) => ({ ...label, archived_at: null })));
}

export const LINK_OPERATIONS = {
  "issues/create": ["issues: write", createIssue],
  "issues/update": [
    "issues: write",
    ({ world, params, body }) => ok(Object.assign(world.issues[params.issue_number - 1].data, body)),
  ],
  "issues/add-sub-issue": ["issues: write", link("subIssues", "sub_issue_id")],
  "issues/add-blocked-by-dependency": ["issues: write", link("blockedBy", "issue_id")],
  "issues/list-dependencies-blocked-by": ["issues: read", onLinked((world, issue) => ok(blockersOf(world, issue)))],
};

export function linkControls(world) {
  return {
    blockIssue(number, blocker) {
      linksOf(world.issues[number - 1]).blockedBy.push(blocker);
      world.countBlockers();
    },
    links: (number) => structuredClone(linksOf(world.issues[number - 1])),
    issues: () => structuredClone(world.issues.map(({ data }) => data).filter(({ pull_request }) => !pull_request)),
  };
}

import { checkReply, checkRequest, complete, route } from "./contract.js";
import { isPermitted } from "./credentials.js";
import { SHARED_REPOSITORY } from "./house.js";
import { AS_APP, OPERATIONS, refusal } from "./operations.js";
import { answerThreadQuery } from "./reviews.js";

const LAST_EDIT_QUERY =
  "query ($owner: String!, $repo: String!, $number: Int!) { repository(owner: $owner, name: $repo) " +
  "{ issue(number: $number) { lastEditedAt editor { __typename login } } } }";

function paged(world, url, params, items) {
  const size = Math.min(params.per_page ?? 30, world.settings.pageSize);
  const page = params.page ?? 1;
  const next = new URL(url);
  next.searchParams.set("page", page + 1);
  const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: items.slice((page - 1) * size, page * size) };
}

function answerGraphql(world, { query, variables }, violate) {
  if (query.replace(/\s+/g, " ") !== LAST_EDIT_QUERY) violate(`the stand-in does not know the query ${query}`);
  const issue = `${variables.owner}/${variables.repo}` === world.repo && world.issues[variables.number - 1];
  if (!issue || issue.deleted) {
    const errors = [{ type: "NOT_FOUND", message: "Could not resolve to an Issue." }];
    return { status: 200, body: { data: { repository: { issue: null } }, errors } };
  }
  const { at = null, editor: account } = issue.lastEdit ?? {};
  const editor = account ? { __typename: account.type, login: account.login.replace("[bot]", "") } : null;
  return { status: 200, body: { data: { repository: { issue: { lastEditedAt: at, editor } } } } };
}

function answerRest(world, { operation, params }, { url, body, login, permissions, app }) {
  const [permission, answer] = OPERATIONS[operation.id];
  if ((permission === AS_APP) !== Boolean(app)) return refusal(401, "Bad credentials");
  const isKnown = `${params.owner}/${params.repo}`.toLowerCase() === world.repo || params.repo === SHARED_REPOSITORY;
  if (params.owner && !isKnown) return refusal(404, "Not Found");
  // Either permission reads the conversation of a pull request.
  const isOfPull = operation.id === "issues/list-comments" && world.issues[params.issue_number - 1]?.data.pull_request;
  const accepted = isOfPull ? [permission, "pull-requests: read"] : [permission];
  if (!accepted.some((one) => isPermitted(world, { login, permissions }, one))) {
    return refusal(403, "Resource not accessible by integration");
  }
  const reply = answer({ world, params, body, login, permissions, app });
  if (Array.isArray(reply.body)) Object.assign(reply, paged(world, url, params, reply.body));
  return { ...reply, body: complete(operation.replies[reply.status], reply.body) };
}

/** Reads an API request. Nothing changes until `answer` is called. */
export function apiCall(world, { method, url, content, login, permissions, app }, violations) {
  const violate = (problem) => violations.push(`${method} ${url.pathname}: ${problem}`);
  const body = content.length > 0 ? JSON.parse(content) : undefined;
  const target = route(method, url);
  const isGraphql = method === "POST" && url.pathname === "/graphql";
  const problems = target ? checkRequest(target.operation, target.params, body) : [];
  if (!target && !isGraphql) problems.push("the stand-in has no such operation");
  problems.forEach(violate);

  function answer() {
    if (login === null) return refusal(401, "Bad credentials");
    if (problems.length > 0) return refusal(target ? 422 : 404, problems.join("; "));
    if (isGraphql) return answerThreadQuery(world, body, { login, permissions }) ?? answerGraphql(world, body, violate);
    const reply = answerRest(world, target, { url, body, login, permissions, app });
    checkReply(target.operation, reply).forEach(violate);
    return reply;
  }

  return { details: { operation: isGraphql ? "graphql" : target?.operation.id, params: target?.params, body }, answer };
}

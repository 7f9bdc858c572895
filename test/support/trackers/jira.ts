/**
 * A stand-in for Jira Cloud's REST API, with the interface that server.ts describes.
 *
 *   const jira = await startJira({ badToken: "refused" });
 *
 * `jira.switches` holds what is not confirmed of the real service, and can be changed at any time. See `SWITCHES`.
 * A `body`, or the text of `say`, is typed text or an ADF document. Beyond the shared interface:
 *
 * People   colleague (licensed, as `owner` is), app, bot (the token's account); `stranger` is a service desk's customer
 *          add({ createdWith: [label], project, status }); say(url, text, { visibility, jsdPublic }) -> the comment
 *          attach(url, bytes, { name, by }) -> its id; setStatus(url, name, { by }); move(url, project) -> the new URL
 *          link(url, "is blocked by" | "blocks" | "depends on" | "relates to", otherUrl)
 * Looking  issue(url), as it is stored; media, the server on another origin that downloads are redirected to
 * Search   freezeSearch() keeps search results as they are now
 */
import { adfProblem, shownText, typed } from "./adf.js";
import { serve } from "./server.js";

const SWITCHES = {
  /** "anonymous": 404 or an empty list, with a header that says why. "silent": without the header. "refused": 401. */
  badToken: "anonymous",
  /** The characters of JSON that a comment may have. */
  longestComment: 32_767,
  /** Whether the editor's own changes are made to a comment: ids are added, and line breaks in a text become nodes. */
  normalises: false,
  /** Whether users have an `accountType`, and statuses a category. */
  givesDetails: true,
  /** Whether the last page of a search has `isLast`, or only lacks a token. */
  givesIsLast: true,
  /** Whether comments by the token become internal notes, as a collaborator's do on a service desk. */
  postsInternally: false,
  /** How many of its latest changes come with an issue on request. With null, the request is ignored. */
  expandsChanges: 100,
  /** The operations that the token has no scope for, and the status with which they are refused. */
  refuses: [],
  refusesWith: 401,
  /** The site that `/serverInfo` and each `self` name. By default it is the stand-in's own address. */
  site: undefined,
  /** A path before `/rest`, as the OAuth gateway has. */
  prefix: "",
  pageSize: 2,
};

const TOKEN = "bot@example.com:jira-token-0123456789";
const AUTHORIZATIONS = [`Basic ${Buffer.from(TOKEN).toString("base64")}`, "Bearer jira-oauth-0123456789"];
const READY = "harness-ready";
const ACCOUNTS = { owner: "atlassian", colleague: "atlassian", bot: "atlassian", stranger: "customer", app: "app" };
const STATUSES = { "To Do": "new", Ready: "new", "In Review": "indeterminate", Done: "done" };
const PROJECTS = ["ENG", "OPS"];
const TRANSITIONS = [
  { id: "11", name: "Reopen", to: "To Do" },
  { id: "31", name: "Ask for review", to: "In Review" },
  { id: "41", name: "Finish", to: "Done" },
];
const LINK_TYPES = [
  { name: "Blocks", inward: "is blocked by", outward: "blocks" },
  { name: "Dependency", inward: "is needed by", outward: "depends on" },
  { name: "Relates", inward: "relates to", outward: "relates to" },
];

const refusal = (status, ...errorMessages) => ({ status, body: { errorMessages, errors: {} } });
const invalid = (errors) => ({ status: 400, body: { errorMessages: [], errors } });
const NO_ISSUE = refusal(404, "Issue does not exist or you do not have permission to see it.");

/** The test that a query makes of an issue. Throws for whatever is not the small part of JQL that is known here. */
function parseJql(jql) {
  const tokens = jql.match(/"(?:[^"\\]|\\.)*"|[!>]?=|[()]|[\w-]+|\S/g) ?? [];
  const take = (word) => tokens[0]?.toUpperCase() === word && tokens.shift();
  const joined = (word, part, method) => () => {
    const parts = [part()];
    while (take(word)) parts.push(part());
    return (issue) => parts[method]((one) => one(issue));
  };
  const either = joined("OR", joined("AND", clause, "every"), "some");
  function clause() {
    if (take("(")) {
      const inner = either();
      if (!take(")")) throw new Error("Expecting ')'.");
      return inner;
    }
    const [field, operator, word = ""] = tokens.splice(0, 3);
    const value = (word.startsWith('"') ? JSON.parse(word) : word).toLowerCase();
    const has = (values) => values.some((one) => one.toLowerCase() === value);
    if (field === "created" && operator === ">=") return () => true;
    if (field === "status" && !has(Object.keys(STATUSES)))
      throw new Error(`The value '${value}' does not exist for the field 'status'.`);
    const valuesOf = {
      project: ({ key }) => [key.replace(/-\d+$/, "")],
      labels: ({ labels }) => labels,
      status: ({ status }) => [status],
      statusCategory: ({ status }) => [STATUSES[status]],
    }[field];
    if (!valuesOf || !["=", "!="].includes(operator)) throw new Error(`Cannot read '${field} ${operator}'.`);
    return (issue) => has(valuesOf(issue)) === (operator === "=");
  }
  const matches = either();
  const order = tokens.join(" ");
  if (!["", "ORDER BY created ASC"].includes(order)) throw new Error(`Cannot read '${order}'.`);
  return (issues) => (order ? issues : issues.toReversed()).filter(matches);
}

function normalised(node, inCode = false) {
  if (node.type === "text") {
    const lines = inCode ? [node.text] : node.text.split("\n");
    return lines.flatMap((text, at) => [...(at ? [{ type: "hardBreak" }] : []), ...(text ? [{ ...node, text }] : [])]);
  }
  const content = node.content?.flatMap((child) => normalised(child, node.type === "codeBlock"));
  return [{ ...node, attrs: { ...node.attrs, localId: "a1b2" }, content: content?.length ? content : undefined }];
}

export async function startJira(options = {}) {
  const switches = { ...SWITCHES, ...options };
  const issues = [];
  const files = new Map();
  let [lastId, lastTime, frozen] = [10_000, 0, undefined];

  const nextId = () => String(++lastId);
  /** Jira writes times in the account's zone, with no colon in the offset. */
  function now() {
    lastTime = Math.max(Date.now(), lastTime + 1);
    return new Date(lastTime + 8 * 3_600_000).toISOString().replace("Z", "+0800");
  }
  const find = (key) => issues.find((one) => !one.removed && [one.id, ...one.keys].includes(key.toUpperCase()));
  const issueAt = (url) => find(url.split("/").at(-1));
  const siteUrl = () => switches.site ?? server.url;
  const pageOf = ({ key }) => `${siteUrl()}/browse/${key}`;
  const nextKey = (project) =>
    `${project}-${issues.flatMap(({ keys }) => keys).filter((key) => key.startsWith(`${project}-`)).length + 1}`;

  function record(issue, by, field, fromString, toString) {
    issue.updated = now();
    const fieldId = field === "Key" ? undefined : field.toLowerCase();
    const items = [{ field, fieldtype: "jira", fieldId, from: null, fromString, to: null, toString }];
    issue.changelog.push({ id: nextId(), by, created: issue.updated, items });
  }
  function change(issue, field, value, by = "owner") {
    const shown = (one) => (Array.isArray(one) ? one.join(" ") : one?.type ? shownText(one) : one);
    record(issue, by, field, shown(issue[field]), shown(value));
    issue[field] = value;
  }
  function addComment(issue, body, by, rest) {
    const created = (issue.updated = now());
    issue.comments.push({ id: nextId(), by, editor: by, body, created, updated: created, jsdPublic: true, ...rest });
    return issue.comments.at(-1);
  }

  const userJson = (name) =>
    name && {
      accountId: `id-${name}`,
      displayName: name,
      active: true,
      ...(switches.givesDetails && { accountType: ACCOUNTS[name] }),
    };
  const statusJson = (name) => ({ name, ...(switches.givesDetails && { statusCategory: { key: STATUSES[name] } }) });
  const commentJson = ({ by, editor, ...rest }) => ({ ...rest, author: userJson(by), updateAuthor: userJson(editor) });
  const changeJson = ({ by, ...rest }) => ({ ...rest, author: userJson(by) });
  function issueJson(issue, wanted) {
    const { id, key, summary, description, labels, created, updated } = issue;
    const fields = {
      ...{ summary, description, labels, created, updated },
      status: statusJson(issue.status),
      priority: issue.priority ? { id: "1", name: issue.priority } : null,
      creator: userJson(issue.creator),
      reporter: userJson(issue.reporter),
      attachment: issue.attachments.map(({ by, ...rest }) => ({ ...rest, author: userJson(by) })),
      issuelinks: issue.links.map(({ type, side, other }) => {
        const { key, status } = find(other);
        return { type, [`${side}Issue`]: { id: other, key, fields: { status: statusJson(status) } } };
      }),
    };
    const asked = Object.entries(fields).filter(([name]) => wanted?.includes(name) ?? true);
    return { id, key, self: `${siteUrl()}/rest/api/3/issue/${id}`, fields: Object.fromEntries(asked) };
  }
  function page(all, { searchParams }, name) {
    const startAt = Number(searchParams.get("startAt"));
    const maxResults = Math.min(Number(searchParams.get("maxResults") ?? 50), switches.pageSize);
    return { body: { startAt, maxResults, total: all.length, [name]: all.slice(startAt, startAt + maxResults) } };
  }

  function search({ body: { jql = "", fields, nextPageToken, ...rest } }) {
    if (Object.keys(rest).some((key) => key !== "maxResults")) return refusal(400, "Invalid request payload.");
    let found;
    try {
      found = parseJql(jql)(frozen ?? issues.filter(({ removed }) => !removed));
    } catch (error) {
      return refusal(400, `Error in the JQL Query: ${error.message}`);
    }
    const start = nextPageToken ? Number(atob(nextPageToken)) : 0;
    const end = start + switches.pageSize;
    const listed = found.slice(start, end).map((one) => (fields ? issueJson(one, fields) : { id: one.id }));
    const isLast = end >= found.length;
    const more = { ...(switches.givesIsLast && { isLast }), ...(!isLast && { nextPageToken: btoa(String(end)) }) };
    return { body: { issues: listed, ...more } };
  }

  /** Calls `store` with the document that Jira would keep, unless Jira would refuse it. */
  function withDocument(document, store) {
    const problem = adfProblem(document);
    if (problem) return invalid({ comment: `INVALID_INPUT: ${problem}` });
    if (JSON.stringify(document).length > switches.longestComment) return refusal(400, "CONTENT_LIMIT_EXCEEDED");
    return store(switches.normalises ? normalised(document)[0] : document);
  }

  const onIssue = (handle) => (request, key, id) => {
    const issue = find(key);
    if (!issue) return NO_ISSUE;
    const comment = issue.comments.find((one) => one.id === id);
    if (id && !comment) return refusal(404, `Can not find a comment for the id: ${id}.`);
    if (id && comment.by !== "bot") return refusal(400, "You do not have the permission to edit this comment.");
    return handle(issue, request, comment);
  };

  const ROUTES = {
    "GET /myself": ["who am I", () => ({ body: userJson("bot") })],
    "GET /serverInfo": ["server info", () => ({ body: { baseUrl: siteUrl(), deploymentType: "Cloud" } })],
    "POST /search/jql": ["search", search],
    "GET /project/*/statuses": [
      "read statuses",
      (_request, key) =>
        PROJECTS.includes(key)
          ? { body: [{ id: "1", name: "Task", subtask: false, statuses: Object.keys(STATUSES).map(statusJson) }] }
          : refusal(404, `No project could be found with key '${key}'.`),
    ],
    "GET /issue/*": [
      "read issue",
      onIssue((issue, { url: { searchParams } }) => {
        const wanted = searchParams.has("fields") ? searchParams.getAll("fields").join().split(",") : undefined;
        const isExpanded = searchParams.get("expand") === "changelog" && switches.expandsChanges !== null;
        const histories = issue.changelog.toReversed().slice(0, switches.expandsChanges).map(changeJson);
        const changelog = { startAt: 0, maxResults: histories.length, total: issue.changelog.length, histories };
        return { body: { ...issueJson(issue, wanted), ...(isExpanded && { changelog }) } };
      }),
    ],
    "GET /issue/*/changelog": [
      "read changelog",
      onIssue(({ changelog }, { url }) => page(changelog.map(changeJson), url, "values")),
    ],
    "GET /issue/*/comment": [
      "read comments",
      onIssue(({ comments }, { url }) => page(comments.map(commentJson), url, "comments")),
    ],
    "POST /issue/*/comment": [
      "add comment",
      onIssue((issue, { body }) =>
        withDocument(body.body, (document) => {
          const comment = addComment(issue, document, "bot", { jsdPublic: !switches.postsInternally });
          return { status: 201, body: commentJson(comment) };
        }),
      ),
    ],
    "PUT /issue/*/comment/*": [
      "edit comment",
      onIssue((_issue, { body }, comment) =>
        withDocument(body.body, (document) => ({
          body: commentJson(Object.assign(comment, { body: document, updated: now() })),
        })),
      ),
    ],
    "DELETE /issue/*/comment/*": [
      "remove comment",
      onIssue(({ comments }, _request, comment) => {
        comments.splice(comments.indexOf(comment), 1);
        return { status: 204 };
      }),
    ],
    "GET /issue/*/transitions": [
      "read transitions",
      onIssue(({ status }) => {
        const open = TRANSITIONS.filter(({ to }) => to !== status);
        return { body: { transitions: open.map((one) => ({ ...one, to: statusJson(one.to) })) } };
      }),
    ],
    "POST /issue/*/transitions": [
      "set status",
      onIssue((issue, { body }) => {
        const move = TRANSITIONS.find(({ id, to }) => id === body.transition?.id && to !== issue.status);
        if (!move) return refusal(400, "The transition is not valid for this issue.");
        change(issue, "status", move.to, "bot");
        return { status: 204 };
      }),
    ],
    "GET /attachment/content/*": [
      "download",
      (_request, id) =>
        files.has(id)
          ? { status: 303, headers: { location: `${media.url}/file/${id}?token=signed` } }
          : refusal(404, "The attachment does not exist."),
    ],
  };

  function anonymously(operation, handle) {
    if (switches.badToken === "refused") return { status: 401, raw: "Client must be authenticated." };
    const headers = switches.badToken === "anonymous" ? { "x-seraph-loginreason": "AUTHENTICATED_FAILED" } : {};
    const answers = {
      "who am I": () => ({ status: 401, raw: "Client must be authenticated to access this resource." }),
      search: () => ({ body: { issues: [], isLast: true } }),
      "server info": handle,
    };
    return { ...(answers[operation]?.() ?? NO_ISSUE), headers };
  }

  const media = await serve(({ url }) => ({
    operation: "download",
    answer: () => ({ raw: files.get(url.pathname.split("/").at(-1)), headers: { "content-type": "image/png" } }),
  }));

  const server = await serve((request) => {
    const { method, url, headers } = request;
    for (const [route, [operation, handle]] of Object.entries(ROUTES)) {
      const pattern = route.replace(" ", ` ${switches.prefix}/rest/api/3`).replaceAll("*", "([^/]+)");
      const match = new RegExp(`^${pattern}$`).exec(`${method} ${url.pathname}`);
      if (!match) continue;
      const answer = () => {
        if (!AUTHORIZATIONS.includes(headers.authorization)) return anonymously(operation, handle);
        if (switches.refuses.includes(operation)) {
          const code = switches.refusesWith;
          return { status: code, body: { code, message: code === 401 ? "Unauthorized; scope does not match" : "No" } };
        }
        if (["POST", "PUT"].includes(method) && typeof request.body !== "object") return { status: 415 };
        return handle(request, ...match.slice(1));
      };
      return { operation, answer };
    }
    return { operation: "unknown", answer: () => ({ status: 404, raw: "<html>Oops, a dead link.</html>" }) };
  });

  const label = (url, { by, name = READY } = {}) => change(issueAt(url), "labels", [...issueAt(url).labels, name], by);
  const setStatus = (url, name, { by } = {}) => change(issueAt(url), "status", name, by);

  return Object.assign(server, {
    name: "jira",
    config: { api_url: server.url + switches.prefix },
    env: { JIRA_TOKEN: TOKEN },
    place: "ENG",
    reviewStatus: "In Review",
    ...Object.fromEntries(Object.keys(ACCOUNTS).map((name) => [name, name])),
    switches,
    media,
    issue: issueAt,

    /** `label` is applied afterwards by the owner, whoever created the issue. */
    add({
      title = "A title",
      body,
      label: name,
      by = "owner",
      createdWith = [],
      project = "ENG",
      status = "To Do",
      priority,
    } = {}) {
      const [key, created] = [nextKey(project), now()];
      const text = { summary: title, description: typed(body), labels: createdWith, status, priority };
      const lists = { changelog: [], comments: [], attachments: [], links: [] };
      issues.push({
        id: nextId(),
        key,
        keys: [key],
        creator: by,
        reporter: by,
        created,
        updated: created,
        ...text,
        ...lists,
      });
      if (name) label(key, { name });
      return pageOf({ key });
    },
    edit(url, { title, body, by }) {
      if (title !== undefined) change(issueAt(url), "summary", title, by);
      if (body !== undefined) change(issueAt(url), "description", typed(body), by);
    },
    label,
    unlabel(url, { by } = {}) {
      const others = issueAt(url).labels.filter((name) => name !== READY);
      change(issueAt(url), "labels", others, by);
    },
    setStatus,
    close: (url) => setStatus(url, "Done"),
    remove: (url) => void (issueAt(url).removed = true),
    move(url, project) {
      const [issue, key] = [issueAt(url), nextKey(project)];
      record(issue, "owner", "Key", issue.key, key);
      return pageOf(Object.assign(issue, { key, keys: [...issue.keys, key] }));
    },
    link(url, words, otherUrl) {
      const type = LINK_TYPES.find(({ inward, outward }) => [inward, outward].includes(words));
      const [side, otherSide] = type.inward === words ? ["inward", "outward"] : ["outward", "inward"];
      issueAt(url).links.push({ type, side, other: issueAt(otherUrl).id });
      issueAt(otherUrl).links.push({ type, side: otherSide, other: issueAt(url).id });
    },
    say: (url, text, { by = "owner", ...rest } = {}) => addComment(issueAt(url), typed(text), by, rest),
    attach(url, bytes, { name = "screenshot.png", by = "owner" } = {}) {
      const id = nextId();
      files.set(id, bytes);
      const mimeType = name.endsWith(".png") ? "image/png" : "text/plain";
      issueAt(url).attachments.unshift({ id, filename: name, mimeType, size: bytes.length, by });
      record(issueAt(url), by, "Attachment", null, name);
      return id;
    },
    freezeSearch: () => void (frozen = structuredClone(issues.filter(({ removed }) => !removed))),
    comments: (url) => issueAt(url).comments.map(({ body }) => ({ text: shownText(body), raw: JSON.stringify(body) })),
    status: (url) => issueAt(url).status,
  });
}

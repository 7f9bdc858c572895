/**
 * A stand-in for Linear. `server.ts` describes what it shares with the others. It runs each query against
 * `linear-schema.ts`, so a wrong field or argument is refused, and it serves the uploaded files too.
 *
 *   const linear = await startLinear({ rewritesMarkdown: true });    // any of SWITCHES; later, linear.switches.x = y
 *
 * People   `by` is a key of `people`, or "slack" (an outsider, through a sync) or "automation" (a bot, as the owner)
 *          setStatus(url, name, { by }); move(url, team) -> the new URL; archive(url); relate(from, type, to)
 *          upload(png) -> the address to put in a text
 * Looking  issue(url): its record, which a test may change; mentioned: the names that Harness's comments notified
 */
import { randomUUID } from "node:crypto";
import { execute, GraphQLError, parse, specifiedRules, validate } from "graphql";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";
import { schema } from "./linear-schema.js";
import { serve } from "./server.js";

/** What is not confirmed about the real service, and faults that last. */
const SWITCHES = {
  /** The whole `Authorization` header that it takes. */
  authorization: "lin_api_0123456789abcdefghij",
  /** Whose token it is. */
  viewer: "harness",
  pageSize: 2,
  newestFirst: true,
  /** Comments come back with other bullets and escapes. */
  rewritesMarkdown: false,
  /** The HTTP status of a reply with errors. */
  errorStatus: 200,
  /** A deleted issue is found, as trashed. */
  keepsTrash: true,
  /** A moved issue is found by the identifier that it had. */
  followsMoves: true,
  /** The label that an issue is created with gets an entry in its history. */
  logsCreation: false,
  /** A deleted comment's id is "free", or "taken", or still finds it as "archived". */
  deletedId: "taken",
  /** Lists leave out the comments that were added while this is on. */
  listLags: false,
  /** Files' addresses are signed "on request", "always" or "never". */
  signs: "on request",
  /** Fields that replies leave out, and fields that the token may not read. */
  omits: [],
  forbids: [],
  /** Fields that its schema no longer has, so that a query with one is invalid. */
  retired: [],
};

const STATES = {
  Backlog: "backlog",
  Todo: "unstarted",
  "In Progress": "started",
  "In Review": "started",
  Done: "completed",
  Canceled: "canceled",
  Duplicate: "duplicate",
};
const OPERATIONS = { commentCreate: "add comment", commentUpdate: "edit comment", commentDelete: "remove comment" };
const UUID_V4 = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
const READY = "harness-ready";

function refusal(message, type, code, userPresentableMessage = undefined) {
  return new GraphQLError(message, { extensions: { type, code, userPresentableMessage } });
}
const badInput = (message, detail) => refusal(message, "invalid input", "INPUT_ERROR", detail);
const notFound = (entity) => badInput(`Entity not found: ${entity}`, `Could not find referenced ${entity}.`);

const COMPARATORS = {
  eq: (value, wanted) => value === wanted,
  eqIgnoreCase: (value, wanted) => value.toLowerCase() === wanted.toLowerCase(),
  in: (value, wanted) => wanted.includes(value),
  nin: (value, wanted) => !wanted.includes(value),
};

function matches(value, filter = {}) {
  if (Array.isArray(value)) return value.some((one) => matches(one, filter));
  return Object.entries(filter).every(([key, wanted]) => {
    if (key === "or") return wanted.some((one) => matches(value, one));
    return key in COMPARATORS ? COMPARATORS[key](value, wanted) : matches(value[key], wanted);
  });
}

const documentOf = (markdown) => fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
const leavesOf = (node) => [node, ...(node.children ?? []).flatMap(leavesOf)];

function shownText(node) {
  const isInline = ["paragraph", "heading", "link", "strong", "emphasis", "delete", "tableCell"].includes(node.type);
  return node.value ?? (node.children ?? []).map(shownText).join(isInline ? "" : "\n");
}

function mentionsIn(markdown) {
  const live = leavesOf(documentOf(markdown)).map((node) => (node.type === "text" ? node.value : (node.url ?? "")));
  return [...live.join(" ").matchAll(/(?:(?<!\w)@|linear\.app\/acme\/profiles\/)(\p{L}+)/gu)].map(([, name]) => name);
}

export async function startLinear(options = {}) {
  const switches = { ...SWITCHES, ...options };
  const [issues, files, mentioned] = [[], new Map(), []];
  let clock = 0;
  const now = () => new Date((clock = Math.max(clock + 1, Date.now()))).toISOString();

  const person = (name, standing = {}) => ({
    ...{ id: randomUUID(), name, displayName: name, email: `${name}@acme.test`, organization: { urlKey: "acme" } },
    ...{ active: true, guest: false, app: false, isMe: () => switches.viewer === name, ...standing },
  });
  const people = {
    harness: person("harness"),
    ann: person("ann"),
    bob: person("bob"),
    guest: person("guest", { guest: true }),
    app: person("app", { app: true }),
    former: person("former", { active: false }),
  };
  function actorOf(by = "ann") {
    if (by === "slack") return { user: null, botActor: { name: "Slack" }, externalUser: { name: "ann" } };
    return by === "automation" ? { user: people.ann, botActor: { name: "Zapier" } } : { user: people[by] };
  }

  const teams = ["ENG", "OPS"].map((key) => {
    const states = Object.entries(STATES).map(([name, type]) => ({ id: randomUUID(), name, type }));
    return { id: randomUUID(), key, states, count: 0 };
  });
  const teamOf = (key) => teams.find((team) => team.key === key);
  const stateOf = (team, name) => team.states.find((state) => state.name === name);
  const urlOf = ({ identifier, title }) =>
    `https://linear.app/acme/issue/${identifier}/${encodeURIComponent(title.toLowerCase().replaceAll(" ", "-"))}`;
  const isNamed = (issue, id, formerly) =>
    [issue.id, issue.identifier, ...(formerly ? issue.previousIdentifiers : [])].includes(id);
  const issueAt = (url) => issues.find((issue) => isNamed(issue, url.split("/")[5], true));

  function log(issue, by, change) {
    const [{ user, botActor }, at] = [actorOf(by), now()];
    issue.history.push({ createdAt: at, updatedAt: at, actor: user, botActor, ...change });
  }
  function addComment(issue, body, by, id = randomUUID()) {
    const at = now();
    issue.comments.push({ id, body, createdAt: at, updatedAt: at, reactions: [], ...actorOf(by) });
    return issue.comments.at(-1);
  }
  function setState(issue, state, by) {
    issue.state = state;
    log(issue, by, { toState: state });
  }

  function findIssue(id) {
    const issue = issues.find((one) => isNamed(one, id, switches.followsMoves));
    if (!issue || (issue.trashed && !switches.keepsTrash)) throw notFound("Issue");
    return issue;
  }
  const allComments = () => issues.flatMap(({ comments }) => comments);
  function findOwnComment(id, evenArchived = false) {
    const comment = allComments().find((one) => one.id === id && (evenArchived || !one.archivedAt));
    if (!comment) throw notFound("Comment");
    if (!comment.user?.isMe()) throw refusal("Forbidden", "forbidden", "FORBIDDEN");
    return comment;
  }
  function stored(body) {
    if (!body?.trim()) throw badInput("Argument Validation Error", "body should not be empty.");
    mentioned.push(...mentionsIn(body));
    if (!switches.rewritesMarkdown) return body;
    const style = { bullet: "*", emphasis: "_", unsafe: [..."_-!"].map((character) => ({ character })) };
    return toMarkdown(documentOf(body), { ...style, extensions: [gfmToMarkdown()] });
  }

  const root = {
    viewer: () => people[switches.viewer],
    issue: ({ id }) => findIssue(id),
    issues: () => issues,
    teams: () => teams,
    issueUpdate({ id, input }) {
      const issue = findIssue(id);
      const state = issue.team.states.find((one) => one.id === input.stateId);
      if (!state) throw notFound("WorkflowState");
      setState(issue, state, switches.viewer);
      return { success: true };
    },
    commentCreate({ input: { id = randomUUID(), issueId, body } }) {
      const issue = findIssue(issueId);
      if (!UUID_V4.test(id)) throw badInput("Argument Validation Error", "id must be a UUID.");
      if (allComments().some((one) => one.id === id && !(one.archivedAt && switches.deletedId === "free")))
        throw badInput("conflict on insert of Comment", `Entity Comment with id ${id} already exists.`);
      const comment = addComment(issue, stored(body), switches.viewer, id);
      return { success: true, comment: Object.assign(comment, { lags: switches.listLags }) };
    },
    commentUpdate({ id, input }) {
      const [comment, at] = [findOwnComment(id, switches.deletedId === "archived"), now()];
      return {
        success: true,
        comment: Object.assign(comment, { body: stored(input.body), editedAt: at, updatedAt: at }),
      };
    },
    commentDelete({ id }) {
      findOwnComment(id).archivedAt = now();
      return { success: true };
    },
  };

  function pageOf(all, { first = 50, after = "0", filter, includeArchived }) {
    if (first > 250) throw badInput("Argument Validation Error", "first must not be greater than 250.");
    const isListed = (one) => (includeArchived || !one.archivedAt) && !(one.lags && switches.listLags);
    const listed = all.filter((one) => isListed(one) && matches(one, filter));
    if (switches.newestFirst) listed.reverse();
    const end = Number(after) + Math.min(first, switches.pageSize);
    return {
      nodes: listed.slice(Number(after), end),
      pageInfo: { hasNextPage: end < listed.length, endCursor: `${end}` },
    };
  }

  function fieldResolver(source, args, _context, { fieldName, returnType, parentType }) {
    if (switches.forbids.includes(fieldName)) throw refusal("Forbidden", "forbidden", "FORBIDDEN");
    if (parentType.name === "Issue" && fieldName === "url") return urlOf(source);
    const value = typeof source[fieldName] === "function" ? source[fieldName](args) : source[fieldName];
    return String(returnType).endsWith("Connection!") ? pageOf(value, args) : value;
  }

  const retiredFields = (context) => ({
    Field({ name: { value } }) {
      const message = `Cannot query field "${value}" on type "${context.getParentType()}".`;
      if (switches.retired.includes(value))
        context.reportError(refusal(message, "graphql error", "GRAPHQL_VALIDATION_FAILED"));
    },
  });

  async function answerQuery(document, { headers, body }) {
    if (headers.authorization !== switches.authorization) {
      const error = refusal("Authentication required", "authentication error", "AUTHENTICATION_ERROR");
      return { status: switches.errorStatus, body: { errors: [error] } };
    }
    // The SDK's fragments ask for every field that Linear has. Those that the stand-in lacks are left out.
    const isFromSdk = document.definitions.some(({ kind }) => kind === "FragmentDefinition");
    const invalid = isFromSdk ? [] : validate(schema, document, [...specifiedRules, retiredFields]);
    if (invalid.length > 0) return { status: 400, body: { errors: invalid } };
    const result = await execute({ schema, document, rootValue: root, variableValues: body.variables, fieldResolver });
    let json = JSON.stringify(result, (key, value) => (switches.omits.includes(key) ? undefined : value));
    if (switches.signs === "always" || (switches.signs === "on request" && headers["public-file-urls-expire-in"] > 0))
      for (const [address, { signatures }] of files) {
        signatures.push(randomUUID());
        json = json.replaceAll(address, `${address}?signature=${signatures.at(-1)}`);
      }
    return { status: result.errors ? switches.errorStatus : 200, body: JSON.parse(json) };
  }

  function answerDownload({ url, headers }) {
    const file = files.get(url.origin + url.pathname);
    if (headers.authorization) throw new Error("The token was sent with a download.");
    if (!file?.signatures.includes(url.searchParams.get("signature"))) return { status: 401, raw: "" };
    return { headers: { "content-type": "image/png" }, raw: file.bytes };
  }

  const site = await serve((request) => {
    const { method, url, body } = request;
    if (method === "GET" && url.pathname.startsWith("/uploads/"))
      return { operation: "download", answer: () => answerDownload(request) };
    if (method !== "POST" || url.pathname !== "/graphql" || typeof body.query !== "string")
      return { operation: "unknown", answer: () => ({ status: 404, raw: "Not Found" }) };
    const document = parse(body.query);
    const { name, selectionSet } = document.definitions.find(({ kind }) => kind === "OperationDefinition");
    const operation = OPERATIONS[selectionSet.selections[0].name.value] ?? name?.value;
    return { operation, answer: () => answerQuery(document, request) };
  });

  function label(url, { by, name = READY } = {}) {
    issueAt(url).labels.push({ name });
    log(issueAt(url), by, { addedLabels: [{ name }] });
  }
  function upload(bytes) {
    const address = `${site.url}/uploads/${randomUUID()}`;
    files.set(address, { bytes, signatures: [] });
    return address;
  }
  const setStatus = (url, name, { by } = {}) => setState(issueAt(url), stateOf(issueAt(url).team, name), by);

  return Object.assign(site, {
    name: "linear",
    config: { api_url: `${site.url}/graphql` },
    env: { LINEAR_TOKEN: switches.authorization },
    place: "ENG",
    owner: "ann",
    stranger: "guest",
    reviewStatus: "In Review",
    ...{ switches, people, mentioned, issue: issueAt, label, upload, setStatus },

    /** `by` writes the issue, and the owner labels it. */
    add({ title = "A title", body = null, label: name, by = "ann", team: key = "ENG", priority = 0 } = {}) {
      const [team, { user, botActor, externalUser }] = [teamOf(key), actorOf(by)];
      const issue = {
        ...{ id: randomUUID(), identifier: `${key}-${++team.count}`, previousIdentifiers: [], createdAt: now() },
        ...{ title, description: body, priority, team, state: stateOf(team, "Backlog") },
        ...{ creator: user, botActor, externalUserCreator: externalUser },
        ...{ labels: [], comments: [], attachments: [], history: [], inverseRelations: [] },
        ...{ reactions: [], sharedAccess: { sharedWithUsers: [] } },
      };
      issues.push(issue);
      if (name && by === "ann" && !switches.logsCreation) issue.labels.push({ name });
      else if (name) label(urlOf(issue), { name });
      return urlOf(issue);
    },
    edit(url, { title, body, by }) {
      const issue = issueAt(url);
      Object.assign(issue, { title: title ?? issue.title, description: body ?? issue.description });
      if (title !== undefined) log(issue, by, { toTitle: title });
      const editors = [actorOf(by).user].filter(Boolean);
      if (body !== undefined) log(issue, by, { updatedDescription: true, descriptionUpdatedBy: editors });
    },
    unlabel(url, { by } = {}) {
      issueAt(url).labels = issueAt(url).labels.filter(({ name }) => name !== READY);
      log(issueAt(url), by, {});
    },
    move(url, key) {
      const [issue, team] = [issueAt(url), teamOf(key)];
      issue.previousIdentifiers.push(issue.identifier);
      Object.assign(issue, { team, identifier: `${key}-${++team.count}`, state: stateOf(team, issue.state.name) });
      return urlOf(issue);
    },
    close: (url) => setStatus(url, "Done"),
    archive: (url) => void (issueAt(url).archivedAt = now()),
    remove: (url) => void Object.assign(issueAt(url), { trashed: true, archivedAt: now() }),
    relate: (from, type, to) => void issueAt(to).inverseRelations.push({ type, issue: issueAt(from) }),
    say: (url, text, { by } = {}) => addComment(issueAt(url), text, by),
    attach: (url, png, title = "screenshot.png") =>
      void issueAt(url).attachments.push({ id: randomUUID(), title, url: upload(png) }),
    comments: (url) =>
      issueAt(url)
        .comments.filter(({ archivedAt }) => !archivedAt)
        .map(({ body }) => ({ text: shownText(documentOf(body)), raw: body })),
    status: (url) => issueAt(url).state.name,
  });
}

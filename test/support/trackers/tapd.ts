/**
 * A strict stand-in for TAPD's API, with one workspace. server.ts gives what every stand-in offers. This one adds:
 *
 *   const tapd = await startTapd({ stripsAttributes: true });    // any of SWITCHES, which stay in `tapd.switches`
 *
 * People   add({ ..., kind: "story" | "bug", html, status, type, oldPriority }); `html` is the raw description, and may be null
 *          edit(url, { html }) replaces the whole description. edit(url, { body }) keeps Harness's index.
 *          say(url, text, { by, html, entry }) -> id; editComment(id, { text } or { html }); deleteComment(id)
 *          move(url, status); block(url, byUrl); upload(png) -> the `src` of an image for a text
 * Looking  description(url), as HTML; comments(url) -> [{ id, author, text, raw }]
 * Where    basic (a `user:password` that it takes too); files (the server of downloads, on another port)
 */
import { escapeUTF8 as escaped, decodeHTML } from "entities";
import { serve } from "./server.js";

/** What no source confirms. Each is off unless a test turns it on. */
export const SWITCHES = {
  stripsComments: false,
  /** All but `href` and `src`. */
  stripsAttributes: false,
  stripsEmoji: false,
  /** It puts a line break after each block, as the real client does after ready HTML. */
  addsNewlines: false,
  /** A text over 64 KB is cut, not refused. */
  cutsLongText: false,
  /** An error comes with HTTP 200, and its code only in the body. */
  errorsAre200: false,
  badTokenIs422: false,
  /** A path that does not exist gets a greeting, with `status` 1. */
  greetsUnknownPaths: false,
  unknownIdIs404: false,
  overridesAuthor: false,
  /** The reply to a comment has no `Comment` around it. */
  bareComments: false,
  /** Times are in UTC, not UTC+8. */
  keepsUtc: false,
  /** A move that the workflow forbids is answered with success, and not made. */
  ignoresBadMoves: false,
  /** The workflow calls need a story's type. */
  needsType: false,
  /** It has only the calls and filters that the vendor's main pages give: no types, last steps, predecessors or `v_status` filter. */
  basicCallsOnly: false,
};

const WORKSPACE = "12345678";
const [TOKEN, NICK] = ["tapd-token-5f3a9c1e7b", "harness-bot"];
const BASIC = "api-account:pass:word-7d1c";
const [STORY_TYPE, OTHER_TYPE] = ["1112345678001000001", "1112345678001000002"];
const LONGEST_TEXT_BYTES = 65_535;

/** No move leads to `status_9`. */
const WORKFLOWS = {
  [STORY_TYPE]: {
    names: {
      planning: "规划中",
      developing: "实现中",
      status_2: "待开发",
      status_3: "待评审",
      status_4: "已完成",
      status_9: "已归档",
      resolved: "已实现",
      rejected: "已拒绝",
    },
    last: ["status_4", "status_9", "resolved", "rejected"],
  },
  [OTHER_TYPE]: {
    names: { planning: "规划中", status_5: "可开工", resolved: "待验收", status_6: "已上线" },
    last: ["status_6"],
  },
  bug: {
    names: { new: "新", in_progress: "接受/处理", status_3: "待评审", resolved: "已解决", closed: "已关闭" },
    last: ["closed"],
  },
};

const KINDS = {
  story: { wrapper: "Story", title: "name", author: "creator", first: "planning", final: "resolved", entry: "stories" },
  bug: { wrapper: "Bug", title: "title", author: "reporter", first: "new", final: "closed", entry: "bug" },
};

class Refusal extends Error {
  constructor(status, info) {
    super(info);
    this.status = status;
  }
}

function refuse(status, info) {
  throw new Refusal(status, info);
}

function need(params, ...names) {
  for (const name of names) if (!params[name]) refuse(422, `${name} is required`);
  for (const name of ["id", "entry_id"])
    if (name in params && typeof params[name] !== "string") refuse(422, `${name} must be a string`);
}

function paged(rows, { page = 1, limit = 30 }) {
  if (limit > 200 || page < 1 || page * limit > 20_000) refuse(422, "page or limit is out of range");
  return rows.slice((page - 1) * limit, page * limit);
}

const anyOf = (filter, values, separator = "|") =>
  !filter || filter.split(separator).some((one) => values.includes(one));

/** What the editor makes of typed text. */
const typed = (text) =>
  text
    .split("\n\n")
    .map(
      (block) =>
        `<p>${escaped(block)
          .replace(/`([^`]+)`/g, "<code>$1</code>")
          .replaceAll("\n", "<br>")}</p>`,
    )
    .join("");

const asSeen = (html) =>
  decodeHTML(html.replace(/<br>|<\/(p|li|h\d|pre|tr)>\n?/g, "\n").replace(/<[^>]*>/g, "")).trim();

export async function startTapd(chosen = {}) {
  const switches = { ...SWITCHES, ...chosen };
  const [items, comments, attachments, relations, stored] = [[], [], [], [], new Map()];
  const counts = { story: 41, bug: 7000, other: 100 };
  const nextId = (of) => `11${WORKSPACE}${String(1_000_000 + ++counts[of]).padStart(9, "0")}`;
  /** Times have whole seconds, so an edit is dated a second later, to differ from what it edits. */
  const now = (laterMs = 0) =>
    new Date(Date.now() + laterMs + (switches.keepsUtc ? 0 : 8 * 3_600_000))
      .toISOString()
      .slice(0, 19)
      .replace("T", " ");
  const workflowOf = (item) => WORKFLOWS[item.workitem_type_id ?? "bug"];

  /** The editor and the API store a text alike. */
  function kept(html) {
    if (html === null) return null;
    if (switches.stripsComments) html = html.replace(/<!--[^]*?-->/g, "");
    if (switches.stripsAttributes)
      html = html.replace(/<\w[^<>]*>/g, (tag) => tag.replace(/ (?!href|src)[\w-]+="[^"]*"/g, ""));
    if (switches.stripsEmoji) html = html.replace(/\p{Extended_Pictographic}|[\u{10000}-\u{10ffff}]/gu, "");
    return switches.addsNewlines ? html.replace(/<\/(p|h\d|ul|ol|pre|table)>(?!\n)/g, "$&\n") : html;
  }

  function sent(html) {
    const bytes = Buffer.from(html);
    if (bytes.length > LONGEST_TEXT_BYTES && !switches.cutsLongText) refuse(422, "description is too long");
    return kept(bytes.subarray(0, LONGEST_TEXT_BYTES).toString());
  }

  function matching(kind, { id, label, status, v_status }) {
    return items.filter(
      (item) =>
        item.kind === kind &&
        anyOf(id, [item.id], ",") &&
        anyOf(label, item.label.split("|")) &&
        anyOf(status, [item.status]) &&
        (switches.basicCallsOnly || anyOf(v_status, [workflowOf(item).names[item.status]])),
    );
  }

  function shown({ kind, ...item }, fields) {
    const all = Object.entries({ ...item, workspace_id: WORKSPACE, custom_field_one: "" });
    return { [KINDS[kind].wrapper]: Object.fromEntries(all.filter(([name]) => anyOf(fields, [name], ","))) };
  }

  const list = (kind) => (params) => {
    const found = matching(kind, params);
    if (params.id && found.length === 0 && switches.unknownIdIs404) refuse(404, `${kind} not found`);
    return paged(found.reverse(), params).map((item) => shown(item, params.fields));
  };

  const update = (kind) => (params) => {
    need(params, "id");
    const item = matching(kind, { id: params.id })[0] ?? refuse(422, `no such ${kind}`);
    const { names } = workflowOf(item);
    const status =
      params.status ?? (params.v_status && (Object.keys(names).find((key) => names[key] === params.v_status) ?? "?"));
    const isAllowed = !status || (status in names && status !== "status_9");
    if (!isAllowed && !switches.ignoresBadMoves) refuse(422, "the workflow does not allow this status");
    if ("description" in params) item.description = sent(params.description);
    if (status && isAllowed) item.status = status;
    item.modified = now();
    return shown(item);
  };

  function newComment(fields) {
    const comment = { id: nextId("other"), title: "在状态 [规划中] 添加", root_id: "0", reply_id: "0", ...fields };
    const created = now();
    comments.push(Object.assign(comment, { created, modified: created }));
    return comment;
  }

  function saveComment(params, { user }) {
    need(params, "description", ...(params.id ? [] : ["entry_type", "entry_id", "author"]));
    const { id, entry_type, entry_id } = params;
    const description = sent(params.description);
    const isOn = (item) => item.id === entry_id && KINDS[item.kind].entry === entry_type;
    if (!id && !items.some(isOn)) refuse(422, "no such entry");
    const comment = id
      ? Object.assign(commentWith(id) ?? refuse(422, "no such comment"), { description, modified: now() })
      : newComment({ entry_type, entry_id, description, author: switches.overridesAuthor ? user : params.author });
    return switches.bareComments ? { ...comment } : { Comment: { ...comment } };
  }

  function listComments(params) {
    need(params, "entry_type", "entry_id");
    const found = comments.filter(
      (one) => one.entry_id === params.entry_id && anyOf(params.entry_type, [one.entry_type]),
    );
    return paged(params.order === "created asc" ? found : found.reverse(), params).map((one) => ({
      Comment: { ...one },
    }));
  }

  function workflow(params) {
    need(params, "system", ...(switches.needsType && params.system === "story" ? ["workitem_type_id"] : []));
    return (
      WORKFLOWS[params.system === "bug" ? "bug" : (params.workitem_type_id ?? STORY_TYPE)] ??
      refuse(422, "no such type")
    );
  }

  function lastSteps(params) {
    const { names, last } = workflow(params);
    return Object.fromEntries(last.map((key) => [key, names[key]]));
  }

  function listAttachments(params) {
    need(params, "entry_id");
    const found = attachments.filter((one) => one.entry_id === params.entry_id && anyOf(params.type, [one.type]));
    return paged(found, params).map((one) => ({ Attachment: one }));
  }

  let signatures = 0;
  function downloadOf(key) {
    if (!stored.has(key)) refuse(422, "no such file");
    return { Attachment: { download_url: `${files.url}/file?${new URLSearchParams({ key, sign: ++signatures })}` } };
  }

  const files = await serve(({ url }) => ({
    operation: "download",
    answer: () => ({ headers: { "content-type": "image/png" }, raw: stored.get(url.searchParams.get("key")) }),
  }));

  const ofAccount = {
    "GET /users/info": ["who am I", (_, { user }) => (user === NICK ? { nick: NICK } : refuse(403, "not a user"))],
    "GET /quickstart/testauth": ["test account", (_, { user }) => ({ api_user: user })],
  };
  const further = {
    "GET /workitem_types": [
      "story types",
      (params) => paged([STORY_TYPE, OTHER_TYPE], params).map((id) => ({ WorkitemType: { id, entity_type: "story" } })),
    ],
    "GET /workflows/last_steps": ["last steps", lastSteps],
    "GET /stories/get_time_relative_stories": [
      "predecessors",
      ({ story_id }) =>
        relations
          .filter((one) => [one.workitem_id, one.dst_workitem_id].includes(story_id))
          .map((one) => ({ WorkitemTimeRelation: one })),
    ],
  };
  const calls = {
    ...ofAccount,
    "GET /stories": ["read stories", list("story")],
    "GET /bugs": ["read bugs", list("bug")],
    "GET /stories/count": ["count", (params) => ({ count: matching("story", params).length })],
    "GET /bugs/count": ["count", (params) => ({ count: matching("bug", params).length })],
    "POST /stories": ["update item", update("story")],
    "POST /bugs": ["update item", update("bug")],
    "GET /comments": ["read comments", listComments],
    "POST /comments": ["add comment", saveComment],
    "GET /workflows/status_map": ["statuses", (params) => workflow(params).names],
    "GET /workspaces/get_workspace_info": ["workspace", () => ({ Workspace: { id: WORKSPACE, category: "project" } })],
    "GET /attachments": ["attachments", listAttachments],
    "GET /attachments/down": ["locate file", ({ id }) => downloadOf(id)],
    "GET /files/get_image": ["locate file", ({ image_path }) => downloadOf(image_path)],
  };

  function userOf({ authorization = "" }) {
    if (authorization === `Bearer ${TOKEN}`) return NICK;
    if (authorization === `Basic ${btoa(BASIC)}`) return BASIC.split(":")[0];
    const is422 = switches.badTokenIs422 && authorization.startsWith("Bearer");
    return is422 ? refuse(422, "The access token provided is invalid") : refuse(401, "Unauthorized");
  }

  const site = await serve(({ method, url, headers, body }) => {
    const call = `${method} ${url.pathname}`;
    const form = typeof body === "string" ? Object.fromEntries(new URLSearchParams(body)) : body;
    const params = method === "GET" ? Object.fromEntries(url.searchParams) : form;
    const [operation = "unknown", act] = calls[call] ?? (switches.basicCallsOnly ? null : further[call]) ?? [];
    function data() {
      const user = userOf(headers);
      if (!act) return switches.greetsUnknownPaths ? "Hello world from TAPD API." : refuse(404, "Not Found");
      if (!(call in ofAccount)) need(params, "workspace_id");
      if (!(call in ofAccount) && String(params.workspace_id) !== WORKSPACE) refuse(404, "workspace not found");
      return act(params, { user });
    }
    function answer() {
      try {
        return { body: { status: 1, data: data(), info: "success" } };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const { status, message: info } = error;
        return {
          status: switches.errorsAre200 ? 200 : status,
          body: { status, data: "", info, meta: { request_id: "1" } },
        };
      }
    }
    return { operation: operation === "add comment" && params.id ? "edit comment" : operation, answer };
  });

  const itemAt = (url) => items.find(({ kind, id }) => url.endsWith(`/${kind}/detail/${id}`));
  const commentWith = (id) => comments.find((one) => one.id === id);
  const change = (url, fields) => void Object.assign(itemAt(url), fields, { modified: now() });
  const owner = "ann";

  return Object.assign(site, {
    name: "tapd",
    config: { api_url: site.url },
    env: { TAPD_TOKEN: TOKEN },
    basic: BASIC,
    place: WORKSPACE,
    owner,
    stranger: "mallory",
    reviewStatus: "status_3",
    otherType: OTHER_TYPE,
    switches,
    files,

    add({
      kind = "story",
      title = "A story",
      body,
      html = body ? typed(body) : null,
      label = "",
      by = owner,
      ...rest
    }) {
      const names = KINDS[kind];
      const { id = nextId(kind), status = names.first, type = STORY_TYPE, priority = "", oldPriority = "" } = rest;
      const own = { [names.title]: title, [names.author]: by, ...(kind === "story" && { workitem_type_id: type }) };
      items.push({
        kind,
        id,
        ...own,
        description: kept(html),
        label,
        status,
        priority_label: priority,
        priority: oldPriority,
        owner: `${by};`,
        created: now(),
        modified: now(),
      });
      return `https://www.tapd.cn/tapd_fe/${WORKSPACE}/${kind}/detail/${id}`;
    },
    edit(url, { title, body, html }) {
      const { kind, description } = itemAt(url);
      const index = /<p>Harness memory index begins[^]*/.exec(description ?? "")?.[0] ?? "";
      if (title !== undefined) change(url, { [KINDS[kind].title]: title });
      if (body !== undefined) change(url, { description: kept(typed(body) + index) });
      if (html !== undefined) change(url, { description: kept(html) });
    },
    label: (url) => change(url, { label: [itemAt(url).label, "harness-ready"].filter(Boolean).join("|") }),
    unlabel: (url) => change(url, { label: itemAt(url).label.replace(/\|?harness-ready/, "") }),
    move: (url, status) => change(url, { status }),
    close: (url) => change(url, { status: KINDS[itemAt(url).kind].final }),
    remove: (url) => void items.splice(items.indexOf(itemAt(url)), 1),
    block(url, byUrl) {
      const [workitem_id, dst_workitem_id] = [itemAt(byUrl).id, itemAt(url).id];
      relations.push({ workspace_id: WORKSPACE, workitem_type: "story", workitem_id, dst_workitem_id });
    },
    say(url, text, { by = owner, html = typed(text), entry = KINDS[itemAt(url).kind].entry } = {}) {
      return newComment({ entry_type: entry, entry_id: itemAt(url).id, author: by, description: kept(html) }).id;
    },
    editComment(id, { text, html = typed(text) }) {
      Object.assign(commentWith(id), { description: kept(html), modified: now(1000) });
    },
    deleteComment: (id) => void comments.splice(comments.indexOf(commentWith(id)) >>> 0, 1),
    attach(url, bytes, { filename = "screen.png", content_type = "image/png" } = {}) {
      const [{ kind, id: entry_id }, id] = [itemAt(url), nextId("other")];
      attachments.push({ id, type: kind, entry_id, filename, content_type });
      stored.set(id, bytes);
    },
    upload(bytes) {
      const path = `/tfl/captures/2026-01/tapd_${WORKSPACE}_base64_${++counts.other}.png`;
      stored.set(path, bytes);
      return path;
    },

    description: (url) => itemAt(url).description,
    status: (url) => itemAt(url).status,
    comments(url) {
      const { id: entry, kind } = itemAt(url);
      return comments
        .filter(({ entry_id, entry_type }) => entry_id === entry && entry_type.startsWith(KINDS[kind].entry))
        .map(({ id, author, description }) => ({ id, author, text: asSeen(description ?? ""), raw: description }));
    },
  });
}

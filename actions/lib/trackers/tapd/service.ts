import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { once } from "../../base/once.js";
import { externalRunId } from "../../run/names.js";
import type { DownloadLimits } from "../download.js";
import type { Item, ItemComment, OpenService, PlaceFacts, Service, ServiceSettings } from "../external/service.js";
import { hasLabel, type Blocker } from "../tracker.js";
import { INTERNAL_SITE, pageOf, PUBLIC_SITE, siteAt, tapdAddress, type Kind, type TapdAddress } from "./address.js";
import { Api, id, isRefusal, oldestFirst, orNull, text, wrapped } from "./api.js";
import { hasSameIndex, indexIn, isCutShort, withIndex, withoutIndex } from "./description.js";
import { markdownFrom } from "./html-in.js";
import { htmlFrom } from "./html-out.js";
import { attachedImages, loadImage } from "./images.js";
import { keysFor, looksLikeKey, Workflows } from "./workflows.js";

/** TAPD cannot delete a comment, so this takes the place of its text. */
const REMOVED = "Harness removed this comment.";

/** `priority_label` is the name that people see. The older `priority` has these keys, of stories and then of bugs. */
const OLD_PRIORITIES = new Map(
  Object.entries({ 4: "High", 3: "Middle", 2: "Low", 1: "Nice To Have", insignificant: "无关紧要" }),
);

const priorities = { priority_label: text.catch(""), priority: text.catch("") };
const shared = { id, description: text, status: z.string(), label: text, created: text, ...priorities };

const story = z
  .object({ ...shared, name: z.string(), creator: text, workitem_type_id: text })
  .transform(({ name, creator, workitem_type_id, ...rest }) => ({
    ...rest,
    title: name,
    author: creator,
    type: workitem_type_id,
  }));

const bug = z
  .object({ ...shared, title: z.string(), reporter: text })
  .transform(({ reporter, ...rest }) => ({ ...rest, author: reporter, type: "" }));

/** What TAPD calls each kind in its calls. A bug has remarks too, which people write when they move it. */
const KINDS = {
  story: { path: "/stories", row: wrapped("Story", story), fields: story.in, entries: ["stories"] },
  bug: { path: "/bugs", row: wrapped("Bug", bug), fields: bug.in, entries: ["bug", "bug_remark"] },
};

/** Without this list, each row comes with some 200 custom fields. */
const fieldsOf = (kind: Kind) => Object.keys(KINDS[kind].fields.shape).join(",");

type Row = z.infer<typeof story> & TapdAddress;

const comment = wrapped("Comment", z.object({ id, description: text, author: text, created: text, modified: text }));
const saved = z.looseObject({});

const relation = wrapped(
  "WorkitemTimeRelation",
  z.object({ workspace_id: id, workitem_id: id, workitem_type: text, dst_workitem_id: id }),
);

/** TAPD names no zone. Its servers keep China's time. */
const dateOf = (time: string) => new Date(Date.parse(`${time.replace(" ", "T")}+08:00`) || 0);

class Tapd implements Service {
  /** No limit is documented. This much fits a text column of 64 KB, even at five bytes a character. */
  readonly longestComment = 12_000;
  readonly cannotDelete = true;
  private readonly api: Api;
  private readonly workflows: Workflows;

  constructor(
    private readonly settings: ServiceSettings<"tapd">,
    token: string,
  ) {
    this.api = new Api(settings, token);
    this.workflows = new Workflows(this.api);
  }

  async account(): Promise<string> {
    const { api, settings } = this;
    if (api.user === null) return (await api.get("/users/info", {}, z.object({ nick: z.string().min(1) }))).nick;
    // An API account is no user, so only another call shows that its password is right.
    const [workspace_id] = settings.watch;
    await api.get(
      workspace_id ? "/stories/count" : "/quickstart/testauth",
      workspace_id ? { workspace_id } : {},
      saved,
    );
    return api.user;
  }

  /** The name that each write must carry. */
  private readonly author = once(async () => this.api.user ?? (await this.account().catch(orNull)) ?? "Harness");

  async item(url: string): Promise<Item | null> {
    const row = await this.find(this.addressOf(url));
    return row && this.itemOf(row);
  }

  async readyIn(workspace: string, leftOut: (problem: string) => void = () => {}): Promise<Item[]> {
    const rows: Row[] = [];
    const refusals = new Map<string, Failure>();
    for (const kind of ["story", "bug"] as const) {
      try {
        rows.push(...(await this.candidates(workspace, kind)));
      } catch (error) {
        if (!isRefusal(error) || refusals.size > 0) throw error;
        refusals.set(`The ${KINDS[kind].path.slice(1)} of ${workspace} in TAPD were not read.`, error);
      }
    }
    for (const [what, { message }] of refusals) leftOut(`${what} ${message}`);
    const items: Item[] = [];
    for (const row of rows.sort(oldestFirst)) {
      try {
        if ((await this.isReady(row)) && !(await this.isClosed(row))) items.push(await this.itemOf(row));
      } catch (error) {
        if (!isRefusal(error)) throw error;
        leftOut(error.message);
      }
    }
    return items;
  }

  /** TAPD refuses to list a workspace that does not exist, so `readyIn` shows a wrong id. */
  async place(workspace: string): Promise<PlaceFacts> {
    return { exists: true, ...(await this.workflows.statusesIn(workspace)) };
  }

  /** A name proves nothing here, so whoever may write in the workspace is trusted, and no time is recorded. */
  vouchedAt = () => Promise.resolve(new Date(0));

  /** A story's predecessors. Bugs have none. */
  async blockers(url: string): Promise<Blocker[]> {
    const { workspace, kind, key } = this.addressOf(url);
    if (kind !== "story") return [];
    const asked = { workspace_id: workspace, story_id: key };
    const relations = await this.api.get("/stories/get_time_relative_stories", asked, z.array(relation)).catch(orNull);
    const blockers: Blocker[] = [];
    for (const { workspace_id, workitem_id, workitem_type, dst_workitem_id } of relations ?? []) {
      if (dst_workitem_id !== key || !["story", ""].includes(workitem_type)) continue;
      const row = await this.find({ workspace: workspace_id, kind, key: workitem_id }).catch(orNull);
      const name = externalRunId("tapd", workitem_id);
      if (row && !(await this.isClosed(row))) blockers.push({ name, id: name });
    }
    return blockers;
  }

  async attachments(url: string) {
    const address = this.addressOf(url);
    return attachedImages(this.api, this.placeOf(address).site, address);
  }

  image(address: string, limits: DownloadLimits) {
    return loadImage(this.api, this.settings.api_url, address, limits);
  }

  async setStatus(url: string, status: string): Promise<void> {
    const row = await this.existing(url);
    if (row.status === status) return;
    const names = await this.workflows.names(row);
    const keys = names.size === 0 && looksLikeKey(status) ? [status] : keysFor(status, names);
    if (keys.includes(row.status)) return;
    const refused = (why: string) => {
      const choices = [...names].map(([key, name]) => `${name} (${key})`).join(", ");
      return new Failure("config", `${why}${choices && ` Its statuses are ${choices}.`}`);
    };
    const [key] = keys;
    if (key === undefined && names.size > 0) throw refused(`The ${row.kind}'s workflow has no status "${status}".`);
    await this.update(row, key ? { status: key } : { v_status: status });
    // TAPD may answer "success" to a move that it did not make. Only a key shows that.
    if (key && (await this.existing(url)).status !== key)
      throw refused(`TAPD did not move the ${row.kind} to "${status}". Check that its workflow allows that move.`);
  }

  async comments(url: string): Promise<ItemComment[]> {
    const address = this.addressOf(url);
    const place = this.placeOf(address);
    const entry = { entry_type: KINDS[address.kind].entries.join("|"), entry_id: address.key };
    const rows = await this.api.all(
      "/comments",
      { workspace_id: place.workspace, ...entry, order: "created asc" },
      comment,
    );
    const bodyOf = (html: string) => {
      try {
        return markdownFrom(html, place);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return `(This comment is left out. ${error.message})`;
      }
    };
    return rows
      .sort(oldestFirst)
      .map(({ id, description, author, created, modified }) => ({
        id,
        url: pageOf(place.site, address),
        author: author || "someone",
        body: bodyOf(description),
        trusted: true,
        mayBeOurs: true,
        createdAt: dateOf(created),
        updatedAt: dateOf(modified || created),
      }))
      .filter(({ body }) => body !== "" && body !== REMOVED);
  }

  async addComment(url: string, markdown: string): Promise<string> {
    const { workspace, kind, key } = this.addressOf(url);
    const entry = { workspace_id: workspace, entry_type: KINDS[kind].entries[0]!, entry_id: key };
    const body = { ...entry, author: await this.author(), description: htmlFrom(markdown) };
    return (await this.api.post("/comments", body, wrapped("Comment", z.object({ id })))).id;
  }

  async editComment(url: string, id: string, markdown: string): Promise<void> {
    const { workspace } = this.addressOf(url);
    await this.api.post("/comments", { workspace_id: workspace, id, description: htmlFrom(markdown) }, saved);
  }

  async removeComment(url: string, id: string): Promise<void> {
    try {
      await this.editComment(url, id, REMOVED);
    } catch (error) {
      if (!isRefusal(error) || (await this.comments(url)).some((one) => one.id === id)) throw error;
    }
  }

  readonly index = {
    read: async (url: string): Promise<string | null> => this.indexOf(await this.existing(url)),

    /** TAPD has no conditional update, so nothing that takes time comes between the read and the write. */
    write: async (url: string, markdown: string | null): Promise<string | null> => {
      const html = markdown === null ? null : htmlFrom(markdown);
      await this.author();
      const row = await this.existing(url);
      const description = withIndex(row.description, html);
      if (description === row.description) return this.indexOf(row);
      await this.update(row, { description });
      const kept = (await this.existing(url)).description;
      if (isCutShort(description, kept)) {
        await this.update(row, { description: row.description });
        throw new Failure("config", `The description of ${url} has no room for the memory's index. Shorten it.`);
      }
      if (!hasSameIndex(description, kept))
        throw new Failure("network", `TAPD did not keep the description of ${url} as it was sent. Try again later.`);
      return this.indexOf({ ...row, description: kept });
    },
  };

  private indexOf(row: Row): string | null {
    const html = indexIn(row.description);
    return html === null ? null : this.markdownIn(row, html);
  }

  private addressOf(url: string): TapdAddress {
    const address = URL.canParse(url) ? tapdAddress(new URL(url)) : null;
    if (address === null) throw new Failure("config", `${url} is not the address of a story or a bug in TAPD.`);
    const [named, own] = [siteAt(new URL(url)), siteAt(new URL(this.settings.api_url))];
    if (named && own && named !== own)
      throw new Failure("config", `${url} is not on ${own}, which tracker.tapd.api_url belongs to. Check both.`);
    return address;
  }

  /** Behind a gateway, only the id says which TAPD it is. */
  private placeOf({ workspace, key }: TapdAddress) {
    const site = siteAt(new URL(this.settings.api_url)) ?? (key.startsWith("10") ? INTERNAL_SITE : PUBLIC_SITE);
    return { site, workspace };
  }

  /** Only an empty list says that there is no such item. */
  private async find(address: TapdAddress): Promise<Row | null> {
    const { workspace, kind, key } = address;
    const { path, row } = KINDS[kind];
    const rows = z.array(row.refine(({ id }) => id === key, "It is about another item"));
    const [found] = await this.api.get(path, { workspace_id: workspace, id: key, fields: fieldsOf(kind) }, rows);
    return found ? { ...found, ...address } : null;
  }

  private async existing(url: string): Promise<Row> {
    const row = await this.find(this.addressOf(url));
    if (row === null) throw new Failure("config", `TAPD has no item at ${url}, or the token may not read it.`);
    return row;
  }

  private async update({ workspace, kind, key }: Row, change: Record<string, string>): Promise<void> {
    const body = { workspace_id: workspace, id: key, ...change, current_user: await this.author() };
    await this.api.post(KINDS[kind].path, body, saved);
  }

  /** Filters cannot be joined by "or", so each is a list of its own. TAPD may match more than was asked for. */
  private async candidates(workspace: string, kind: Kind): Promise<Row[]> {
    const { labels, statuses } = this.settings;
    const names =
      statuses.length > 0 ? await this.workflows.names({ workspace, kind, type: "" }) : new Map<string, string>();
    const keys = new Set(statuses.flatMap((one) => [...keysFor(one, names), ...(looksLikeKey(one) ? [one] : [])]));
    // A name that the workspace's own workflow lacks may belong to one type of story.
    const others = statuses.filter((one) => !looksLikeKey(one) && keysFor(one, names).length === 0);
    const filters = [
      ...(labels.length > 0 ? [{ label: labels.join("|") }] : []),
      ...(keys.size > 0 ? [{ status: [...keys].join("|") }] : []),
      ...others.map((v_status) => ({ v_status })),
    ] as Record<string, string>[];
    const rows = new Map<string, Row>();
    for (const filter of filters) {
      const query = { workspace_id: workspace, ...filter, fields: fieldsOf(kind) };
      for (const row of await this.api.all(KINDS[kind].path, query, KINDS[kind].row))
        rows.set(row.id, { ...row, workspace, kind, key: row.id });
    }
    return [...rows.values()];
  }

  private isClosed(row: Row): Promise<boolean> {
    return this.workflows.isFinal(row, row.status);
  }

  private async isReady(row: Row): Promise<boolean> {
    const { labels, statuses } = this.settings;
    return labels.some((one) => hasLabel(labelsOf(row), one)) || this.workflows.isOneOf(row, row.status, statuses);
  }

  private markdownIn(row: Row, html: string): string {
    const place = this.placeOf(row);
    try {
      return markdownFrom(html, place);
    } catch (error) {
      throw isRefusal(error)
        ? new Failure("config", `${pageOf(place.site, row)} was not read. ${error.message}`)
        : error;
    }
  }

  private async itemOf(row: Row): Promise<Item> {
    return {
      url: pageOf(this.placeOf(row).site, row),
      title: row.title,
      body: this.markdownIn(row, withoutIndex(row.description)),
      state: (await this.isClosed(row)) ? "closed" : "open",
      labels: labelsOf(row),
      priority: row.priority_label || OLD_PRIORITIES.get(row.priority) || row.priority || undefined,
      author: row.author.replace(/;$/, "") || null,
      isReady: await this.isReady(row),
    };
  }
}

const labelsOf = ({ label }: Row) => label.split("|").flatMap((one) => one.trim() || []);

export const openTapd: OpenService<"tapd"> = (settings, token) => new Tapd(settings, token);

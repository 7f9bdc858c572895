import { z } from "zod";
import { Failure, isRefusal, unlessRefused } from "../../base/failure.js";
import { externalRunId } from "../../run/names.js";
import type { DownloadLimits } from "../download.js";
import type { Item, OpenService, PlaceFacts, Service, ServiceSettings } from "../external/service.js";
import { hasLabel, type Blocker } from "../tracker.js";
import { pageOf, type Kind } from "./address.js";
import { Api, id, oldestFirst, text, wrapped } from "./api.js";
import { Comments } from "./comments.js";
import { hasSameIndex, indexIn, isCutShort, withIndex, withoutIndex } from "./description.js";
import { htmlFrom } from "./html-out.js";
import { attachedImages, loadImage } from "./images.js";
import { Items, KINDS, labelsOf, priorityOf, type Row } from "./items.js";
import { keysFor, looksLikeKey, Workflows } from "./workflows.js";

const relation = wrapped(
  "WorkitemTimeRelation",
  z.object({ workspace_id: id, workitem_id: id, workitem_type: text, dst_workitem_id: id }),
);

class Tapd implements Service {
  /** No limit is documented. This much fits a text column of 64 KB, even at five bytes a character. */
  readonly longestComment = 12_000;
  readonly cannotDelete = true;
  private readonly api: Api;
  private readonly items: Items;
  private readonly discussion: Comments;
  private readonly workflows: Workflows;

  constructor(
    private readonly settings: ServiceSettings<"tapd">,
    token: string,
  ) {
    this.api = new Api(settings, token);
    this.items = new Items(this.api, settings);
    this.discussion = new Comments(this.items);
    this.workflows = new Workflows(this.api);
  }

  account = () => this.items.account();
  comments = (url: string) => this.discussion.list(url);
  addComment = (url: string, markdown: string) => this.discussion.add(url, markdown);
  editComment = (url: string, id: string, markdown: string) => this.discussion.edit(url, id, markdown);
  removeComment = (url: string, id: string) => this.discussion.remove(url, id);

  async item(url: string): Promise<Item | null> {
    const row = await this.items.find(this.items.addressOf(url));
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
    const { workspace, kind, key } = this.items.addressOf(url);
    if (kind !== "story") return [];
    const asked = { workspace_id: workspace, story_id: key };
    const relations = await this.api
      .get("/stories/get_time_relative_stories", asked, z.array(relation))
      .catch(unlessRefused);
    const blockers: Blocker[] = [];
    for (const { workspace_id, workitem_id, workitem_type, dst_workitem_id } of relations ?? []) {
      if (dst_workitem_id !== key || !["story", ""].includes(workitem_type)) continue;
      const row = await this.items.find({ workspace: workspace_id, kind, key: workitem_id }).catch(unlessRefused);
      const name = externalRunId("tapd", workitem_id);
      if (row) blockers.push({ name, id: name, isClosed: await this.isClosed(row) });
    }
    return blockers;
  }

  async attachments(url: string) {
    const address = this.items.addressOf(url);
    return attachedImages(this.api, this.items.placeOf(address).site, address);
  }

  image(address: string, limits: DownloadLimits) {
    return loadImage(this.api, this.settings.api_url, address, limits);
  }

  async setStatus(url: string, status: string): Promise<void> {
    const row = await this.items.existing(url);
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
    await this.items.update(row, key ? { status: key } : { v_status: status });
    // TAPD may answer "success" to a move that it did not make. Only a key shows that.
    if (key && (await this.items.existing(url)).status !== key)
      throw refused(`TAPD did not move the ${row.kind} to "${status}". Check that its workflow allows that move.`);
  }

  readonly index = {
    read: async (url: string): Promise<string | null> => this.indexOf(await this.items.existing(url)),

    /** TAPD has no conditional update, so nothing that takes time comes between the read and the write. */
    write: async (url: string, markdown: string | null): Promise<string | null> => {
      const html = markdown === null ? null : htmlFrom(markdown);
      await this.items.author();
      const row = await this.items.existing(url);
      const description = withIndex(row.description, html);
      if (description === row.description) return this.indexOf(row);
      await this.items.update(row, { description });
      const kept = (await this.items.existing(url)).description;
      if (isCutShort(description, kept)) {
        await this.items.update(row, { description: row.description });
        throw new Failure("config", `The description of ${url} has no room for the memory's index. Shorten it.`);
      }
      if (!hasSameIndex(description, kept))
        throw new Failure("network", `TAPD did not keep the description of ${url} as it was sent. Try again later.`);
      return this.indexOf({ ...row, description: kept });
    },
  };

  private indexOf(row: Row): string | null {
    const html = indexIn(row.description);
    return html === null ? null : this.items.markdownIn(row, html);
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
    for (const filter of filters)
      for (const row of await this.items.list(workspace, kind, filter)) rows.set(row.id, row);
    return [...rows.values()];
  }

  private isClosed(row: Row): Promise<boolean> {
    return this.workflows.isFinal(row, row.status);
  }

  private async isReady(row: Row): Promise<boolean> {
    const { labels, statuses } = this.settings;
    return labels.some((one) => hasLabel(labelsOf(row), one)) || this.workflows.isOneOf(row, row.status, statuses);
  }

  private async itemOf(row: Row): Promise<Item> {
    return {
      url: pageOf(this.items.placeOf(row).site, row),
      title: row.title,
      body: this.items.markdownIn(row, withoutIndex(row.description)),
      state: (await this.isClosed(row)) ? "closed" : "open",
      labels: labelsOf(row),
      priority: priorityOf(row),
      author: row.author.replace(/;$/, "") || null,
      isReady: await this.isReady(row),
    };
  }
}

export const openTapd: OpenService<"tapd"> = (settings, token) => new Tapd(settings, token);

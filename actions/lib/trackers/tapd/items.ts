// Finds, reads and updates a story or a bug by its address.
import { z } from "zod";
import { Failure, isRefusal, unlessRefused } from "../../base/failure.js";
import { once } from "../../base/once.js";
import type { ServiceSettings } from "../external/service.js";
import { INTERNAL_SITE, pageOf, PUBLIC_SITE, siteAt, tapdAddress, type Kind, type TapdAddress } from "./address.js";
import { id, saved, text, wrapped, type Api } from "./api.js";
import { markdownFrom } from "./html-in.js";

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
export const KINDS = {
  story: { path: "/stories", row: wrapped("Story", story), fields: story.in, entries: ["stories"] },
  bug: { path: "/bugs", row: wrapped("Bug", bug), fields: bug.in, entries: ["bug", "bug_remark"] },
};

/** Without this list, each row comes with some 200 custom fields. */
const fieldsOf = (kind: Kind) => Object.keys(KINDS[kind].fields.shape).join(",");

export type Row = z.infer<typeof story> & TapdAddress;

export const labelsOf = ({ label }: Row) => label.split("|").flatMap((one) => one.trim() || []);

export const priorityOf = (row: Row) =>
  row.priority_label || OLD_PRIORITIES.get(row.priority) || row.priority || undefined;

export class Items {
  constructor(
    readonly api: Api,
    private readonly settings: ServiceSettings<"tapd">,
  ) {}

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
  readonly author = once(async () => this.api.user ?? (await this.account().catch(unlessRefused)) ?? "Harness");

  addressOf(url: string): TapdAddress {
    const address = URL.canParse(url) ? tapdAddress(new URL(url)) : null;
    if (address === null) throw new Failure("config", `${url} is not the address of a story or a bug in TAPD.`);
    const [named, own] = [siteAt(new URL(url)), siteAt(new URL(this.settings.api_url))];
    if (named && own && named !== own)
      throw new Failure("config", `${url} is not on ${own}, which tracker.tapd.api_url belongs to. Check both.`);
    return address;
  }

  /** Behind a gateway, only the id says which TAPD it is. */
  placeOf({ workspace, key }: TapdAddress) {
    const site = siteAt(new URL(this.settings.api_url)) ?? (key.startsWith("10") ? INTERNAL_SITE : PUBLIC_SITE);
    return { site, workspace };
  }

  /** Only an empty list says that there is no such item. */
  async find(address: TapdAddress): Promise<Row | null> {
    const { workspace, kind, key } = address;
    const { path, row } = KINDS[kind];
    const rows = z.array(row.refine(({ id }) => id === key, "It is about another item"));
    const [found] = await this.api.get(path, { workspace_id: workspace, id: key, fields: fieldsOf(kind) }, rows);
    return found ? { ...found, ...address } : null;
  }

  async existing(url: string): Promise<Row> {
    const row = await this.find(this.addressOf(url));
    if (row === null) throw new Failure("config", `TAPD has no item at ${url}, or the token may not read it.`);
    return row;
  }

  async update({ workspace, kind, key }: Row, change: Record<string, string>): Promise<void> {
    const body = { workspace_id: workspace, id: key, ...change, current_user: await this.author() };
    await this.api.post(KINDS[kind].path, body, saved);
  }

  async list(workspace: string, kind: Kind, filter: Record<string, string>): Promise<Row[]> {
    const { path, row } = KINDS[kind];
    const found = await this.api.all(path, { workspace_id: workspace, ...filter, fields: fieldsOf(kind) }, row);
    return found.map((one) => ({ ...one, workspace, kind, key: one.id }));
  }

  markdownIn(row: Row, html: string): string {
    const place = this.placeOf(row);
    try {
      return markdownFrom(html, place);
    } catch (error) {
      throw isRefusal(error)
        ? new Failure("config", `${pageOf(place.site, row)} was not read. ${error.message}`)
        : error;
    }
  }
}

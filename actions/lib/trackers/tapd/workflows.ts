// What a status means. Its key, such as `status_7`, depends on the workspace and on the type of story.
import { z } from "zod";
import { unlessRefused } from "../../base/failure.js";
import { Memo } from "../../base/once.js";
import type { Kind } from "./address.js";
import { id, text, wrapped, type Api } from "./api.js";

/** Workflows seldom change, and each look costs one of a minute's 60 requests. */
const KEPT_MS = 600_000;

/** No workflow ends with these, so most items need no look at theirs. */
const EARLY_KEYS = ["planning", "developing", "open", "new", "in_progress", "reopened"];
const FINAL_KEYS = ["resolved", "verified", "rejected", "closed", "done"];
const FINAL_NAMES =
  /^(已(实现|完成|解决|验证|拒绝|关闭|取消|结束)|done|closed|completed|resolved|rejected|cancell?ed)$/i;

export interface Workflow {
  workspace: string;
  kind: Kind;
  /** Empty for a bug, and for a workspace's stories as a whole. */
  type: string;
}

/** Each status's display name, by its key. */
type Names = Map<string, string>;

const names = z.record(z.string(), z.string()).transform((record): Names => new Map(Object.entries(record)));

const itemType = wrapped("WorkitemType", z.object({ id, entity_type: text }));

const isSame = (one: string, other: string) => one.trim().toLowerCase() === other.trim().toLowerCase();

/** The keys that a person can mean by a key or a display name. */
export function keysFor(status: string, known: Names): string[] {
  return known.has(status) ? [status] : [...known].filter(([, name]) => isSame(name, status)).map(([key]) => key);
}

export const looksLikeKey = (status: string) => /^[a-z][a-z\d_]*$/.test(status);

export class Workflows {
  private known = new Memo<Names>();
  private knownSince = Date.now();

  constructor(private readonly api: Api) {}

  /** Empty if the account may not read the workflow. */
  names(workflow: Workflow): Promise<Names> {
    return this.ask("status_map", workflow);
  }

  /** The names and keys of the statuses of bugs, and of every type of story. */
  async statusesIn(workspace: string): Promise<{ statuses: string[]; isComplete: boolean }> {
    const types = await this.api.all("/workitem_types", { workspace_id: workspace }, itemType).catch(unlessRefused);
    const ofStories = (types ?? [])
      .filter(({ entity_type }) => ["story", ""].includes(entity_type))
      .map(({ id }) => id);
    const all = [await this.names({ workspace, kind: "bug", type: "" })];
    for (const type of ofStories.length > 0 ? ofStories : [""])
      all.push(await this.names({ workspace, kind: "story", type }));
    const statuses = all.flatMap((known) => [...known.values(), ...known.keys()]);
    return { statuses, isComplete: types !== null && all.every(({ size }) => size > 0) };
  }

  async isFinal(workflow: Workflow, key: string): Promise<boolean> {
    if (EARLY_KEYS.includes(key)) return false;
    const last = await this.ask("last_steps", workflow);
    if (last.size > 0) return last.has(key);
    return FINAL_KEYS.includes(key) || FINAL_NAMES.test((await this.names(workflow)).get(key) ?? "");
  }

  async isOneOf(workflow: Workflow, key: string, statuses: string[]): Promise<boolean> {
    if (statuses.length === 0 || statuses.includes(key)) return statuses.includes(key);
    const known = await this.names(workflow);
    return statuses.some((status) => keysFor(status, known).includes(key));
  }

  private async ask(call: string, { workspace, kind, type }: Workflow): Promise<Names> {
    if (Date.now() - this.knownSince > KEPT_MS) [this.known, this.knownSince] = [new Memo(), Date.now()];
    const query = { workspace_id: workspace, system: kind, ...(type && { workitem_type_id: type }) };
    const read = async () => (await this.api.get(`/workflows/${call}`, query, names).catch(unlessRefused)) ?? new Map();
    try {
      return await this.known.get(JSON.stringify([call, query]), read);
    } catch (error) {
      this.known = new Memo();
      throw error;
    }
  }
}

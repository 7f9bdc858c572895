import { z } from "zod";
import { Failure, unlessRefused } from "../../base/failure.js";
import { jsonOrText } from "../external/http.js";
import { wikiPlaceAt } from "./address.js";
import { WikiTools, type WikiSettings, type WikiTool } from "./tools.js";

/** Calls are reported to fail above about 4 KB. This leaves room for the title and the rest of the request. */
const LONGEST_BODY_BYTES = 3200;

const WRITING_TOOLS: WikiTool[] = ["children", "create", "save", "append"];

export interface WikiPage {
  id: string;
  title: string;
}

const id = z.union([z.string().regex(/^\d+$/), z.number().int()]).transform(String);
const optionalId = id.optional().catch(undefined);

/** Whether an answer comes bare or inside `data` is not known. */
const bareOrWrapped = <T extends z.ZodType>(schema: T) =>
  z.preprocess((answer) => (answer && typeof answer === "object" && "data" in answer ? answer.data : answer), schema);

const documentSchema = bareOrWrapped(z.object({ content: z.string() }));
const aboutSchema = bareOrWrapped(
  z.object({
    title: z.string().optional().catch(undefined),
    id: optionalId,
    spaceid: optionalId,
    space_id: optionalId,
    homepageid: optionalId,
    homepage_id: optionalId,
  }),
);
const childSchema = z.union([
  z.object({ docid: id, title: z.string() }).transform(({ docid, title }) => ({ id: docid, title })),
  z.object({ id, title: z.string() }),
]);
const childrenSchema = bareOrWrapped(z.array(childSchema).nullable());

/** Joins the blocks into as few bodies as fit in a call each. */
function bodiesOf(blocks: string[]): string[] {
  const bodies: string[] = [];
  for (const block of blocks) {
    const joined = `${bodies.at(-1)}${block}\n\n`;
    if (bodies.length > 0 && Buffer.byteLength(JSON.stringify(joined)) <= LONGEST_BODY_BYTES)
      bodies.splice(-1, 1, joined);
    else bodies.push(`\n${block}\n\n`);
  }
  return bodies;
}

/** iWiki's pages. What a write answers is not known, so the caller reads back whatever it writes. */
export class Wiki {
  private readonly tools: WikiTools;

  constructor(
    private readonly settings: WikiSettings,
    token: string,
  ) {
    this.tools = new WikiTools(settings, token);
  }

  /** Proves that the server takes the token and has the tools that Harness needs, and says what it found. */
  async check({ writes = false } = {}): Promise<string> {
    const listed = await this.tools.listed();
    const needed: WikiTool[] = ["read", ...(writes ? WRITING_TOOLS : [])];
    const missing = needed.filter((tool) => !listed.has(this.settings.tools[tool]));
    if (missing.length === 0) return `iWiki takes the token, and has the tools to ${writes ? "keep memory" : "read"}.`;
    const names = missing.map((tool) => `${this.settings.tools[tool]} (tracker.iwiki.tools.${tool})`).join(", ");
    throw new Failure("config", `iWiki has no tool ${names}. Give one of its names: ${[...listed.keys()].join(", ")}.`);
  }

  /** `text` is Markdown. Throws a Failure when the page cannot be read. */
  async page(id: string): Promise<{ title: string; text: string }> {
    const text = await this.text(id);
    // A page is worth reading without its title, whatever kept that back.
    const about = await this.about("metadata", { docid: id }).catch(() => null);
    return { title: about?.title || `iWiki page ${id}`, text };
  }

  async text(id: string): Promise<string> {
    const text = await this.tools.call("read", { docid: id });
    const answer = jsonOrText(text);
    return typeof answer === "string" ? answer : (documentSchema.safeParse(answer).data?.content ?? text);
  }

  /** The page that an address names, or a space's home page. */
  async pageIdAt(address: string): Promise<string> {
    const place = wikiPlaceAt(address);
    if (place && "page" in place) return place.page;
    const about = place && (await this.about("space", { spaceKey: place.space }));
    const home = about?.homepageid ?? about?.homepage_id;
    if (home) return home;
    throw new Failure("config", `iWiki names no home page of ${address}. Set memory.wiki_parent to a page's address.`);
  }

  /** The number of the space that an address is in. */
  async spaceIdAt(address: string): Promise<string> {
    const place = wikiPlaceAt(address);
    const isSpace = place !== null && "space" in place;
    const about = await (
      isSpace ? this.about("space", { spaceKey: place.space }) : this.about("metadata", { docid: place?.page ?? "" })
    ).catch(unlessRefused);
    const found = about?.spaceid ?? about?.space_id ?? (isSpace ? about?.id : undefined);
    if (found) return found;
    throw new Failure("config", `iWiki does not say which space ${address} is in. Set memory.wiki_space_id.`);
  }

  /** The pages directly under a page, oldest first. */
  async children(id: string): Promise<WikiPage[]> {
    const answer = jsonOrText(await this.tools.call("children", { parentid: id }));
    return (this.tools.http.parse(childrenSchema, answer) ?? []).sort((a, b) => Number(a.id) - Number(b.id));
  }

  /** Makes a Markdown page, which `children` then lists. It is sent once, since a lost reply may hide a success. */
  async create(space: string, parent: string, title: string, body: string): Promise<void> {
    const place = { spaceid: Number(space), parentid: Number(parent) };
    await this.tools.call("create", { ...place, title, contenttype: "MD", body }, { once: true });
  }

  /** Replaces a page's text with these blocks of Markdown, each of which must fit in one call. */
  async save({ id, title }: WikiPage, blocks: string[]): Promise<void> {
    const [body = "", ...rest] = bodiesOf(blocks);
    await this.tools.call("save", { docid: Number(id), title, body });
    for (const after of rest) await this.tools.call("append", { id: Number(id), title, after }, { once: true });
  }

  private async about(tool: WikiTool, args: Record<string, string>) {
    return aboutSchema.safeParse(jsonOrText(await this.tools.call(tool, args))).data ?? null;
  }
}

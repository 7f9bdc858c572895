// What an issue leans on but does not hold: the items and wiki pages that it links, and an item's attached images.
import { promptText, quote } from "../agent/prompt-text.js";
import { cutTextNotices } from "../agent/unread-text.js";
import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { projectOf, urlsIn } from "../config/projects.js";
import type { Config } from "../config/schema.js";
import { link } from "../report/document.js";
import { externalOf, type ExternalName } from "../run/names.js";
import type { Run } from "../run/schema.js";
import type { Host } from "../runtime/host.js";
import type { RunWriter } from "../runtime/run-writer.js";
import { openExternal, openWiki } from "../runtime/trackers.js";
import { itemAt } from "../trackers/external/all.js";
import type { Service } from "../trackers/external/service.js";
import { wikiPageAt } from "../trackers/iwiki/address.js";
import { isDiscussion } from "./issue-comments.js";

const MOST_PAGES = 8;
const LONGEST_PAGE = 12_000;

type Page = Run["linked_pages"][number];
type PageParts = Pick<Host, "machine" | "secrets"> & { config: Config; writer: RunWriter };

/** The attached images that `shown` does not show already. */
async function otherImages(service: Service, url: string, shown: string): Promise<string[]> {
  const images = (await service.attachments(url)).filter(({ address }) => !shown.includes(address));
  return images.map(({ address }) => `!${link("", address)}`);
}

async function itemPage(parts: PageParts, name: ExternalName, url: string): Promise<Page> {
  const tracker = await openExternal(parts, parts.config, name);
  const item = await tracker.service.item(url);
  if (item === null) throw new Failure("config", "There is no such item, or the token may not read it.");
  const comments = await tracker.discussion({ issue_id: "", issue_url: url })!.comments();
  const said = comments.filter((one) => one.trusted && isDiscussion(one));
  const text = [item.body, ...said.map(({ author, body }) => `${author} wrote:\n\n${body}`)].join("\n\n");
  const images = await otherImages(tracker.service, url, text).catch(() => []);
  return { url: item.url, title: item.title, text: [text, ...images].join("\n\n") };
}

/** How to read the page at an address, and a key that is the same for all its addresses. Null for any other page. */
function sourceOf(parts: PageParts, url: string): { key: string; read: () => Promise<Page> } | null {
  const { config } = parts;
  const [item, page] = [itemAt(url), wikiPageAt(url)];
  if (item && config.tracker[item.tracker])
    return { key: `${item.id} ${item.kind}`, read: () => itemPage(parts, item.tracker, url) };
  if (page === null || !config.tracker.iwiki) return null;
  return { key: page, read: async () => ({ url, ...(await (await openWiki(parts, config)).page(page)) }) };
}

/** They are kept with the issue's text, so that every job's agents read the same. `comments` are the trusted ones. */
export async function pinLinkedPages(parts: PageParts, comments: string[]): Promise<void> {
  const { config, writer } = parts;
  const { run } = writer;
  const replies = run.clarifications.flatMap(({ replies }) => replies.map(({ text }) => text));
  const written = [run.body, ...comments, ...replies];
  const listed = [...(projectOf(config.projects, run)?.wiki_pages ?? []), ...(config.tracker.iwiki?.pages ?? [])];
  for (const url of listed.filter((one) => sourceOf(parts, one) === null))
    writer.notice(`No agent read ${url}, which the config lists. It takes tracker.iwiki, and a page's own address.`);

  const pages: Page[] = [];
  const orNotice = (what: string) => (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    writer.notice(`No agent read ${what}. ${error.message}`);
  };
  const seen = new Set([run.issue_url && sourceOf(parts, run.issue_url)?.key]);
  const follow = async (urls: string[]) => {
    for (const url of urls) {
      const source = sourceOf(parts, url);
      if (source === null || seen.has(source.key)) continue;
      seen.add(source.key);
      if (seen.size > MOST_PAGES + 1)
        return writer.notice(`No agent read the linked pages past the first ${MOST_PAGES}.`);
      await source.read().then((page) => pages.push(page), orNotice(url));
    }
  };
  const linksIn = (texts: string[]) => texts.flatMap((rendered) => urlsIn(promptText({ rendered })));
  await follow([...listed, ...linksIn(written)]);
  const items = pages.filter(({ url }) => itemAt(url));
  await follow(linksIn(items.map(({ text }) => text)).filter(wikiPageAt));

  const kept = pages.map((page) => ({ ...page, text: clip(page.text, LONGEST_PAGE) }));
  for (const { url, text } of kept) for (const notice of cutTextNotices(url, [text])) writer.notice(notice);
  const attached = await attachmentsPage(parts, written).catch(orNotice("the item's attachments"));
  if (attached || kept.length > 0) writer.set({ linked_pages: attached ? [attached, ...kept] : kept });
}

async function attachmentsPage(parts: PageParts, written: string[]): Promise<Page | null> {
  const { issue_id, issue_url: url } = parts.writer.run;
  const name = externalOf(issue_id);
  if (name === null || url === null) return null;
  const images = await otherImages((await openExternal(parts, parts.config, name)).service, url, written.join("\n"));
  return images.length > 0 ? { url, title: "Images attached to the issue", text: images.join("\n\n") } : null;
}

export function linkedPagesSection({ linked_pages, issue_url }: Run): string {
  return linked_pages
    .filter(({ url }) => url !== issue_url)
    .map(({ url, title, text }) =>
      quote("A page that the issue links, or the project lists", [{ exact: url }, title, { rendered: text }]),
    )
    .join("\n\n");
}

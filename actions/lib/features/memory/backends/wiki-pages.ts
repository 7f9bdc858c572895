import { Failure, isOutage } from "../../../base/failure.js";
import { once } from "../../../base/once.js";
import { inline } from "../../../report/escape.js";
import { findOrMake } from "../../../trackers/find-or-make.js";
import type { Wiki, WikiPage } from "../../../trackers/iwiki/wiki.js";
import { nameOf, partOf, recordsAmong, traceOf, type Entry } from "../entry.js";
import type { Backend } from "./backend.js";
import { blocksFor, captionOf, copyIn } from "./payload.js";

/** With its line breaks and its head, a piece must fit in one call. */
const LONGEST_PIECE = 2760;

/** iWiki cannot delete a page, and may refuse an empty one. */
const BLANK = "Harness keeps nothing here.";

const readableOf = (entry: Entry) => [
  ...captionOf(entry),
  ...recordsAmong([entry]).map(({ summary }) => inline(summary)),
];

/** A run has one page under `parent`, which holds its index. Each record, and the snapshot, is a page under that. */
export function wikiBackend(wiki: Wiki, place: { parent: string; spaceId?: number }, id: string): Backend {
  const root = once(() => wiki.pageIdAt(place.parent));
  const space = once(async () => String(place.spaceId ?? (await wiki.spaceIdAt(place.parent))));
  const listings = new Map<string, WikiPage[]>();

  const indexKeyOf = (key: string) => `${traceOf(key)}/index`;
  // A space may want each title only once, and two repositories may share it.
  const titleOf = (key: string) => `Harness ${id} ${nameOf(key)} ${traceOf(key)}`;

  async function under(parent: string, key: string): Promise<WikiPage[]> {
    if (!listings.has(parent)) listings.set(parent, await wiki.children(parent));
    return listings.get(parent)!.filter(({ title }) => title === titleOf(key));
  }

  /** Two jobs at once, or a stranger, can make a second page with the same title. */
  async function pagesOf(key: string): Promise<WikiPage[]> {
    if (partOf(key) === "index") return under(await root(), key);
    const pages = [];
    for (const parent of await pagesOf(indexKeyOf(key))) pages.push(...(await under(parent.id, key)));
    return pages;
  }

  async function pageFor(key: string): Promise<WikiPage> {
    const [known] = await pagesOf(key);
    if (known) return known;
    const parent = partOf(key) === "index" ? await root() : (await pageFor(indexKeyOf(key))).id;
    const { kept } = await findOrMake({
      find: () => under(parent, key),
      async make() {
        listings.delete(parent);
        await wiki.create(await space(), parent, titleOf(key), BLANK);
        const [made] = await under(parent, key);
        if (made) return made;
        listings.delete(parent);
        throw new Failure("setting", `iWiki does not list the page "${titleOf(key)}", which it was asked to make.`);
      },
      mayExist: isOutage,
    });
    return kept;
  }

  return {
    async read(keys) {
      const copies = [];
      for (const key of keys)
        for (const page of await pagesOf(key)) {
          const copy = copyIn(await wiki.text(page.id));
          if (copy?.key === key) copies.push(copy);
        }
      return copies;
    },
    async put(entries) {
      for (const entry of entries)
        await wiki.save(await pageFor(entry.key), blocksFor(entry, readableOf(entry), LONGEST_PIECE));
    },
    async remove(keys) {
      for (const key of keys) for (const page of await pagesOf(key)) await wiki.save(page, [BLANK]);
    },
  };
}

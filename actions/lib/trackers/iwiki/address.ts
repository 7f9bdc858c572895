const PAGE = /^\/p\/(\d+)\/?$/;
const SPACE = /^\/space\/([^/]+)/;

/** The page or the space that an address names. Only its id or key is taken, so its host does not matter. */
export function wikiPlaceAt(address: string): { page: string } | { space: string } | null {
  if (!URL.canParse(address)) return null;
  const { pathname, searchParams } = new URL(address);
  const page = pathname === "/pages/viewpage.action" ? searchParams.get("pageId") : PAGE.exec(pathname)?.[1];
  if (page && /^\d+$/.test(page)) return { page };
  const space = SPACE.exec(pathname)?.[1];
  return space ? { space } : null;
}

/** The id of the page that a link leads to. Many sites have such paths, so here the host must be iWiki's. */
export function wikiPageAt(address: string): string | null {
  const place = wikiPlaceAt(address);
  return place && "page" in place && new URL(address).hostname.startsWith("iwiki.") ? place.page : null;
}

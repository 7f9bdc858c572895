/** The id of the iWiki page at an address. Null for any other address, and for a space's. */
export function wikiPageAt(address: string): string | null {
  if (!URL.canParse(address)) return null;
  const { hostname, pathname, searchParams } = new URL(address);
  const id =
    pathname === "/pages/viewpage.action" ? searchParams.get("pageId") : /^\/p\/([^/]+)\/?$/.exec(pathname)?.[1];
  return hostname.startsWith("iwiki.") && id && /^\d+$/.test(id) ? id : null;
}

export type Kind = "story" | "bug";

export interface TapdAddress {
  workspace: string;
  kind: Kind;
  /** The long id. It has 19 digits, which a number cannot hold. */
  key: string;
}

export const PUBLIC_SITE = "https://www.tapd.cn";
export const INTERNAL_SITE = "https://tapd.woa.com";

/** Which of the two TAPDs a host belongs to. Null for any other host, such as a gateway's. */
export function siteAt({ hostname }: URL): string | null {
  if (/(^|\.)tapd\.cn$/.test(hostname)) return PUBLIC_SITE;
  return /(^|\.)tapd\.w?oa\.com$/.test(hostname) ? INTERNAL_SITE : null;
}

export const pageOf = (site: string, { workspace, kind, key }: TapdAddress) =>
  `${site}/tapd_fe/${workspace}/${kind}/detail/${key}`;

const WORKSPACE = /^\/(?:tapd_fe\/(?:t\/index\/)?)?(\d+)(?:\/|$)/;
const SHORT_ID_DIGITS = 9;
const WORKSPACE_DIGITS = 8;

/** Each item's own page, and the parameters that hold its id where the path does not. */
const PAGES: [Kind, RegExp, ...string[]][] = [
  ["story", /^\/tapd_fe\/\d+\/story\/detail\/(\d+)\/?$/],
  ["story", /^\/\d+\/prong\/stories\/view\/(\d+)\/?$/],
  ["story", /^\/tapd_fe\/t\/index\/\d+\/?$/, "workitemId", "mini_item_id"],
  ["bug", /^\/tapd_fe\/\d+\/bug\/detail\/(\d+)\/?$/],
  ["bug", /^\/\d+\/bugtrace\/bugs\/view(?:\/(\d+))?\/?$/, "bug_id"],
];

/** A preview lies over its page, so it is what the person was looking at. */
function shownAt({ pathname, searchParams }: URL): (string | null | undefined)[] {
  const preview = searchParams.get("dialog_preview_id");
  if (preview) return preview.split("_");
  for (const [kind, path, ...parameters] of PAGES) {
    const found = path.exec(pathname);
    if (found) return [kind, found[1] ?? parameters.map((name) => searchParams.get(name)).find(Boolean)];
  }
  return [];
}

/** Only ids are taken from an address, so it may be on any host. A short id gives the same key as the long one. */
export function tapdAddress(url: URL): TapdAddress | null {
  const [kind, id] = shownAt(url);
  if ((kind !== "story" && kind !== "bug") || !id || !/^\d+$/.test(id)) return null;
  // A person's own work list spans workspaces, and names none.
  const workspace = WORKSPACE.exec(url.pathname)?.[1] ?? /^1[01]0*(\d+)\d{9}$/.exec(id)?.[1];
  if (workspace === undefined) return null;
  if (id.length > SHORT_ID_DIGITS) return { workspace, kind, key: id };
  const prefix = siteAt(url) === INTERNAL_SITE ? "10" : "11";
  return {
    workspace,
    kind,
    key: prefix + workspace.padStart(WORKSPACE_DIGITS, "0") + id.padStart(SHORT_ID_DIGITS, "0"),
  };
}

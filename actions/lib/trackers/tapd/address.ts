export interface TapdAddress {
  workspace: string;
  kind: "story" | "bug";
  /** It has 19 digits, which a number cannot hold. */
  key: string;
}

const PATHS = [
  /^\/tapd_fe\/(?<workspace>\d+)\/(?<kind>story|bug)\/detail\/(?<key>\d+)\/?$/,
  /^\/(?<workspace>\d+)\/(?:prong|bugtrace)\/(?<kind>stor|bug)(?:ies|s)\/view\/(?<key>\d+)\/?$/,
];

/** Only the ids are taken from an address, so its host does not matter. */
export function tapdAddress({ pathname, searchParams }: URL): TapdAddress | null {
  const found = PATHS.map((path) => path.exec(pathname)?.groups).find(Boolean);
  if (found) return { workspace: found.workspace!, kind: found.kind === "bug" ? "bug" : "story", key: found.key! };

  const workspace = /^\/(?:tapd_fe\/(?:t\/index\/)?)?(\d+)(?:\/|$)/.exec(pathname)?.[1];
  const previewed = /^(story|bug)_(\d+)$/.exec(searchParams.get("dialog_preview_id") ?? "");
  const isBug = previewed?.[1] === "bug" || searchParams.has("bug_id");
  const key =
    previewed?.[2] ?? ["workitemId", "mini_item_id", "bug_id"].map((name) => searchParams.get(name)).find(Boolean);
  return workspace && key && /^\d+$/.test(key) ? { workspace, kind: isBug ? "bug" : "story", key } : null;
}

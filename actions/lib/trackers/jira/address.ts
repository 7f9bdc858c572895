/** An issue's own page, its place in a list, a queue or the portal, or a board with the issue selected. */
export function jiraAddress({ pathname, searchParams }: URL): { key: string } | null {
  const inPath = /(?:\/browse|^\/(?:jira|projects|servicedesk)\/.+)\/([^/]+)\/?$/.exec(pathname)?.[1];
  const key = searchParams.get("selectedIssue") ?? inPath ?? "";
  return /^[a-z][a-z\d_]*-[1-9]\d*$/i.test(key) ? { key: key.toUpperCase() } : null;
}

/** The site that an address is on, if that is one of Atlassian's. */
export function cloudSiteOf(address: string | null | undefined): string | undefined {
  const host = address && URL.canParse(address) ? new URL(address).host : "";
  return /^[\w-]+\.(atlassian\.net|jira\.com)$/.test(host) ? `https://${host}` : undefined;
}

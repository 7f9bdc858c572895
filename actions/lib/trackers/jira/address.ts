/** An issue's own page, or a board with the issue selected. */
export function jiraAddress({ pathname, searchParams }: URL): { key: string } | null {
  const key = searchParams.get("selectedIssue") ?? /^\/browse\/([^/]+)\/?$/.exec(pathname)?.[1] ?? "";
  return /^[a-z][a-z\d_]*-[1-9]\d*$/i.test(key) ? { key: key.toUpperCase() } : null;
}

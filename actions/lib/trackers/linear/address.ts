export function linearAddress({ hostname, pathname }: URL): { organisation: string; key: string } | null {
  const [, organisation, key] = /^\/([^/]+)\/issue\/([a-z\d]+-[1-9]\d*)(?:\/|$)/i.exec(pathname) ?? [];
  if (hostname !== "linear.app" || !organisation || !key) return null;
  return { organisation: organisation.toLowerCase(), key: key.toUpperCase() };
}

/** Linear's own address ends in words from the title, so it changes with an edit. This one does not. */
export const issueUrl = (organisation: string, key: string) => `https://linear.app/${organisation}/issue/${key}`;

export function linearAddress({ hostname, pathname }: URL): { organisation: string; key: string } | null {
  const [, organisation, key] = /^\/([^/]+)\/issue\/([a-z\d]+-[1-9]\d*)(?:\/|$)/i.exec(pathname) ?? [];
  return hostname === "linear.app" && organisation && key ? { organisation, key: key.toUpperCase() } : null;
}

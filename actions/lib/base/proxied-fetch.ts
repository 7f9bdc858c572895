import { getProxyForUrl } from "proxy-from-env";
import type { Dispatcher } from "undici";

const agents = new Map<string, Dispatcher>();

/** `fetch`, through the proxy that `HTTPS_PROXY` or `HTTP_PROXY` names, unless `NO_PROXY` names the host. */
export const proxiedFetch: typeof fetch = async (input, init) => {
  const url = input instanceof Request ? input.url : String(input);
  const uri = getProxyForUrl(url);
  if (uri === "") return fetch(input, init);
  const undici = await import("undici");
  // Proxies commonly refuse to tunnel plain HTTP. HTTPS is tunnelled whatever this option says.
  if (!agents.has(uri)) agents.set(uri, new undici.ProxyAgent({ uri, proxyTunnel: false }));
  const options = { ...init, dispatcher: agents.get(uri) } as Parameters<typeof undici.fetch>[1];
  return undici.fetch(url, options);
};

import { getProxyForUrl } from "proxy-from-env";
import type { Dispatcher } from "undici";

const agents = new Map<string, Dispatcher>();

/** Node's own `fetch` drops a connection that is silent for this long. */
const NODE_SILENCE_MS = 300_000;

/** Set on each request, because a proxy agent does not pass its own options on for plain HTTP. */
const withoutTimeLimits: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);

/**
 * `fetch`, through the proxy that `HTTPS_PROXY` or `HTTP_PROXY` names, unless `NO_PROXY` names the host. A caller that
 * ends a silent request by itself, after `silenceMs`, is not cut short.
 */
export async function proxiedFetch(
  input: string | URL | Request,
  init?: RequestInit,
  silenceMs = 0,
): Promise<Response> {
  const url = input instanceof Request ? input.url : String(input);
  const uri = getProxyForUrl(url);
  const isPatient = silenceMs > NODE_SILENCE_MS;
  if (uri === "" && !isPatient) return fetch(input, init);
  const undici = await import("undici");
  // Proxies commonly refuse to tunnel plain HTTP. HTTPS is tunnelled whatever this option says.
  const agent = agents.get(uri) ?? (uri ? new undici.ProxyAgent({ uri, proxyTunnel: false }) : new undici.Agent());
  agents.set(uri, agent);
  const dispatcher = isPatient ? agent.compose(withoutTimeLimits) : agent;
  return undici.fetch(url, { ...init, dispatcher });
}

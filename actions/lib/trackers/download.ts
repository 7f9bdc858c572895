import { proxiedFetch } from "../base/proxied-fetch.js";

const TIMEOUT_MS = 20_000;
const MOST_REDIRECTS = 3;

export interface DownloadLimits {
  /** The download stops soon after this many bytes. */
  maxBytes: number;
  signal: AbortSignal;
}

/** A tracker may give a file no type, or a general one. */
export const isImageFile = (name: string, type: string) =>
  /^image\//.test(type) || /\.(png|jpe?g|gif|webp)$/i.test(name);

/** `authorization` goes only to the origin of `home`. Plain HTTP is followed only if `home` uses it. */
interface Credentials {
  home: string;
  authorization: string | null;
}

/** Redirects are followed by hand, so that the token stays behind for good at the first one to another origin. */
export async function download(url: URL, { home, authorization }: Credentials, limits: DownloadLimits) {
  const { origin, protocol } = new URL(home);
  const signal = AbortSignal.any([limits.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    if (!["https:", protocol].includes(url.protocol) || url.username || url.password)
      throw new Error("an unsafe redirect");
    if (url.origin !== origin) authorization = null;
    const headers: Record<string, string> = authorization === null ? {} : { authorization };
    const { status, headers: replied, body } = await proxiedFetch(url, { headers, signal, redirect: "manual" });
    const isPage = replied.get("content-type")?.startsWith("text/html");
    if (status === 200 && body && !isPage) return headOf(body, limits.maxBytes);
    await body?.cancel();
    const location = replied.get("location");
    if (location === null) throw new Error(status === 200 ? "a web page came instead" : `HTTP ${status}`);
    url = new URL(location, url);
  }
  throw new Error(`over ${MOST_REDIRECTS} redirects`);
}

/** Reads until the body ends, or is past `maxBytes`. */
export async function headOf(body: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((length += chunk.length) > maxBytes) break;
  }
  return Buffer.concat(chunks);
}

import { decodeHTML } from "entities";
import { literalPattern } from "../../base/text.js";
import { SEND_ONCE, type Api } from "./api.js";

const TIMEOUT_MS = 20_000;
const MOST_REDIRECTS = 3;
const GITHUB_IMAGES = /^https:\/\/(private-)?user-images\.githubusercontent\.com$/;

export interface AttachmentRequest {
  address: string;
  /** The repository's page, which says where the code host is. */
  repoUrl: string;
  /** The download stops soon after this many bytes. */
  maxBytes: number;
  signal: AbortSignal;
}

export function isAttachment(address: string, repoUrl: string): boolean {
  if (!URL.canParse(address)) return false;
  const [url, repo] = [new URL(address), new URL(repoUrl)];
  if (url.username || url.password) return false;
  if (url.origin !== repo.origin) return repo.origin === "https://github.com" && GITHUB_IMAGES.test(url.origin);
  return new RegExp(`^(/user-attachments|${literalPattern(repo.pathname)})/assets/[\\w./-]+$`, "i").test(url.pathname);
}

/** Redirects are followed by hand, so that the token stays behind for good at the first one to another origin. */
async function download(api: Api, url: URL, token: string | null, request: AttachmentRequest): Promise<Buffer> {
  const { origin, protocol } = new URL(request.repoUrl);
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    if (!["https:", protocol].includes(url.protocol) || url.username || url.password)
      throw new Error("an unsafe redirect");
    if (url.origin !== origin) token = null;
    const headers: Record<string, string> = token === null ? {} : { authorization: `token ${token}` };
    const { status, headers: replied, body } = await api.send(url, { headers, signal, redirect: "manual" });
    const isPage = replied.get("content-type")?.startsWith("text/html");
    if (status === 200 && body && !isPage) return headOf(body, request.maxBytes);
    await body?.cancel();
    const location = replied.get("location");
    if (location === null) throw new Error(status === 200 ? "a web page came instead" : `HTTP ${status}`);
    url = new URL(location, url);
  }
  throw new Error(`over ${MOST_REDIRECTS} redirects`);
}

async function headOf(body: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((length += chunk.length) > maxBytes) break;
  }
  return Buffer.concat(chunks);
}

/** A private repository's attachments refuse a job's token, but rendered Markdown links them by a signed address. */
async function signedAddress({ octokit, repository }: Api, url: URL, repoUrl: string): Promise<URL | null> {
  const context = `${repository.owner}/${repository.repo}`;
  const text = `![](${url.origin}${url.pathname})`;
  const { data } = await octokit.rest.markdown.render({ text, mode: "gfm", context, ...SEND_ONCE });
  const signed = new URL(decodeHTML(/<img\b[^>]*?\ssrc="([^"]*)"/.exec(data)?.[1] ?? ""), url);
  // GitHub Enterprise serves them from its own host, or a subdomain.
  const isOwn = isAttachment(signed.href, repoUrl) || `.${signed.host}`.endsWith(`.${url.host}`);
  return isOwn && signed.href !== url.href ? signed : null;
}

export async function readAttachment(api: Api, token: string, request: AttachmentRequest): Promise<Buffer | null> {
  const { address, repoUrl, signal } = request;
  if (!isAttachment(address, repoUrl)) return null;
  const url = new URL(address);
  try {
    return await download(api, url, token, request);
  } catch (error) {
    if (signal.aborted || url.origin !== new URL(repoUrl).origin) throw error;
    const signed = await signedAddress(api, url, repoUrl).catch(() => null);
    if (signed === null) throw error;
    return download(api, signed, null, request);
  }
}

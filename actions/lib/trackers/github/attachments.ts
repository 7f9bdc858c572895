import { decodeHTML } from "entities";
import { literalPattern } from "../../base/text.js";
import { download, type DownloadLimits } from "../download.js";
import { SEND_ONCE, type Api } from "./api.js";

const GITHUB_IMAGES = /^https:\/\/(private-)?user-images\.githubusercontent\.com$/;

export interface AttachmentRequest extends DownloadLimits {
  address: string;
  /** The repository's page, which says where the code host is. */
  repoUrl: string;
}

export function isAttachment(address: string, repoUrl: string): boolean {
  if (!URL.canParse(address)) return false;
  const [url, repo] = [new URL(address), new URL(repoUrl)];
  if (url.username || url.password) return false;
  if (url.origin !== repo.origin) return repo.origin === "https://github.com" && GITHUB_IMAGES.test(url.origin);
  return new RegExp(`^(/user-attachments|${literalPattern(repo.pathname)})/assets/[\\w./-]+$`, "i").test(url.pathname);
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
    return await download(url, { home: repoUrl, authorization: `token ${token}` }, request);
  } catch (error) {
    if (signal.aborted || url.origin !== new URL(repoUrl).origin) throw error;
    const signed = await signedAddress(api, url, repoUrl).catch(() => null);
    if (signed === null) throw error;
    return download(signed, { home: repoUrl, authorization: null }, request);
  }
}

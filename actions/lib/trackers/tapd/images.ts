// TAPD gives a file's real address for five minutes only, so a text names an image by an address that lasts.
import { unescape } from "node:querystring";
import { z } from "zod";
import { download, isImageFile, type DownloadLimits } from "../download.js";
import { siteAt, type TapdAddress } from "./address.js";
import { id, text, wrapped, type Api } from "./api.js";

/** Where a text is, which its relative addresses depend on. */
export interface Place {
  site: string;
  workspace: string;
}

const attachment = wrapped("Attachment", z.object({ id, filename: text, content_type: text }));
const downloadable = wrapped("Attachment", z.object({ download_url: z.url() }));

/** The address of an image in a text. One that TAPD stores carries its workspace, which the download needs. */
export function imageAddress(source: string, { site, workspace }: Place): string {
  const url = new URL(source);
  // A thumbnail's address names the whole image in `src`.
  const path = [url.pathname, url.searchParams.get("src")].find((one) => one?.startsWith("/tfl/"));
  return path && siteAt(url) ? `${site}${new URL(path, site).pathname}?workspace_id=${workspace}` : source;
}

export async function attachedImages(api: Api, site: string, { workspace, kind, key }: TapdAddress) {
  const files = await api.all("/attachments", { workspace_id: workspace, type: kind, entry_id: key }, attachment);
  return files
    .filter(({ filename, content_type }) => isImageFile(filename, content_type))
    .map(({ id, filename }) => ({
      name: filename,
      address: `${site}/${workspace}/attachments/download/${id}/${kind}`,
    }));
}

function callFor(url: URL): [string, Record<string, string>] | null {
  const [, workspace, id] = /^\/(\d+)\/attachments\/download\/(\d+)\b/.exec(url.pathname) ?? [];
  if (workspace && id) return ["/attachments/down", { workspace_id: workspace, id }];
  const workspace_id = url.searchParams.get("workspace_id") ?? "";
  if (!url.pathname.startsWith("/tfl/") || !/^\d+$/.test(workspace_id)) return null;
  return ["/files/get_image", { workspace_id, image_path: unescape(url.pathname) }];
}

/** The download's address is signed, so it gets no token. */
export async function loadImage(api: Api, home: string, address: string, limits: DownloadLimits) {
  const call = URL.canParse(address) && siteAt(new URL(address)) ? callFor(new URL(address)) : null;
  if (call === null) return null;
  const { download_url } = await api.get(...call, downloadable);
  return download(new URL(download_url), { home, authorization: null }, limits);
}

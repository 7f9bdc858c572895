// Linear's files are private, and on a host that must not get the token. The API signs their addresses on request.
import { download, type DownloadLimits } from "../download.js";
import type { Issues } from "./issues.js";
import { LIST_ATTACHMENTS, LIST_COMMENTS, READ_ISSUE } from "./operations.js";

const UPLOADS = "https://uploads.linear.app";
const SIGNED = { headers: { "public-file-urls-expire-in": "300" } };
const OTHER_FILE_TYPE = /\.(?!(?:png|jpe?g|gif|webp)$)[a-z][a-z\d]{1,4}$/i;

export class Images {
  constructor(
    private readonly issues: Issues,
    private readonly apiUrl: string,
  ) {}

  /**
   * A file's lasting address, or null for a file that is not Linear's. Only a reply about its issue can sign it, and
   * a later job has nothing but the address, so the issue's id is its fragment.
   */
  addressOf(issueId: string, url: string): string | null {
    const file = this.fileAt(url);
    return file && `${file}#issue=${issueId}`;
  }

  async attachedTo(url: string): Promise<{ name: string; address: string }[]> {
    const attachments = await this.issues.list(url, LIST_ATTACHMENTS);
    const issueId = await this.issues.idOf(url);
    return attachments.flatMap(({ title, url }) => {
      const address = this.addressOf(issueId, url);
      return address && !OTHER_FILE_TYPE.test(title ?? "") ? { name: title ?? "", address } : [];
    });
  }

  async load(address: string, limits: DownloadLimits): Promise<Buffer | null> {
    const [file, issueId] = [this.fileAt(address), /#issue=([\w-]+)$/.exec(address)?.[1]];
    if (!file || !issueId) return null;
    for await (const texts of this.signedTexts(issueId)) {
      const urls = texts.flatMap((text) => text.match(/https?:\/\/[^\s<>()[\]]+/g) ?? []);
      // The same file may also be named in code, where it need not be signed.
      const same = urls.filter((url) => this.fileAt(url) === file);
      const signed = same.find((url) => url.includes("?")) ?? same[0];
      if (signed) return download(new URL(signed), { home: this.apiUrl, authorization: null }, limits);
    }
    throw new Error("its issue no longer shows it");
  }

  /** A gateway at `api_url` may serve the files too. */
  private fileAt(url: string): string | null {
    if (!URL.canParse(url)) return null;
    const { origin, pathname } = new URL(url);
    return [UPLOADS, new URL(this.apiUrl).origin].includes(origin) ? origin + pathname : null;
  }

  private async *signedTexts(id: string): AsyncGenerator<string[]> {
    const { issues } = this;
    yield [(await issues.api.ask(READ_ISSUE, { id }, SIGNED))?.description ?? ""];
    yield (await issues.listById(id, LIST_COMMENTS, SIGNED)).map(({ body }) => body);
    yield (await issues.listById(id, LIST_ATTACHMENTS, SIGNED)).map(({ url }) => url);
  }
}

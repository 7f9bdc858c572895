// Two sites can both have an ENG-1, so a key counts only in an address on the site that the token is for.
import { Failure } from "../../base/failure.js";
import { once } from "../../base/once.js";
import { cloudSiteOf, jiraAddress } from "./address.js";
import type { Api } from "./api.js";
import type { Issue } from "./replies.js";

export class Site {
  constructor(private readonly api: Pick<Api, "base" | "baseUrl">) {}

  /** Behind a gateway or a proxy, only the API can say which site it is. */
  private readonly known = once(async () => cloudSiteOf(this.api.base) ?? cloudSiteOf(await this.api.baseUrl()));

  /** Throws a `config` Failure for any address but that of an issue on this site. */
  async keyAt(url: string): Promise<string> {
    const key = URL.canParse(url) ? jiraAddress(new URL(url))?.key : undefined;
    if (key === undefined) throw new Failure("config", `${url} is not the address of a Jira issue.`);
    this.check(url, cloudSiteOf(url) && (await this.known()));
    return key;
  }

  /** The page of an issue, which was found by the address `asked` or else by a search. */
  async pageOf({ key, self }: Pick<Issue, "key" | "self">, asked?: string): Promise<string> {
    const site = (await this.known()) ?? cloudSiteOf(self);
    if (asked) this.check(asked, site);
    return `${site ?? cloudSiteOf(asked) ?? this.api.base}/browse/${key}`;
  }

  private check(url: string, site: string | undefined): void {
    const named = cloudSiteOf(url);
    if (named ? named === (site ?? named) : new URL(url).origin === new URL(this.api.base).origin) return;
    const said = `${url} is not on the Jira site that Harness is set up for, ${site ?? this.api.base}.`;
    throw new Failure("config", `${said} Check the address, and tracker.jira.api_url.`);
  }
}

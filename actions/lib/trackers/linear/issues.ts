// Reads an issue by its address. Linear takes only the ENG-1 of it, which every organisation may have.
import { Failure } from "../../base/failure.js";
import { once } from "../../base/once.js";
import { linearAddress } from "./address.js";
import { allPages, type Api, type Operation, type Options } from "./api.js";
import { READ_ISSUE, READ_VIEWER, type Head, type IssueList } from "./operations.js";

const addressIn = (url?: string | null) => (url && URL.canParse(url) ? linearAddress(new URL(url)) : null);

export const organisationIn = (url?: string | null) => addressIn(url)?.organisation;

export const noIssueAt = (url: string) =>
  new Failure("config", `Linear has no issue at ${url}. Check the address, and what the token may read.`);

export function notDone(what: string): Failure {
  return new Failure("setting", `Linear did not ${what}, and gave no reason. Check what the token may do.`);
}

export class Issues {
  /** An issue's UUID never changes, even when it moves to another team. */
  private readonly ids = new Map<string, string>();

  /** The token's own account. */
  readonly viewer = once(() => this.api.ask(READ_VIEWER));

  constructor(readonly api: Api) {}

  /** Null for an issue that does not exist, or is in the trash. */
  async find<T extends Head>(url: string, operation: Operation<T>, after?: string): Promise<T | null> {
    const address = addressIn(url);
    if (address === null)
      throw new Failure(
        "config",
        `${url} is no issue of Linear. Give one such as https://linear.app/acme/issue/ENG-1.`,
      );
    const found = await this.api.ask(operation, { id: address.key, after });
    if (found === null) return null;
    const organisation = organisationIn(found.url) ?? address.organisation;
    if (organisation !== address.organisation) {
      const problem = `${url} is in the organisation ${address.organisation}, but the token is for ${organisation}.`;
      throw new Failure("config", `${problem} Check the address, and tracker.linear.token_env.`);
    }
    this.ids.set(url, found.id);
    return found.trashed ? null : found;
  }

  async read<T extends Head>(url: string, operation: Operation<T>, after?: string): Promise<T> {
    const found = await this.find(url, operation, after);
    if (found === null) throw noIssueAt(url);
    return found;
  }

  async idOf(url: string): Promise<string> {
    return this.ids.get(url) ?? (await this.read(url, READ_ISSUE)).id;
  }

  list<Node>(url: string, list: IssueList<Node>): Promise<Node[]> {
    return allPages(async (after) => (await this.read(url, list, after)).page);
  }

  /** Empty for an issue that does not exist. */
  listById<Node>(id: string, list: IssueList<Node>, options?: Options): Promise<Node[]> {
    return allPages(async (after) => (await this.api.ask(list, { id, after }, options))?.page ?? null);
  }
}

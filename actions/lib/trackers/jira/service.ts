import { z } from "zod";
import { Failure, refused, unlessRefused } from "../../base/failure.js";
import { oneLine } from "../../report/escape.js";
import { externalRunId } from "../../run/names.js";
import { isImageFile, type DownloadLimits } from "../download.js";
import {
  NAME_LINE,
  type Item,
  type ItemComment,
  type OpenService,
  type PlaceFacts,
  type Service,
  type ServiceSettings,
} from "../external/service.js";
import { hasLabel, type Blocker } from "../tracker.js";
import { Api } from "./api.js";
import { markdownOfAdf, showsMedia, type AttachedFile } from "./from-adf.js";
import * as replies from "./replies.js";
import { Site } from "./site.js";
import { adfOf, LONGEST_MARKDOWN } from "./to-adf.js";
import { creatorOf, formerKeysIn, isReady, isTrusted, vouchedAt } from "./trust.js";

const WAITS_FOR = /blocked by|depends on/i;

const quoted = (value: string) => JSON.stringify(value);
const nameOf = (user: replies.User | null | undefined) => user?.displayName ?? user?.accountId ?? null;

function isDone(status: replies.Status): boolean {
  const category = status?.statusCategory?.key;
  return category ? category === "done" : hasLabel(["done", "closed", "resolved"], status?.name ?? "");
}

class Jira implements Service {
  readonly longestComment = LONGEST_MARKDOWN;
  private readonly site: Site;
  /** The account that Jira named as the author of a comment that this process added. */
  private postsAs: string | null | undefined;

  constructor(
    private readonly api: Api,
    private readonly settings: ServiceSettings<"jira">,
  ) {
    this.site = new Site(api);
  }

  async account(): Promise<string> {
    const me = await this.api.me();
    if (me !== null) return nameOf(me)!;
    await this.api.search("created >= -1m");
    return "an account that Jira does not name (give the token the scope read:jira-user)";
  }

  async item(url: string): Promise<Item | null> {
    const issue = await this.issueAt(url);
    return issue && this.asItem(issue, url);
  }

  async readyIn(project: string, leftOut?: (problem: string) => void): Promise<Item[]> {
    const { labels, statuses } = this.settings;
    const asks = [
      ...labels.map((one) => `labels = ${quoted(one)}`),
      ...statuses.map((one) => `status = ${quoted(one)}`),
    ];
    if (asks.length === 0) return [];
    const jql = `project = ${quoted(project)} AND (${asks.join(" OR ")}) AND statusCategory != Done ORDER BY created ASC`;
    const items: Item[] = [];
    // A search lags behind edits, so each issue is read as it is now.
    for (const key of await this.api.search(jql)) {
      const issue = await this.issue(key).catch(refused);
      if (issue instanceof Failure) leftOut?.(`${key} was not read. ${issue.message}`);
      else if (issue?.key === key && isReady(issue, this.settings)) items.push(await this.asItem(issue));
    }
    return items;
  }

  async place(project: string): Promise<PlaceFacts> {
    const namesIt = new RegExp(`(?<![\\w/])${project}(?![\\w/])`, "i");
    const request = { method: "GET", path: `/project/${project.toUpperCase()}/statuses` } as const;
    const types = await this.api.find(request, replies.projectStatuses, namesIt).catch(refused);
    if (types instanceof Failure) return { exists: null, statuses: [], isComplete: false };
    const statuses = (types ?? []).flatMap((type) => type.statuses.map(({ name }) => name));
    return { exists: types !== null, statuses, isComplete: true };
  }

  async vouchedAt(url: string, noHistory?: (refusal: Failure) => void): Promise<Date | null> {
    const issue = await this.issueAt(url);
    if (issue === null) return null;
    const changelog = await this.changelogOf(issue);
    if (!(changelog instanceof Failure)) return vouchedAt(issue, changelog, this.settings);
    const [created, updated] = [issue.fields.created.getTime(), issue.fields.updated.getTime()];
    if (created > 0 && created === updated) return vouchedAt(issue, [], this.settings);
    noHistory?.(changelog);
    return null;
  }

  async blockers(url: string): Promise<Blocker[]> {
    const links = (await this.issueAt(url))?.fields.issuelinks ?? [];
    const blockers = links.flatMap(({ type, inwardIssue, outwardIssue }) => {
      // A link reads from this issue: it "is blocked by" its inward issue, and "blocks" its outward one.
      const waitsForInward = type?.name === "Blocks" || WAITS_FOR.test(type?.inward ?? "");
      const blocker = waitsForInward ? inwardIssue : WAITS_FOR.test(type?.outward ?? "") && outwardIssue;
      return blocker || [];
    });
    const closed = new Map(blockers.map(({ key, fields }) => [key, isDone(fields?.status)]));
    return [...closed].map(([key, isClosed]) => ({ name: key, id: externalRunId("jira", key), isClosed }));
  }

  /** A stranger's image is left out as their comment is, unless the issue is their own. */
  async attachments(url: string): Promise<AttachedFile[]> {
    const issue = await this.issueAt(url);
    if (issue === null) return [];
    const isBelieved = ({ author }: replies.Attachment) =>
      !author || isTrusted(author, this.settings) || author.accountId === creatorOf(issue)?.accountId;
    return this.filesOf(issue.fields.attachment.filter(isBelieved)).filter(({ isImage }) => isImage);
  }

  image(address: string, limits: DownloadLimits): Promise<Buffer | null> {
    return this.api.download(address, limits);
  }

  async setStatus(url: string, status: string): Promise<void> {
    const issue = await this.issueAt(url);
    if (issue === null) throw new Failure("config", `Jira has no issue at ${url}.`);
    if (hasLabel([status], issue.fields.status?.name ?? "")) return;
    const path = `/issue/${issue.key}/transitions`;
    const { transitions } = await this.api.call({ method: "GET", path }, replies.transitions);
    const targets = transitions.map(({ to, name }) => to?.name ?? name ?? "");
    const move = transitions[targets.findIndex((target) => hasLabel([status], target))];
    if (move === undefined) {
      const possible = oneLine([...new Set(targets)].map(quoted).join(", ")) || "no other status";
      const said = `${issue.key} cannot move to ${quoted(status)}. Its workflow lets the token's account move it to`;
      throw new Failure("config", `${said} ${possible}. Check tracker.jira.delivered_status.`);
    }
    await this.api.send({ method: "POST", path, body: { transition: { id: move.id } }, once: true });
  }

  async comments(url: string): Promise<ItemComment[]> {
    const key = await this.site.keyAt(url);
    const comments = await this.api.all(`/issue/${key}/comment`, replies.commentPage);
    if (comments.length === 0) return [];
    const ours = (await this.api.me().catch(unlessRefused))?.accountId ?? this.postsAs;
    // Only the issue says which file a comment shows.
    const showsFiles = comments.some(({ body }) => showsMedia(body));
    const files = this.filesOf((showsFiles && (await this.issue(key))?.fields.attachment) || []);

    const page = await this.site.pageOf({ key }, url);
    const oldestFirst = comments.toSorted((a, b) => a.created.getTime() - b.created.getTime());
    return oldestFirst.flatMap(({ id, author, updateAuthor, created, updated, ...comment }) => {
      const body = markdownOfAdf(comment.body, files);
      // To miss a comment of our own is to post it twice.
      const mayBeOurs = ours ? author?.accountId === ours : author?.accountType !== "customer";
      // What a run reads can end up in its state, which more people may see than Jira would let.
      const isRestricted = Boolean(comment.visibility) || comment.jsdPublic === false;
      if (isRestricted && !(mayBeOurs && NAME_LINE.test(body))) return [];
      return {
        id,
        url: `${page}?focusedCommentId=${id}`,
        author: nameOf(author),
        body,
        trusted: isTrusted(author, this.settings) && isTrusted(updateAuthor ?? author, this.settings),
        mayBeOurs,
        createdAt: created,
        updatedAt: updated > created ? updated : created,
      };
    });
  }

  async addComment(url: string, markdown: string): Promise<string> {
    const path = `/issue/${await this.site.keyAt(url)}/comment`;
    const body = { body: adfOf(markdown) };
    const { id, author } = await this.api.call({ method: "POST", path, body, once: true }, replies.comment);
    this.postsAs = author?.accountId;
    return id;
  }

  async editComment(url: string, id: string, markdown: string): Promise<void> {
    await this.api.send({ method: "PUT", path: await this.commentPath(url, id), body: { body: adfOf(markdown) } });
  }

  async removeComment(url: string, id: string): Promise<void> {
    await this.api.find({ method: "DELETE", path: await this.commentPath(url, id) }, z.unknown());
  }

  private async commentPath(url: string, id: string): Promise<string> {
    return `/issue/${await this.site.keyAt(url)}/comment/${encodeURIComponent(id)}`;
  }

  /** An issue that was moved to another project answers to its old key too, and gives its new one. */
  private issue(key: string): Promise<replies.Issue | null> {
    return this.api.find(
      { method: "GET", path: `/issue/${key}`, query: { fields: replies.ISSUE_FIELDS, expand: "changelog" } },
      replies.issue,
    );
  }

  private changelogOf({ key }: replies.Issue): Promise<replies.Change[] | Failure> {
    return this.api.all(`/issue/${key}/changelog`, replies.changePage).catch(refused);
  }

  /** It takes a request only when the issue has more changes than came with it. */
  private async formerIdsOf(issue: replies.Issue): Promise<string[]> {
    const { histories = [], total = 0 } = issue.changelog ?? {};
    const changes = total > histories.length ? await this.changelogOf(issue) : histories;
    return formerKeysIn(changes instanceof Failure ? histories : changes).map((key) => externalRunId("jira", key));
  }

  private async issueAt(url: string): Promise<replies.Issue | null> {
    return this.issue(await this.site.keyAt(url));
  }

  /** Oldest first, so that a later file of the same name does not change the text that shows the first. */
  private filesOf(attachments: replies.Attachment[]): AttachedFile[] {
    return attachments
      .toSorted((a, b) => Number(a.id) - Number(b.id))
      .map(({ id, filename, mimeType }) => ({
        id,
        name: filename ?? id,
        address: this.api.attachmentAddress(id),
        isImage: isImageFile(filename ?? "", mimeType ?? ""),
      }));
  }

  private async asItem(issue: replies.Issue, asked?: string): Promise<Item> {
    const { summary, description, attachment, status, labels, priority, reporter, creator } = issue.fields;
    return {
      url: await this.site.pageOf(issue, asked),
      formerIds: await this.formerIdsOf(issue),
      title: summary ?? issue.key,
      body: markdownOfAdf(description, this.filesOf(attachment)),
      state: isDone(status) ? "closed" : "open",
      labels,
      priority: priority?.name ?? undefined,
      author: nameOf(reporter ?? creator),
      isReady: isReady(issue, this.settings),
    };
  }
}

export const openJira: OpenService<"jira"> = (settings, token) => new Jira(new Api(settings, token), settings);

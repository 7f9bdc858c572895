import { createHmac, randomUUID } from "node:crypto";
import { Failure, unlessRefused } from "../../base/failure.js";
import type { ItemComment, ServiceSettings } from "../external/service.js";
import type { Images } from "./images.js";
import { noIssueAt, notDone, type Issues } from "./issues.js";
import { fromLinear, toLinear } from "./markdown.js";
import { ADD_COMMENT, EDIT_COMMENT, LIST_COMMENTS, REMOVE_COMMENT } from "./operations.js";
import { isTrusted, nameOf } from "./trust.js";

/** A removed comment may keep its id taken, so each name has a few. */
const IDS_FOR_A_NAME = 3;

export class Comments {
  constructor(
    private readonly issues: Issues,
    private readonly images: Images,
    private readonly trusted: ServiceSettings<"linear">["trusted"],
    private readonly token: string,
  ) {}

  async list(url: string): Promise<ItemComment[]> {
    const nodes = await this.issues.list(url, LIST_COMMENTS);
    const issueId = await this.issues.idOf(url);
    const needsViewer = nodes.some(({ user }) => user?.id && user.isMe === undefined);
    const viewerId = needsViewer ? (await this.issues.viewer().catch(unlessRefused))?.id : null;
    const comments = nodes.map(({ id, body, user, botActor, externalUser, createdAt, editedAt, updatedAt }) => {
      const trusted = isTrusted(this.trusted, user, botActor ?? externalUser);
      const isViewer = user?.isMe ?? (user?.id && viewerId ? user.id === viewerId : null);
      const claimedName = /harness:([\w./-]+)`\s*$/.exec(body.slice(-300))?.[1];
      return {
        id,
        url: `${url}#comment-${id.slice(0, 8)}`,
        author: externalUser?.name ?? nameOf(user) ?? botActor?.name ?? null,
        trusted,
        // Without the viewer, it takes a trusted author, or an id that only the token's holder can make.
        mayBeOurs: !externalUser && (isViewer ?? (trusted || this.idsFor(issueId, claimedName).includes(id))),
        body: fromLinear(body, (image) => this.images.addressOf(issueId, image)),
        createdAt,
        // A reaction or a reply may move `updatedAt`, and is no edit.
        updatedAt: (editedAt === undefined ? updatedAt : editedAt) ?? createdAt,
      };
    });
    return comments.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime() || (a.id < b.id ? -1 : 1));
  }

  async add(url: string, markdown: string, name?: string): Promise<string> {
    const [issueId, body] = [await this.issues.idOf(url), toLinear(markdown)];
    const create = (id: string) => this.issues.api.ask(ADD_COMMENT, { input: { id, issueId, body } }, { once: true });
    const idOfNew = (made: Awaited<ReturnType<typeof create>>, id: string) => {
      if (!made?.success) throw made ? notDone("add the comment") : noIssueAt(url);
      return made.comment?.id ?? id;
    };
    for (const id of this.idsFor(issueId, name)) {
      // No code marks an id that is taken, so any refusal of the input may mean that an earlier try worked.
      const made = await create(id).catch((error: unknown) => {
        if (error instanceof Failure && error.code === "config") return "refused" as const;
        throw error;
      });
      if (made !== "refused") return idOfNew(made, id);
      if (await this.replace(id, body)) return id;
    }
    const id = randomUUID();
    return idOfNew(await create(id), id);
  }

  async edit(url: string, id: string, markdown: string): Promise<void> {
    if (await this.replace(id, toLinear(markdown))) return;
    throw new Failure("network", `A comment on ${url} was deleted while Harness was editing it. Try again.`);
  }

  async remove(id: string): Promise<void> {
    const removed = await this.issues.api.ask(REMOVE_COMMENT, { id });
    if (removed?.success === false) throw notDone("remove the comment");
  }

  /** False if the comment is gone. */
  private async replace(id: string, body: string): Promise<boolean> {
    const edited = await this.issues.api.ask(EDIT_COMMENT, { id, input: { body } });
    if (edited?.success === false) throw notDone("edit the comment");
    return edited !== null && !edited.comment?.archivedAt;
  }

  /** The same for every job, and keyed, so that nobody else can take one first. Linear wants the form of version 4. */
  private idsFor(issueId: string, name?: string): string[] {
    return Array.from({ length: name ? IDS_FOR_A_NAME : 0 }, (_, index) => {
      const hex = createHmac("sha256", this.token).update(`${issueId} ${name} ${index}`).digest("hex");
      return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
    });
  }
}

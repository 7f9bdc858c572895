import { Failure, isOutage, isRefusal } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { EXTERNAL_TRACKERS, type ExternalName } from "../../run/names.js";
import { findOrMake } from "../find-or-make.js";
import { markerOf, type Comment, type Discussion, type Issue, type IssueRef, type Tracker } from "../tracker.js";
import { itemAt } from "./all.js";
import { NAME_LINE, type Item, type ItemComment, type Service } from "./service.js";

export interface ExternalTracker extends Tracker {
  service: Service;
}

export const ROOM_FOR_NAME = 200;

export const withName = (markdown: string, name: string) => `${markdown}\n\n\`harness:${name}\``;

/** A rich-text editor keeps the formatting of a command that was copied, and a reply often starts with a mention. */
const DRESSED_COMMAND = /^(?:@[^\n/]{1,80}?\s+)?(?:```\w*\n(\/harness[^]*?)\n```|(`|\*\*|)(\/harness\b[^\n]*?)\2)/i;
const CLOSING_COMMAND = /^([^]*)\n(`|\*\*|)(\/harness (?:continue|approve))\2$/i;

/** A person's comment, with its command at the start and in plain text. */
function asTyped(body: string): string {
  return body.replace(CLOSING_COMMAND, "$3 $1").replace(DRESSED_COMMAND, "$1$3").trimEnd();
}

function asComment({ mayBeOurs, ...comment }: ItemComment): Comment {
  const found = mayBeOurs ? NAME_LINE.exec(comment.body) : null;
  if (found === null)
    return { ...comment, byApp: false, body: asTyped(comment.body).replace(/^<!-- harness:/, "\\$&") };
  return { ...comment, byApp: true, body: `${markerOf(found[1]!)}\n${comment.body.slice(0, found.index).trim()}` };
}

/** `onListed` sees each list of the comments, including those that `put` asks for. */
export function discussionOn(service: Service, url: string, onListed?: (comments: Comment[]) => void): Discussion {
  async function comments() {
    const listed = (await service.comments(url)).map(asComment);
    onListed?.(listed);
    return listed;
  }
  return {
    reporter: async () => (await service.item(url))?.author ?? null,
    comments,
    async put({ name, markdown }) {
      const whole = clip(markdown.trim(), service.longestComment - ROOM_FOR_NAME);
      // A cut can fall inside a block of code, which would then swallow the name.
      const text = whole === markdown.trim() ? whole : whole.replace(/^ *(```|~~~).*$/gm, "");
      const named = withName(text, name);
      const { kept, isNew, duplicates } = await findOrMake<Pick<Comment, "id">>({
        find: async () => (await comments()).filter(({ body }) => body.startsWith(markerOf(name))),
        make: async () => ({ id: await service.addComment(url, named, name) }),
        mayExist: isOutage,
      });
      if (!isNew) await service.editComment(url, String(kept.id), named);
      for (const { id } of duplicates) await service.removeComment(url, String(id));
      return kept.id;
    },
    remove: (commentId) => service.removeComment(url, String(commentId)),
  };
}

function asIssue({ url, title, body, state, labels, priority, author, formerIds }: Item): Issue {
  return { id: itemAt(url)!.id, formerIds, number: null, url, title, body, state, labels, priority, author };
}

/** `delivered_status` may be one that closes the item, and that must not end the work on its pull request. */
const isClosedTo = (run: IssueRef | undefined, { state }: Item) =>
  state === "closed" && run?.status !== "succeeded" && !run?.follow?.current;

/** The `Tracker` of TAPD, Jira or Linear. It finds an item by its address, which the item's run keeps. */
export function externalTracker(name: ExternalName, service: Service): ExternalTracker {
  const { title } = EXTERNAL_TRACKERS[name];
  const urlOf = ({ issue_url }: IssueRef) => issue_url ?? "";

  async function openItem(url: string, run?: IssueRef): Promise<Issue> {
    const item = await service.item(url);
    if (item === null)
      throw new Failure("config", `${title} has no item at ${url}. Check the address, and what the token may read.`);
    if (isClosedTo(run, item)) throw new Failure("config", `${item.url} is closed. Reopen it.`);
    return asIssue(item);
  }

  return {
    service,
    named: (url) => openItem(url),
    current: async (run) => ({ ...(await openItem(urlOf(run), run)), id: run.issue_id }),
    async ready(settings) {
      const [issues, problems]: [Issue[], string[]] = [[], []];
      for (const place of settings[name]?.watch ?? []) {
        try {
          const items = await service.readyIn(place, (problem) => problems.push(problem));
          issues.push(...items.filter(({ state, isReady }) => state === "open" && isReady).map(asIssue));
        } catch (error) {
          if (!isRefusal(error)) throw error;
          problems.push(`The items of ${place} in ${title} were not read. ${error.message}`);
        }
      }
      return { issues, problems };
    },
    vouchedAt: ({ url }, _settings, cannotTell) =>
      service.vouchedAt(url ?? "", ({ message }) =>
        cannotTell?.(`${title} did not give its history, which says who asked for the run. ${message}`),
      ),
    async whyWithdrawn(run, settings, options) {
      const item = await service.item(urlOf(run));
      if (item === null) return "The item was deleted, or the token may no longer read it.";
      if (isClosedTo(run, item)) return "The item is closed. Reopen it before you start its run again.";
      // People and automation move an item on once work has begun, so leaving a watched status withdraws nothing.
      const needsLabel = options?.needsLabel && !settings[name]?.statuses.length;
      return needsLabel && !item.isReady ? "The label was removed." : null;
    },
    blockers: (run) => service.blockers(urlOf(run)),
    // Each comment says whether its author is trusted. A name alone could be anyone's.
    isTrusted: () => Promise.resolve(false),
    discussion: (run) => discussionOn(service, urlOf(run)),
  };
}

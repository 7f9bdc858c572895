// The memory of a run on an item of TAPD, Jira or Linear. An entry's comment has the entry's key as its name, as a
// milestone's does. So a record and its milestone are one comment, and the item shows each phase once.
import { nullOn } from "../../../base/failure.js";
import type { Run } from "../../../run/schema.js";
import type { Service } from "../../../trackers/external/service.js";
import { discussionOn, ROOM_FOR_NAME, withName } from "../../../trackers/external/tracker.js";
import { markerOf, type Comment } from "../../../trackers/tracker.js";
import { partOf } from "../entry.js";
import type { Backend } from "./backend.js";
import { blocksFor, captionOf, copyIn, joined, readablePart, titleOf } from "./payload.js";

export type ItemRun = Pick<Run, "issue_id" | "issue_url" | "outbox">;

export function itemCommentsBackend(service: Service, run: ItemRun): Backend {
  const url = run.issue_url ?? "";
  let lastListed: Comment[] = [];
  const discussion = discussionOn(service, url, (listed) => (lastListed = listed));
  /** The comments as they were after the last `put`, which spares the read that follows it a request. */
  let afterPut: Comment[] | undefined;

  async function commentsOf(keys: string[]) {
    const comments = afterPut ?? (await discussion.comments());
    afterPut = undefined;
    return comments.flatMap(({ id, body }) => {
      const key = keys.find((one) => body.startsWith(markerOf(one)));
      return key === undefined ? [] : [{ id, key, markdown: body.slice(markerOf(key).length) }];
    });
  }

  const owed = (key: string) => run.outbox.find(({ name }) => name === key)?.markdown;

  function milestoneIn(markdown = ""): string | undefined {
    const readable = readablePart(markdown);
    return /^#+ Harness: /.test(readable) ? readable : undefined;
  }

  return {
    async read(keys) {
      return (await commentsOf(keys)).flatMap(({ key, markdown }) => {
        const copy = copyIn(markdown);
        return copy?.key === key ? [copy] : [];
      });
    },
    async put(entries) {
      const maybePosted = entries.map(({ key }) => key).filter((key) => partOf(key) === "record" && !owed(key));
      const posted = maybePosted.length > 0 ? await commentsOf(maybePosted) : [];
      for (const entry of entries) {
        const milestone = owed(entry.key) ?? milestoneIn(posted.find(({ key }) => key === entry.key)?.markdown);
        const readable = milestone ?? joined(captionOf(entry));
        const markdown = joined(blocksFor(entry, [readable]));
        if (markdown.length > service.longestComment - ROOM_FOR_NAME) continue;
        const id = await discussion.put({ name: entry.key, markdown });
        const isListed = lastListed.some((comment) => comment.id === id && copyIn(comment.body)?.text === entry.text);
        afterPut = isListed ? lastListed : await discussion.comments();
        // A comment that the tracker cut short has lost its name, and would be posted again at every try.
        if (afterPut.some((comment) => comment.id === id && !comment.body.startsWith(markerOf(entry.key))))
          await service.editComment(url, String(id), withName(readable, entry.key));
      }
    },
    async remove(keys) {
      for (const { id, key, markdown } of await commentsOf(keys)) {
        // A comment that keeps its words and its name holds its place, should the entry come back.
        const words = milestoneIn(markdown) ?? titleOf(key);
        if (partOf(key) !== "record" && !service.cannotDelete) await discussion.remove(id);
        else if (markdown.trim() !== words) await discussion.put({ name: key, markdown: words });
      }
    },
  };
}

/** As the item's comments, but the index is in the item's description, beside what people wrote. */
export function tapdBackend(service: Service, run: ItemRun): Backend {
  const comments = itemCommentsBackend(service, run);
  const description = service.index!;
  const url = run.issue_url ?? "";
  const isIndex = (key: string) => partOf(key) === "index";
  const others = (keys: string[]) => keys.filter((key) => !isIndex(key));
  let afterPut: string | null = null;

  async function indexAmong(keys: string[]) {
    const copy = keys.some(isIndex) ? copyIn(afterPut ?? (await description.read(url)) ?? "") : null;
    afterPut = null;
    return copy && isIndex(copy.key) && keys.includes(copy.key) ? [copy] : [];
  }

  return {
    async read(keys) {
      return [...(others(keys).length > 0 ? await comments.read(others(keys)) : []), ...(await indexAmong(keys))];
    },
    async put(entries) {
      await comments.put(entries.filter(({ key }) => !isIndex(key)));
      const index = entries.findLast(({ key }) => isIndex(key));
      if (index === undefined) return;
      // A description that has no room for the index must not hold up the records.
      afterPut = await description.write(url, joined(blocksFor(index, captionOf(index)))).catch(nullOn("config"));
    },
    async remove(keys) {
      if (others(keys).length > 0) await comments.remove(others(keys));
      if ((await indexAmong(keys)).length > 0) await description.write(url, null);
    },
  };
}

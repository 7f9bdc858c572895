import { z } from "zod";
import { isRefusal } from "../../base/failure.js";
import type { ItemComment } from "../external/service.js";
import { pageOf } from "./address.js";
import { id, oldestFirst, saved, text, wrapped } from "./api.js";
import { markdownFrom } from "./html-in.js";
import { htmlFrom } from "./html-out.js";
import { KINDS, type Items } from "./items.js";

/** TAPD cannot delete a comment, so this takes the place of its text. */
const REMOVED = "Harness removed this comment.";

const comment = wrapped("Comment", z.object({ id, description: text, author: text, created: text, modified: text }));

/** TAPD names no zone. Its servers keep China's time. */
const dateOf = (time: string) => new Date(Date.parse(`${time.replace(" ", "T")}+08:00`) || 0);

export class Comments {
  constructor(private readonly items: Items) {}

  async list(url: string): Promise<ItemComment[]> {
    const address = this.items.addressOf(url);
    const place = this.items.placeOf(address);
    const entry = { entry_type: KINDS[address.kind].entries.join("|"), entry_id: address.key };
    const rows = await this.items.api.all(
      "/comments",
      { workspace_id: place.workspace, ...entry, order: "created asc" },
      comment,
    );
    const bodyOf = (html: string) => {
      try {
        return markdownFrom(html, place);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return `(This comment is left out. ${error.message})`;
      }
    };
    return rows
      .sort(oldestFirst)
      .map(({ id, description, author, created, modified }) => ({
        id,
        url: pageOf(place.site, address),
        author: author || "someone",
        body: bodyOf(description),
        trusted: true,
        mayBeOurs: true,
        createdAt: dateOf(created),
        updatedAt: dateOf(modified || created),
      }))
      .filter(({ body }) => body !== "" && body !== REMOVED);
  }

  async add(url: string, markdown: string): Promise<string> {
    const { workspace, kind, key } = this.items.addressOf(url);
    const entry = { workspace_id: workspace, entry_type: KINDS[kind].entries[0]!, entry_id: key };
    const body = { ...entry, author: await this.items.author(), description: htmlFrom(markdown) };
    return (await this.items.api.post("/comments", body, wrapped("Comment", z.object({ id })))).id;
  }

  async edit(url: string, id: string, markdown: string): Promise<void> {
    const { workspace } = this.items.addressOf(url);
    await this.items.api.post("/comments", { workspace_id: workspace, id, description: htmlFrom(markdown) }, saved);
  }

  async remove(url: string, id: string): Promise<void> {
    try {
      await this.edit(url, id, REMOVED);
    } catch (error) {
      if (!isRefusal(error) || (await this.list(url)).some((one) => one.id === id)) throw error;
    }
  }
}

import { clip } from "../base/text.js";
import { parseCommand, type Command } from "./commands.js";
import type { Clarification } from "./schema.js";

export const LONGEST_REPLY = 8000;
const MOST_REPLIES = 20;
const MOST_CHARACTERS = 24_000;

type Reply = Clarification["replies"][number];

interface Written {
  id: number;
  author: string | null;
  byApp: boolean;
  body: string;
  createdAt: Date;
  updatedAt: Date;
}

function stoodAt({ id, createdAt, updatedAt }: Written, { at, commentId }: Command): boolean {
  if (commentId === null) return true;
  // Times are whole seconds, so an edit in the command's own second may have come after it.
  return id < commentId && (updatedAt <= createdAt || updatedAt < at);
}

/** A reporter who may not command often writes the answer after the verb all the same. */
function answerIn(body: string): string {
  if (body.startsWith("<!-- harness:")) return "";
  const command = parseCommand(body);
  if (command === null) return body.trim();
  return command.verb === "continue" ? command.text : "";
}

/** What people wrote between the question and the command, and have not changed since. Oldest first. */
export function repliesBetween(comments: Written[], askedAt: string, command: Command): Reply[] {
  const since = Math.floor(Date.parse(askedAt) / 1000) * 1000;
  return comments.flatMap((comment) => {
    const { author, byApp, body, createdAt } = comment;
    const text = answerIn(body);
    const counts = author !== null && !byApp && text !== "" && createdAt.getTime() >= since;
    return counts && stoodAt(comment, command) ? [{ author, text }] : [];
  });
}

/** The replies and the command's own words. When they are too many, the latest are kept. */
export function adopted(replies: Reply[], { by, text }: Command): Reply[] {
  const all = [...replies, ...(text === "" ? [] : [{ author: by, text }])];
  const kept = all.slice(-MOST_REPLIES).map((reply) => ({ ...reply, text: clip(reply.text, LONGEST_REPLY) }));
  while (kept.reduce((sum, reply) => sum + reply.text.length, 0) > MOST_CHARACTERS) kept.shift();
  return kept;
}

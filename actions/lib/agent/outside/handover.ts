// What an outside executor is given. It is all made from what the built-in executor is told, so the two cannot differ.
import type { Ask } from "../../run/follow-up-schema.js";
import { isRequest } from "../../run/follow-up.js";
import type { Assignment } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import type { AgentContext } from "../context.js";
import { withImages } from "../opening-images.js";
import { promptText } from "../prompt-text.js";
import { executorOpening } from "../roles/executor.js";
import { guideSection } from "../roles/sections.js";

export interface Handover {
  assignment: Assignment;
  /** The built-in executor's first two messages, as Chat Completions has them. */
  messages: unknown[];
}

/** Cleaned, and with no secret in it. */
export async function handoverFor(
  context: AgentContext,
  assignment: Assignment,
  requirements: AgentContext["briefing"],
  clarifications: Run["clarifications"],
): Promise<Handover> {
  const { definition, repository, secrets } = context;
  const sections = { guide: guideSection(repository.guide), ...context.briefing, ...requirements };
  const briefing = Object.fromEntries(Object.entries(sections).filter(([, text]) => text !== ""));

  const first = await executorOpening(context, assignment, requirements, clarifications);
  const { opening, images } = await withImages(context, first);
  const text = secrets.redact(opening);
  const pictures = images.map(({ mediaType, data }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${data}` },
  }));
  return {
    assignment: secrets.redactAll(withoutHiddenText({ ...assignment, briefing })),
    messages: [
      { role: "system", content: secrets.redact(definition.prompt) },
      { role: "user", content: pictures.length > 0 ? [{ type: "text", text }, ...pictures] : text },
    ],
  };
}

function withoutHiddenText(assignment: Assignment): Assignment {
  const { permanent, current } = assignment;
  const shown = <T extends Ask>(ask: T): T =>
    isRequest(ask)
      ? { ...ask, messages: ask.messages.map((said) => ({ ...said, text: promptText({ rendered: said.text }) })) }
      : ask;
  const issue = { title: promptText(permanent.issue.title), body: promptText({ rendered: permanent.issue.body }) };
  const visible = {
    ...assignment,
    permanent: { ...permanent, issue, goal: promptText(permanent.goal), requests: permanent.requests?.map(shown) },
    current: { ...current, requests: current.requests?.map(shown) },
  };
  const reveal = (_key: string, value: unknown) => (typeof value === "string" ? promptText({ exact: value }) : value);
  return JSON.parse(JSON.stringify(visible, reveal)) as Assignment;
}

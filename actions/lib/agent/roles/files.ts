import { excerptSections } from "../code/excerpts.js";
import { fileOverview, outlineSections } from "../code/outline.js";
import { survey } from "../code/survey.js";
import type { AgentContext } from "../context.js";
import { promptBytes } from "../history.js";
import { promptText, quote, type Passage } from "../prompt-text.js";
import { joinSections } from "./sections.js";

export { fileOverview };

/** Each is a share of the model's context, up to a limit, since every later request pays for it again. */
const OUTLINE = { share: 0.03, maxBytes: 5_000 };
const EXCERPTS = { share: 0.12, maxBytes: 20_000 };

/**
 * An outline of the checkout, and the code that the passages point to. They come in order of importance. This saves any
 * model calls, and a small model would rather guess at a file than read it.
 */
export async function codeSections(
  context: AgentContext,
  title: string,
  passages: Passage[],
): Promise<{ outline: string; excerpts: string }> {
  const { model, repository, definition } = context;
  const room = ({ share, maxBytes }: typeof OUTLINE) => Math.min(maxBytes, promptBytes(model) * share);
  const surveyed = await survey(context, promptText(title), passages.map(promptText));
  const outline = definition.smallModel
    ? [quote("Files", [{ exact: fileOverview(repository.files, room(OUTLINE)) }])]
    : outlineSections(surveyed, repository.files, room(OUTLINE));
  return {
    outline: joinSections(outline),
    excerpts: joinSections(excerptSections(surveyed, room(EXCERPTS), definition.smallModel)),
  };
}

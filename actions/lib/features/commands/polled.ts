// An external tracker sends no event, so a sweep reads the comments of the runs that wait.
import { Failure } from "../../base/failure.js";
import { typed } from "../../report/wording.js";
import { EXTERNAL_TRACKERS, externalOf, type ExternalName } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import { openExternal } from "../../runtime/trackers.js";
import { markerOf } from "../../trackers/tracker.js";
import { applyCommand } from "./apply.js";
import { refusalText } from "./comment.js";
import { commentsSinceStop, readCommandContext } from "./replies.js";
import { parseCommand, rulingOn, VERBS, type Command } from "./verbs.js";

/** An answer has the standing of the item's own text. Anything more takes a proved author. */
function unprovedRefusal(name: ExternalName, run: Run, { verb }: Command): string | null {
  const { title, provesAuthors } = EXTERNAL_TRACKERS[name];
  if (provesAuthors || (verb === "continue" && waitsFor(run, "question"))) return null;
  if (!VERBS.has(verb))
    return `That is no command. The only one in ${title} is \`/harness continue\`, to answer a question.`;
  return `A name in ${title} does not prove who wrote a comment, so this did nothing. Run ${typed(run, verb)}.`;
}

/** Carries out the first command that applies, and answers the ones before it. Returns whether one applied. */
export async function hearCommands(host: Host, settings: Settings, run: Run): Promise<boolean> {
  const name = externalOf(run.issue_id);
  if (name === null || run.status !== "waiting") return false;
  const tracker = await openExternal(host, settings.config, name);
  const discussion = tracker.discussion(run)!;
  const at = new Date();
  const comments = await discussion.comments();
  for (const { id, body, author, trusted, createdAt, updatedAt } of commentsSinceStop(comments, run)) {
    const words = parseCommand(body);
    const answer = `answer-${id}`;
    // An administrator can edit another person's comment.
    const mayBeForged = EXTERNAL_TRACKERS[name].provesAuthors && updatedAt > createdAt;
    if (!words || !trusted || author === null || mayBeForged) continue;
    if (comments.some((other) => other.body.startsWith(markerOf(answer)))) continue;

    // It follows Harness's own comment, so it is about this stop, whatever the tracker's clock says.
    const command = { ...words, by: author, at, commentId: id };
    let refusal = unprovedRefusal(name, run, command);
    if (refusal === null) {
      const startsWork = VERBS.get(command.verb)?.startsWork && rulingOn(run, command) === "apply";
      const context = startsWork ? await readCommandContext(host, settings, run, command) : null;
      const { ruling, problem, remark } = await applyCommand(host, run.issue_id, command, context);
      if (remark) await discussion.put({ name: answer, markdown: remark });
      if (ruling === "apply") return true;
      if (ruling === "repeated") continue;
      refusal = problem ?? refusalText(ruling, command, run, (verb) => `/harness ${verb}`);
    }
    await discussion.put({ name: answer, markdown: host.secrets.redact(refusal) });
  }
  return false;
}

/** Returns the ids of the runs that a command changed. */
export async function pollCommands(host: Host, settings: Settings): Promise<string[]> {
  const view = await host.store.lastSeen();
  const steered: string[] = [];
  for (const { issue_id: id, status } of (await view.queue()).runs) {
    const run = externalOf(id) && status === "waiting" ? await view.readableRun(id) : null;
    try {
      if (run && (await hearCommands(host, settings, run))) steered.push(id);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`${id}: its item's comments were not read. ${error.message}`);
    }
  }
  return steered;
}

import { Failure } from "../../base/failure.js";
import { code, inline } from "../../report/escape.js";
import { howToResume, statusText } from "../../report/wording.js";
import { githubRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { owesSubIssues } from "../../run/split.js";
import { hasEnded, waitsFor } from "../../run/transitions.js";
import type { GitHubHost } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import { currentSettings, requireModels, settingsAt, usableSettings } from "../../runtime/settings.js";
import { runOfPull, withMergeState } from "../follow-up/requests.js";
import { dispatchDue } from "../queue/dispatch.js";
import { applyCommand } from "./apply.js";
import { readCommandContext, type CommandContext } from "./replies.js";
import { openSubIssues } from "./split.js";
import { rulingOn, VERBS, type Command, type Refusal } from "./verbs.js";

/** Where the comment is: on the run's issue, or on its pull request. */
interface CommentTarget {
  number: number;
  isPull: boolean;
}

const reply = (host: GitHubHost, { number }: CommentTarget, { commentId }: Command, markdown: string) =>
  commentOnGitHub(host, number, `answer-${commentId}`, markdown);

/** Checks the config, the models and the issue first, so that a problem is reported before the command is used up. */
async function readContextOrReply(
  host: GitHubHost,
  target: CommentTarget,
  run: Run,
  command: Command,
): Promise<CommandContext> {
  try {
    const { settings, broken } = await usableSettings(host.repo);
    if (broken) throw broken;
    requireModels(host, settings.config);
    return await readCommandContext(host, settings, run, command);
  } catch (error) {
    if (error instanceof Failure)
      await reply(host, target, command, `${inline(error.message, 2000)}\n\nThen write the command again.`);
    throw error;
  }
}

async function splitOrReply(host: GitHubHost, target: CommentTarget, run: Run, command: Command): Promise<void> {
  try {
    const settings = await currentSettings(host.repo);
    await openSubIssues(host, settings, run);
    await dispatchDue(host, settings.config);
  } catch (error) {
    const next = "A sweep opens the sub-issues that are missing, or you can write the command again.";
    if (error instanceof Failure) await reply(host, target, command, `${inline(error.message, 2000)}\n\n${next}`);
    throw error;
  }
}

/** Carries out a command from a comment. Returns the run when this workflow run should go on with it. */
export async function handleCommandComment(
  host: GitHubHost,
  target: CommentTarget,
  command: Command,
): Promise<Run | null> {
  if (!(await host.github.canWrite(command.by))) {
    host.log.warn(`${command.by} has no write access, so the command does nothing.`);
    return null;
  }
  // No run's id is made from a pull request's number, so a command on someone else's pull request gets "no run".
  const id = (target.isPull ? await runOfPull(host, target.number) : null)?.issue_id ?? githubRunId(target.number);
  const startsWork = VERBS.get(command.verb)?.startsWork ?? false;
  const view = startsWork ? await host.store.read() : null;
  const stored = view && (await view.runOrArchived(id));
  const seen = stored && (await withMergeState(host, stored, command.verb));
  const applies = seen !== null && rulingOn(seen, command) === "apply";
  const { ruling, run, problem, remark } = await applyCommand(
    host,
    id,
    command,
    applies ? await readContextOrReply(host, target, seen, command) : null,
  );

  if (ruling !== "apply" && ruling !== "repeated") {
    const text = problem ?? refusalText(ruling, command, run, (verb) => `/harness ${verb}`);
    host.log.info(text);
    await reply(host, target, command, text);
    return null;
  }
  host.log.info(`${id}: ${command.verb} ${ruling === "apply" ? "is applied" : "has been dealt with already"}`);
  if (remark) await reply(host, target, command, remark);
  // A repeated command also resumes the run, since this may be the re-run of a job that died. That is safe: resuming
  // does nothing to a run that is leased or has stopped.
  if (run === null || startsWork) return run;
  if (owesSubIssues(run)) await splitOrReply(host, target, run, command);
  else if (ruling === "apply" && run.lease === null)
    await dispatchDue(host, (await settingsAt(host.repo, run.config_commit)).config);
  return null;
}

const LONGEST_VERB = 40;

/** Why a command did nothing, and what would do something. `spell` writes a verb as its reader would type it. */
export function refusalText(refusal: Refusal, { verb }: Command, run: Run | null, spell: (verb: string) => string) {
  const typed = (name: string) => code(spell(name.slice(0, LONGEST_VERB)));
  if (refusal === "unknown_verb") {
    const known = [...VERBS].map(([name, { does }]) => `- ${typed(name)} will ${does}.`);
    return `${typed(verb)} is not a command.\n\n${known.join("\n")}`;
  }
  if (run === null)
    return `${typed(verb)} found no run here. Commands go on an issue that has Harness's label, or on its pull request.`;
  if (refusal === "too_early") {
    const why = "it was written before the run's latest start, question, plan, sprint or command";
    return `${typed(verb)} did nothing: ${why}. If you still mean it, write it again.`;
  }
  const whyNot = VERBS.get(verb)?.whyNot?.(run);
  if (whyNot) return whyNot;
  if (VERBS.get(verb)?.isRequest && run.status !== "failed" && run.status !== "cancelled") {
    const why =
      run.pull?.state === "merged" ? "this run's is merged. Open an issue for what is left" : "this run has none";
    const instead = waitsFor(run, "approval") ? ` ${howToResume(run)}` : "";
    return `${typed(verb)} is for an open pull request that Harness has published, and ${why}.${instead}`;
  }
  if (VERBS.get(verb)?.operands && run.plan !== null && !hasEnded(run.status))
    return `${typed(verb)} needs a run that is at rest, and this one is not. Use ${typed("pause")} first.`;
  // A verb that needs more than the run's status, such as a criterion's id, is not worth a guess.
  const others = [...VERBS].filter(([, other]) => other.appliesTo(run) && !other.problem);
  const instead = howToResume(run) ?? others.map(([name, { does }]) => `${typed(name)} will ${does}.`).join(" ");
  return `${typed(verb)} does not apply to this run (${statusText(run)}). ${instead || "No command does."}`;
}

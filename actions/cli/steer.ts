import { userInfo } from "node:os";
import { Failure } from "../lib/base/failure.js";
import { shellWord } from "../lib/base/text.js";
import { waitFor } from "../lib/base/waits.js";
import { applyCommand } from "../lib/features/commands/apply.js";
import { refusalText } from "../lib/features/commands/comment.js";
import { LONGEST_REPLY, readCommandContext, type CommandContext } from "../lib/features/commands/replies.js";
import { openSubIssues } from "../lib/features/commands/split.js";
import { rulingOn, VERBS, type Command } from "../lib/features/commands/verbs.js";
import { withMergeState } from "../lib/features/follow-up/requests.js";
import { dispatchDue } from "../lib/features/queue/dispatch.js";
import { requestToResume } from "../lib/features/queue/requests.js";
import { keptReportOf } from "../lib/features/research/deliver.js";
import { outcomeText } from "../lib/report/outcome.js";
import { lastFollowUpSucceeded } from "../lib/run/follow-up.js";
import type { Run } from "../lib/run/schema.js";
import { owesSubIssues } from "../lib/run/split.js";
import { waitsFor } from "../lib/run/transitions.js";
import type { Host } from "../lib/runtime/host.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { whyWithdrawn } from "../lib/runtime/trackers.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { requireReadiness, runAll, runToEnd } from "./run-items.js";
import { Sources, type WorkItem } from "./sources.js";

const PAUSE_TIMEOUT_MS = 10_000;
const PAUSE_POLL_MS = 500;

export interface SteerOptions {
  message?: string;
  failed?: boolean;
  config?: string;
  json?: boolean;
}

async function terminalCommand({ checkout }: Terminal, verb: string, message = ""): Promise<Command> {
  if (message.length > LONGEST_REPLY) {
    const limit = `The message has ${message.length} characters, and may have ${LONGEST_REPLY}.`;
    throw new Failure("config", `${limit} Put the rest in the issue.`);
  }
  const name = (await checkout.git.attempt(["config", "user.name"])).stdout.toString().trim();
  return { verb, text: message.trim(), by: name || userInfo().username, at: new Date(), commentId: null };
}

async function backgroundOf(host: Host, target: string, run: Run, command: Command) {
  const { repo, tracker } = host;
  const settings = await currentSettings(repo);
  const named = /\.md$/i.test(target) ? await tracker.named(target, settings.config.tracker) : undefined;
  return readCommandContext(host, settings, run, command, named);
}

/** A run resumes where it last ran: in its workflow, or in this process. */
async function startWork(host: Host, run: Run, { settings }: CommandContext): Promise<Run> {
  if (run.workflow === null) return runToEnd({ host, settings, request: requestToResume(run) }, { waits: true });
  await dispatchDue(host, settings.config);
  return (await (await host.store.read()).run(run.issue_id)) ?? run;
}

/** The sub-issues are run where their parent was: in its workflow, or in this process. `here` has the latter. */
async function startSubIssues(host: Host, parent: Run) {
  const settings = await currentSettings(host.repo);
  const { run, queued } = await openSubIssues(host, settings, parent);
  host.log.info(`${run.issue_id}: opened ${run.split?.issues.map(({ name }) => name).join(", ")}`);
  await dispatchDue(host, settings.config);
  const items = queued
    .filter(({ workflow }) => workflow === null)
    .map((child) => ({ host, settings, request: requestToResume(child) }));
  return { run, here: await runAll(items, { waits: true }) };
}

/** Waits briefly for a local run to act on a pause. A run on GitHub is not waited for. */
async function waitForPause(host: Pick<Host, "store" | "github" | "log" | "signal">, run: Run): Promise<Run> {
  const deadline = Date.now() + PAUSE_TIMEOUT_MS;
  while (run.pause !== null && host.github === null && Date.now() < deadline && !host.signal.aborted) {
    await waitFor(PAUSE_POLL_MS, host.signal);
    run = (await (await host.store.read()).run(run.issue_id)) ?? run;
  }
  if (run.pause !== null) host.log.info(`${run.issue_id}: its job has been asked to pause, and will shortly.`);
  return run;
}

export async function steerFromTerminal(terminal: Terminal, verb: string, target: string, options: SteerOptions) {
  const { log, secrets } = terminal;
  const command = await terminalCommand(terminal, verb, options.message);
  const sources = await Sources.open(terminal);
  const { host, run: stored } = await sources.find(target);
  const seen = await withMergeState(host, stored, verb);
  const startsWork = VERBS.get(verb)?.startsWork && rulingOn(seen, command) === "apply";
  const background = startsWork ? await backgroundOf(host, target, seen, command) : null;
  if (background && seen.workflow === null) await requireReadiness({ host, settings: background.settings });
  if (background && verb === "continue" && command.text !== "" && !waitsFor(seen, "question"))
    log.warn(`${seen.issue_id} has asked nothing, so the message is not used. To change the work, edit the issue.`);

  const steered = await applyCommand(host, seen.issue_id, command, background);
  const { ruling, remark } = steered;
  if (remark) log.info(remark);
  let run = steered.run ?? seen;
  const commandLine = (name: string) => `harness ${name} ${shellWord(run.issue_id)}`;
  const refusal =
    ruling === "apply" || ruling === "repeated"
      ? null
      : (steered.problem ?? refusalText(ruling, command, run, commandLine));
  const starts = refusal === null && background !== null && run.status === "queued";
  if (starts) run = await startWork(host, run, background);
  else if (refusal === null) run = await waitForPause(host, run);
  const split = verb === "split" && refusal === null && owesSubIssues(run) ? await startSubIssues(host, run) : null;
  run = split?.run ?? run;
  const { runs: subRuns = [], problems = [] } = split?.here ?? {};

  if (refusal !== null) log.error(refusal);
  log.close();
  if (options.json) printJson({ command: verb, applied: refusal === null, refusal, run, ...split?.here }, secrets);
  else if (refusal === null)
    for (const one of [run, ...subRuns])
      printText((await keptReportOf(sources.local, one)) + outcomeText(secrets.redactAll(one)), secrets);
  if (refusal !== null) return EXIT.usage;
  if (problems.length > 0 || subRuns.some((one) => one.status !== "succeeded" && one.error_code !== "blocked"))
    return EXIT.unfinished;
  const isOnItsWay = run.workflow !== null && run.status !== "waiting";
  const hasSucceeded = run.status === "succeeded" && lastFollowUpSucceeded(run);
  return !starts || isOnItsWay || hasSucceeded ? EXIT.succeeded : EXIT.unfinished;
}

/** The failed runs whose issues have not been withdrawn. */
async function failedOn(host: Host): Promise<(WorkItem & { run: Run })[]> {
  const settings = await currentSettings(host.repo);
  const failed = [];
  for (const run of await (await host.store.read()).allRuns()) {
    if (run.status !== "failed") continue;
    const withdrawn = await whyWithdrawn(host, settings.config, run);
    if (withdrawn === null) failed.push({ host, settings, request: requestToResume(run), run });
    else host.log.info(`${run.issue_id} is skipped. ${withdrawn}`);
  }
  return failed;
}

/** `harness retry --failed`. Each run goes on where it last ran: in its workflow, or here. */
export async function retryFailed(terminal: Terminal, options: SteerOptions): Promise<number> {
  const { log, secrets } = terminal;
  const command = await terminalCommand(terminal, "retry");
  const sources = await Sources.open(terminal);
  const failed = (await Promise.all((await sources.hosts()).map(failedOn))).flat();
  if (failed.length === 0) log.info("No run has failed.");
  for (const item of failed) if (item.run.workflow === null) await requireReadiness(item);

  const queued: typeof failed = [];
  const problems: string[] = [];
  for (const { host, settings, run: seen } of failed) {
    try {
      const background = await backgroundOf(host, seen.issue_id, seen, command);
      const { ruling, run } = await applyCommand(host, seen.issue_id, command, background);
      if (ruling === "apply" && run) queued.push({ host, settings, request: requestToResume(run), run });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const problem = error.message.startsWith(seen.issue_id) ? error.message : `${seen.issue_id}: ${error.message}`;
      problems.push(problem);
      log.error(problem);
    }
  }

  const inWorkflows = queued.filter(({ run }) => run.workflow !== null);
  const sent: Run[] = [];
  if (inWorkflows[0]) {
    const { host, settings } = inWorkflows[0];
    await dispatchDue(host, settings.config);
    const view = await host.store.read();
    for (const { run } of inWorkflows) sent.push((await view.run(run.issue_id)) ?? run);
  }
  const items = queued.filter(({ run }) => run.workflow === null);
  const here = await runAll(items, { waits: true });
  problems.push(...here.problems);
  const runs = secrets.redactAll([...sent, ...here.runs]);

  log.close();
  if (options.json) printJson({ runs, problems }, secrets);
  else for (const run of runs) printText(outcomeText(run), secrets);
  const succeeded = here.runs.filter(({ status }) => status === "succeeded");
  const allWentWell = succeeded.length === items.length && sent.every(({ status }) => status !== "waiting");
  return allWentWell && problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}

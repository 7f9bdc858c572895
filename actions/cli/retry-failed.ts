import { Failure } from "../lib/base/failure.js";
import { steer } from "../lib/features/commands/apply.js";
import { withdrawalOf } from "../lib/features/queue/amend.js";
import { dispatchDue } from "../lib/features/queue/dispatch.js";
import { requestToResume } from "../lib/features/queue/requests.js";
import { outcomeText } from "../lib/report/outcome.js";
import type { Run } from "../lib/run/schema.js";
import type { Host } from "../lib/runtime/host.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { requireReadiness, runAll } from "./orders.js";
import { printJson, printText } from "./print.js";
import { Sources, type Order } from "./sources.js";
import { backgroundOf, commandFor, type SteerOptions } from "./steer.js";

/** The failed runs whose issues still ask for them. */
async function failedOn(host: Host): Promise<(Order & { run: Run })[]> {
  const settings = await currentSettings(host);
  const failed = [];
  for (const run of await (await host.store.read()).allRuns()) {
    if (run.status !== "failed") continue;
    const issue = run.issue_number === null ? undefined : await host.github?.issue(run.issue_number);
    const withdrawn = issue === undefined ? null : withdrawalOf(issue, false, settings.config);
    if (withdrawn === null) failed.push({ host, settings, request: requestToResume(run), run });
    else host.log.info(`${run.issue_id} is skipped. ${withdrawn}`);
  }
  return failed;
}

/** `harness retry --failed`. Each run goes on where it last ran: in its workflow, or here. */
export async function retryFailed(terminal: Terminal, options: SteerOptions): Promise<number> {
  const { log, secrets } = terminal.shared;
  const command = await commandFor(terminal, "retry");
  const sources = await Sources.open(terminal);
  const failed = (await Promise.all((await sources.hosts()).map(failedOn))).flat();
  if (failed.length === 0) log.info("No run has failed.");
  for (const order of failed) if (order.run.workflow === null) await requireReadiness(order);

  const queued: typeof failed = [];
  const problems: string[] = [];
  for (const { host, settings, run: seen } of failed) {
    try {
      const background = await backgroundOf(sources, host, seen.issue_id, seen, command);
      const { ruling, run } = await steer(host, seen.issue_id, command, background);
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
  const orders = queued.filter(({ run }) => run.workflow === null);
  const here = await runAll(orders, { waits: true });
  problems.push(...here.problems);
  const runs = secrets.redactAll([...sent, ...here.runs]);

  log.close();
  if (options.json) printJson({ runs, problems }, secrets);
  else for (const run of runs) printText(outcomeText(run), secrets);
  const succeeded = here.runs.filter(({ status }) => status === "succeeded");
  const isWell = succeeded.length === orders.length && sent.every(({ status }) => status !== "waiting");
  return isWell && problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { outcomeText } from "../lib/report/outcome.js";
import { Failure } from "../lib/run/failure.js";
import { describeOwner } from "../lib/run/lease.js";
import type { Run } from "../lib/run/schema.js";
import { hasEnded } from "../lib/run/transitions.js";
import { admit } from "../lib/stages/admit.js";
import { drive } from "../lib/stages/drive.js";
import { requireModels } from "../lib/stages/settings.js";
import { publisher } from "./push.js";
import { Sources, type Order } from "./sources.js";
import { EXIT, type Terminal } from "./terminal.js";

export interface RunOptions {
  message?: string;
  push?: boolean;
  config?: string;
  json?: boolean;
}

const SLOT_POLL_MS = 2000;

/** A missing key or sandbox is found before anything is written. */
export async function requireReadiness({ host, settings }: Order): Promise<void> {
  requireModels(host, settings.config);
  await host.sandbox(settings.config);
}

export async function runToEnd({ host, settings, request }: Order): Promise<Run> {
  for (let next = request; ; next = { ...request, authority: "resume" }) {
    const taken = await admit(host, next, settings);
    const { issue_id: id, status, lease } = taken.run;
    if (taken.claim === null && hasEnded(status))
      host.log.info(`${id}: skipped, since it has ${status} and is unchanged`);
    else if (taken.claim === null && lease) host.log.warn(`${id} is held by ${describeOwner(lease.owner)}.`);
    const run = await drive(host, taken, next, settings);
    if (run.error_code !== "slot" || host.signal.aborted) return run;
    await sleep(Math.min(SLOT_POLL_MS, settings.config.server.poll_interval_ms));
  }
}

export async function run(terminal: Terminal, targets: string[], options: RunOptions): Promise<number> {
  const { log, secrets, signal } = terminal.shared;
  const sources = await Sources.open(terminal);
  const { orders, problems } =
    targets.length > 0 || options.message !== undefined
      ? { orders: await sources.named(targets, options.message), problems: [] as string[] }
      : await sources.ready("end_waiting");
  for (const problem of problems) log.error(problem);
  for (const order of orders) await requireReadiness(order);
  const push = options.push ? await publisher(terminal.checkout, sources) : null;
  if (orders.length === 0) {
    const { local_dir, github } = sources.settings.config.tracker;
    log.info(`No issue is ready. Write one in ${local_dir}/, label one ${github.labels[0]}, or pass -m "a sentence".`);
  }

  const runs: Run[] = [];
  await pLimit(sources.settings.config.server.max_concurrent).map(orders, async (order) => {
    if (signal.aborted) return;
    try {
      const ended = await runToEnd(order);
      const index = runs.push(ended) - 1;
      if (push && ended.issue_number === null) runs[index] = await push(ended);
    } catch (error) {
      const problem = `${order.request.issue.id}: ${error instanceof Failure ? error.message : (error as Error).stack}`;
      if (error instanceof Failure && error.code === "config" && orders.length === 1) throw error;
      problems.push(problem);
      log.error(problem);
    }
  });

  log.close();
  const shown = secrets.redactAll(
    orders.flatMap(({ request }) => runs.filter((one) => one.issue_id === request.issue.id)),
  );
  if (options.json) console.log(JSON.stringify({ runs: shown, problems: secrets.redactAll(problems) }, null, 2));
  else for (const one of shown) console.log(outcomeText(one));
  const allSucceeded = runs.length === orders.length && runs.every(({ status }) => status === "succeeded");
  return allSucceeded && problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}

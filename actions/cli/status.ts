import { Failure } from "../lib/base/failure.js";
import { commandFor, whyItWaits } from "../lib/report/overview.js";
import type { Run } from "../lib/run/schema.js";
import type { Host } from "../lib/runtime/host.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { tallyIn } from "../lib/state/dashboard.js";
import { overviewOf, type Overview, type Standings } from "../lib/state/overview.js";
import { printJson, printText, stdoutColumns } from "./print.js";
import { Sources } from "./sources.js";
import { overviewText } from "./status-overview.js";
import { runText } from "./status-run.js";

export interface StatusOptions {
  config?: string;
  json?: boolean;
}

async function standingsOn({ store }: Host, now: Date): Promise<Standings> {
  const view = await store.read();
  const { runs: entries } = await view.queue();
  const runs: Run[] = [];
  for (const { issue_id } of entries) {
    const run = await view.readableRun(issue_id);
    if (run) runs.push(run);
  }
  return { tally: await tallyIn(view, now), entries, runs };
}

function overviewJson({ waiting, active, recent, lastDays, allTime, days }: Overview, problems: string[]) {
  return {
    waiting: waiting.runs.map((run) => ({ ...run, why: whyItWaits(run), command: commandFor(run) })),
    active: active.runs,
    recent,
    last_30_days: lastDays,
    all_time: allTime,
    days,
    problems,
  };
}

async function runNamed(sources: Sources, target: string): Promise<Run> {
  try {
    return (await sources.find(target)).run;
  } catch (error) {
    const copy = error instanceof Failure && error.code === "config" ? await sources.importedCopy(target) : null;
    if (copy === null) throw error;
    sources.local.log.warn(`This is the copy of ${copy.issue_id} in your checkout, which Actions does not see.`);
    return copy;
  }
}

export async function status(terminal: Terminal, target: string | undefined, { json }: StatusOptions): Promise<number> {
  const { log, secrets } = terminal.shared;
  const sources = await Sources.open(terminal);
  const now = new Date();
  if (target !== undefined) {
    const run = await runNamed(sources, target);
    if (json) printJson(run, secrets);
    else printText(runText(secrets.redactAll(run), now, stdoutColumns()), secrets);
    return EXIT.succeeded;
  }

  const branches: Standings[] = [];
  const problems: string[] = [];
  for (const host of await sources.hosts()) {
    try {
      branches.push(secrets.redactAll(await standingsOn(host, now)));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`The ${host.github ? "runs on GitHub" : "local runs"} are left out. ${error.message}`);
    }
  }
  for (const problem of problems) log.error(problem);
  const overview = overviewOf(branches, now);
  if (json) printJson(overviewJson(overview, problems), secrets);
  else printText(overviewText(overview, stdoutColumns()), secrets);
  return problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}

import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { waitForRetries } from "../lib/features/queue/dispatch.js";
import { requestToResume } from "../lib/features/queue/requests.js";
import { detectStalls } from "../lib/features/sweep/stalls.js";
import { sweepRetries, sweepText, type SweepReport } from "../lib/features/sweep/sweep.js";
import { outcomeText } from "../lib/report/outcome.js";
import { dueRuns } from "../lib/run/queue.js";
import type { Host } from "../lib/runtime/host.js";
import { removeOrphanFolders } from "../lib/runtime/process-folder.js";
import { usableSettings } from "../lib/runtime/settings.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import type { StateView } from "../lib/state/view.js";
import { printJson, printText } from "./print.js";
import { runAll } from "./run-items.js";
import { Sources, type WorkItem } from "./sources.js";

export async function removeOrphans({ checkout }: Terminal, sources: Sources): Promise<string[]> {
  const { worktree_root: root } = sources.settings.config.git;
  const parents = [tmpdir(), ...(root ? [resolve(checkout.dir, root)] : [])];
  return (await Promise.all(parents.map(removeOrphanFolders))).flat();
}

/** Sweeps one source. `due` holds the due runs that have no workflow to dispatch, for this process to run. */
export async function sweepHost(
  sources: Sources,
  host: Host,
  waits: boolean,
): Promise<{ report: SweepReport; due: WorkItem[] }> {
  const { settings, broken } = await usableSettings(host.repo);
  if (broken) throw broken;
  const stalled = await detectStalls(host, settings.config);
  if (waits) await waitForRetries(host, stalled);
  const swept = await sweepRetries(host, settings, { readsIssues: true, takesItems: await sources.takesItems(host) });

  const view = await host.store.read();
  const due: WorkItem[] = [];
  for (const { issue_id: id } of dueRuns(await view.queue(), new Date())) {
    const run = await view.readableRun(id);
    if (run?.workflow === null) due.push({ host, settings, request: requestToResume(run) });
  }
  return { report: { stalled: stalled.map(({ issue_id }) => issue_id), ...swept }, due };
}

async function unreadableRuns(view: StateView): Promise<string[]> {
  const problems: string[] = [];
  for (const { issue_id: id } of (await view.queue()).runs) {
    if ((await view.readableRun(id)) === null) problems.push(`${id}: its state cannot be read.`);
  }
  return problems;
}

export async function sweep(terminal: Terminal, { json }: { json?: boolean }): Promise<number> {
  const { log, secrets } = terminal;
  const sources = await Sources.open(terminal);
  const report: SweepReport = { removed_folders: await removeOrphans(terminal, sources) };
  const due: WorkItem[] = [];
  const unreadable: string[] = [];
  for (const host of await sources.hosts()) {
    const swept = await sweepHost(sources, host, true);
    for (const [key, names] of Object.entries(swept.report) as [keyof SweepReport, string[]][]) {
      report[key] = [...(report[key] ?? []), ...names];
    }
    due.push(...swept.due);
    unreadable.push(...(await unreadableRuns(await host.store.read())));
  }

  const { runs, problems } = await runAll(due, { waits: false });
  problems.push(...unreadable);
  report.resumed = runs.filter(({ status }) => status !== "queued").map(({ issue_id }) => issue_id);
  log.close();
  if (json) printJson({ ...report, problems }, secrets);
  else printText([sweepText(report), ...secrets.redactAll(runs).map(outcomeText)].join("\n"), secrets);
  return problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}

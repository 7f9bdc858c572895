import { messageOf } from "../lib/base/failure.js";
import { waitFor } from "../lib/base/waits.js";
import { queueLimits } from "../lib/config/limits.js";
import { admissionOf, admitToQueue } from "../lib/features/queue/requests.js";
import { outcomeText } from "../lib/report/outcome.js";
import { EXTERNAL_TRACKERS } from "../lib/run/names.js";
import { findHold } from "../lib/run/queue.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { watchedIn } from "../lib/trackers/external/all.js";
import { printJson } from "./print.js";
import { problemOf, requireReadiness, runToEnd, type RunItemOptions } from "./run-items.js";
import type { Sources, WorkItem } from "./sources.js";
import { sweepHost } from "./sweep.js";

interface WatchOptions extends Pick<RunItemOptions, "after"> {
  json?: boolean;
}

/** Sweeps every `poll_interval_ms`, and runs whatever is due in this process. A run notices by itself if a sweep stops it. */
class Watcher {
  private readonly underWay = new Map<string, Promise<void>>();
  private reported = new Set<string>();

  constructor(
    private readonly terminal: Terminal,
    private readonly sources: Sources,
    private readonly options: WatchOptions,
  ) {}

  /** Waits for the interval, or less if a run finishes and frees its slot. */
  async pause(intervalMs: number): Promise<void> {
    const woken = new AbortController();
    const signal = AbortSignal.any([woken.signal, this.terminal.signal]);
    await Promise.race([waitFor(intervalMs, signal), ...this.underWay.values()]);
    woken.abort();
  }

  async finish(): Promise<void> {
    await Promise.all(this.underWay.values());
  }

  /** A problem is logged when it first appears, not at every poll. It never ends the watch. */
  async poll(): Promise<void> {
    const problems: string[] = [];
    const note = (error: unknown) => void problems.push(messageOf(error));
    await this.queueLocalIssues(problems).catch(note);
    for (const host of await this.sources.hosts()) {
      await sweepHost(this.sources, host, false)
        .then(({ due }) => this.startDue(due))
        .catch(note);
    }
    for (const problem of problems) if (!this.reported.has(problem)) this.terminal.log.error(problem);
    this.reported = new Set(problems);
  }

  private async queueLocalIssues(problems: string[]): Promise<void> {
    const { local } = this.sources;
    const settings = await currentSettings(local.repo);
    const found = await this.sources.localItems(settings, "adopt_edits");
    problems.push(...found.problems);
    const view = await local.store.read();
    for (const { request } of found.items) {
      const { issue } = request;
      try {
        const run = await view.runOrArchived(issue.id);
        if (admissionOf(run, issue, request.authority, new Date()) === "start")
          await admitToQueue(local, request, settings);
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
  }

  private async startDue(due: WorkItem[]): Promise<void> {
    for (const item of due) {
      const { host, settings, request } = item;
      const { id } = request.issue;
      const limits = queueLimits(settings.config);
      if (this.underWay.has(id) || this.underWay.size >= limits.max_concurrent || host.signal.aborted) continue;
      if (findHold(id, await (await host.store.read()).queue(), limits, new Date())) continue;
      await requireReadiness(item);
      const done = this.run(item, settings.config.server.poll_interval_ms);
      this.underWay.set(
        id,
        done.finally(() => this.underWay.delete(id)),
      );
    }
  }

  private async run(item: WorkItem, intervalMs: number): Promise<void> {
    const { log, secrets, signal } = item.host;
    try {
      const ended = await runToEnd(item, { waits: false });
      const run = secrets.redactAll((await this.options.after?.(ended)) ?? ended);
      if (this.options.json) printJson(run, secrets, { indent: 0 });
      else log.info(outcomeText(run));
      if (run.status !== "queued") return;
    } catch (error) {
      log.error(problemOf(item, error));
    }
    // The run is still due, and would otherwise be tried again at once.
    await waitFor(intervalMs, signal);
  }
}

export async function watch(terminal: Terminal, sources: Sources, options: WatchOptions): Promise<number> {
  const { log, signal } = terminal;
  const { server, tracker } = sources.settings.config;
  await requireReadiness({ host: sources.local, settings: sources.settings });
  const places = [
    `${tracker.local_dir}/`,
    ...(await sources.hosts()).flatMap(({ repo }) => repo.url ?? []),
    ...watchedIn(tracker).map((name) => EXTERNAL_TRACKERS[name].title),
  ];
  log.info(`Watching ${places.join(" and ")} every ${server.poll_interval_ms / 1000} s. Ctrl-C saves and stops.`);

  const watcher = new Watcher(terminal, sources, options);
  while (!signal.aborted) {
    await watcher.poll();
    await watcher.pause(server.poll_interval_ms);
  }
  await watcher.finish();
  return EXIT.succeeded;
}

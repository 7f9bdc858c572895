import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Failure } from "../lib/base/failure.js";
import { once } from "../lib/base/once.js";
import { CONFIG_PATH } from "../lib/config/parse.js";
import { readyRequests, type RunRequest } from "../lib/features/queue/requests.js";
import { githubRunId, issueNumberIn, localRunId } from "../lib/run/names.js";
import type { Run } from "../lib/run/schema.js";
import type { Host } from "../lib/runtime/host.js";
import { currentSettings, type Settings } from "../lib/runtime/settings.js";
import { GITHUB_ISSUES, ISSUE_SOURCES, localHost } from "../lib/runtime/terminal/hosts.js";
import type { Terminal } from "../lib/runtime/terminal/terminal.js";
import type { StateView } from "../lib/state/view.js";
import { issueFromSentence } from "../lib/trackers/local/issues.js";

/** An issue to run, with the host and the settings to run it on. */
export interface WorkItem {
  host: Host;
  settings: Settings;
  request: RunRequest;
}

interface ReadyItems {
  items: WorkItem[];
  problems: string[];
}

/** Everywhere that a terminal takes issues from: Markdown files, and each of `ISSUE_SOURCES`. */
export class Sources {
  private readonly openers = new Map(
    ISSUE_SOURCES.map((source) => [source, once(() => source.open(this.terminal, this.settings.config))]),
  );

  private constructor(
    private readonly terminal: Terminal,
    readonly local: Host,
    readonly settings: Settings,
  ) {}

  static async open(terminal: Terminal): Promise<Sources> {
    const local = localHost(terminal);
    const settings = await currentSettings(local.repo);
    for (const notice of settings.notices) local.log.info(notice);
    if (local.repo.configFile === null) {
      const onDisk = await readFile(join(terminal.checkout.dir, CONFIG_PATH), "utf8").catch(() => null);
      const committed = (await local.repo.git.readFile(settings.commit, CONFIG_PATH))?.toString() ?? "";
      if (onDisk !== null && onDisk.replaceAll("\r", "") !== committed.replaceAll("\r", "")) {
        local.log.warn(
          `Your ${CONFIG_PATH} differs from the default branch's, which is the one used. Commit it, or pass --config.`,
        );
      }
    }
    return new Sources(terminal, local, settings);
  }

  /** The repository on GitHub, which `--push` publishes to. */
  github() {
    return this.openers.get(GITHUB_ISSUES)!() as ReturnType<typeof GITHUB_ISSUES.open>;
  }

  private async locate(target: string): Promise<{ host: Host; id: string }> {
    for (const [source, open] of this.openers) {
      const id = source.runIdOf(target);
      if (id === null) continue;
      const host = await open();
      if (host === null) throw new Failure("config", source.missing(target));
      return { host, id };
    }
    return { host: this.local, id: /\.md$/i.test(target) ? localRunId(basename(target)) : target };
  }

  /** A run that exists, by its id, its issue's number or its issue's file. */
  async find(target: string): Promise<{ host: Host; view: StateView; run: Run }> {
    const { host, id } = await this.locate(target);
    const view = await host.store.read();
    const run = await view.runOrArchived(id);
    if (run !== null) return { host, view, run };
    throw new Failure("config", `There is no run ${id}. An id is GH-<number>, or local-<file name without .md>.`);
  }

  /** The read-only copy of a GitHub issue's run that `harness migrate` left in the checkout. */
  async importedCopy(target: string): Promise<Run | null> {
    const number = issueNumberIn(target);
    if (number === null) return null;
    const view = await this.local.store.read();
    return view.runOrArchived(githubRunId(number));
  }

  /** Naming an issue on the command line counts as a person's request, just as applying the label does. */
  async named(targets: string[], sentence: string | undefined): Promise<WorkItem[]> {
    const items = new Map<string, WorkItem>();
    const add = (host: Host, settings: Settings, issue: RunRequest["issue"]) => {
      const duplicate = items.get(issue.id)?.request.issue;
      if (duplicate && (duplicate.title !== issue.title || duplicate.body !== issue.body)) {
        throw new Failure("config", `Two of the files would both be the run ${issue.id}. Rename one.`);
      }
      items.set(issue.id, { host, settings, request: { issue, authority: "try_again", trigger: "cli" } });
    };
    if (sentence !== undefined) add(this.local, this.settings, issueFromSentence(sentence));
    for (const target of targets) {
      const { host } = await this.locate(target);
      const settings = host === this.local ? this.settings : await currentSettings(host.repo);
      add(host, settings, await host.tracker.named(target, settings.config.tracker));
    }
    return [...items.values()];
  }

  /** The local host, then the host of each other source that can be reached. */
  readonly hosts = once(async (): Promise<[Host, ...Host[]]> => {
    const others: Host[] = [];
    for (const open of this.openers.values()) {
      try {
        const host = await open();
        if (host) others.push(host);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        this.local.log.warn(`Only local issues are read. ${error.message}`);
      }
    }
    return [this.local, ...others];
  });

  /** The ready Markdown files. A file that does not load is reported as a problem, and the others are still read. */
  async localItems(settings: Settings, authority: RunRequest["authority"]): Promise<ReadyItems> {
    const { issues, problems } = await this.local.tracker.ready(settings.config.tracker);
    const requests = issues.map((issue): RunRequest => ({ issue, authority, trigger: "cli" }));
    return { items: requests.map((request) => ({ host: this.local, settings, request })), problems };
  }

  /** Every ready issue of every source. */
  async ready(authority: RunRequest["authority"]): Promise<ReadyItems> {
    const { items, problems } = await this.localItems(this.settings, authority);
    const [, ...others] = await this.hosts();
    for (const host of others) {
      const settings = await currentSettings(host.repo);
      const found = await host.tracker.ready(settings.config.tracker);
      const ready = await readyRequests(host, found.issues, settings.config, authority);
      items.push(...ready.map(({ request }) => ({ host, settings, request })));
      problems.push(...found.problems);
    }
    return { items, problems };
  }
}

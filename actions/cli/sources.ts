import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Failure } from "../lib/base/failure.js";
import { once } from "../lib/base/once.js";
import { CONFIG_PATH } from "../lib/config/parse.js";
import { namedRequest } from "../lib/features/queue/named.js";
import { readyRequests, type RunRequest } from "../lib/features/queue/requests.js";
import { externalOf, githubRunId, issueNumberIn, localRunId, withoutRepository } from "../lib/run/names.js";
import type { Run } from "../lib/run/schema.js";
import type { Host } from "../lib/runtime/host.js";
import { currentSettings, type Settings } from "../lib/runtime/settings.js";
import { githubHost, localHost } from "../lib/runtime/terminal/hosts.js";
import type { Terminal } from "../lib/runtime/terminal/terminal.js";
import { runIdAt, watchedIssues } from "../lib/runtime/trackers.js";
import type { StateView } from "../lib/state/view.js";
import { itemAt, withoutClutter } from "../lib/trackers/external/all.js";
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

/** Everywhere that a terminal takes issues from: Markdown files, GitHub and the external trackers. */
export class Sources {
  /** The repository on GitHub, if the checkout has one. */
  readonly github = once(() => githubHost(this.terminal, this.settings.config));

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

  /** An external tracker's items are run on GitHub, or here if the repository is not there. */
  async takesItems(host: Host): Promise<boolean> {
    return host !== this.local || (await this.github().catch(() => "out of reach")) === null;
  }

  private async targetIn(pasted: string): Promise<string> {
    const target = withoutClutter(pasted);
    return /^https?:/i.test(target) ? withoutRepository(target, (await this.github())?.repo.url) : target;
  }

  private async locate(target: string): Promise<{ host: Host; id: string }> {
    if (itemAt(target) || externalOf(target)) {
      const host = (await this.github()) ?? this.local;
      return { host, id: (await runIdAt(await host.store.read(), target)) ?? target };
    }
    if (/^https?:\/\//i.test(target)) {
      const advice = "docs/trackers.md lists the addresses that Harness knows.";
      throw new Failure(
        "config",
        `${target} is no issue of this repository, Jira or Linear, and no story or bug in TAPD. ${advice}`,
      );
    }
    const number = issueNumberIn(target);
    if (number === null) return { host: this.local, id: /\.md$/i.test(target) ? localRunId(basename(target)) : target };
    if (!Number.isSafeInteger(number))
      throw new Failure(
        "config",
        `${target} is too long for an issue's number. For an item in TAPD, write TAPD-${target}.`,
      );
    const host = await this.github();
    if (host !== null) return { host, id: githubRunId(number) };
    throw new Failure(
      "config",
      `Issue ${number} needs a repository on GitHub. Add a remote, or set tracker.github.repo.`,
    );
  }

  /** A run that exists, by its id, its issue's number, file or address. */
  async find(target: string): Promise<{ host: Host; view: StateView; run: Run }> {
    const { host, id } = await this.locate(await this.targetIn(target));
    const view = await host.store.read();
    const run = await view.runOrArchived(id);
    if (run !== null) return { host, view, run };
    throw new Failure(
      "config",
      `There is no run ${id}. An id is GH-<number>, local-<file name without .md>, or an item's, as in JIRA-<key>.`,
    );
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
    const add = (host: Host, settings: Settings, request: RunRequest) => {
      const { issue } = request;
      const duplicate = items.get(issue.id)?.request.issue;
      if (duplicate && (duplicate.title !== issue.title || duplicate.body !== issue.body)) {
        throw new Failure("config", `Two of the files would both be the run ${issue.id}. Rename one.`);
      }
      items.set(issue.id, { host, settings, request });
    };
    if (sentence !== undefined)
      add(this.local, this.settings, { issue: issueFromSentence(sentence), authority: "try_again", trigger: "cli" });
    for (const pasted of targets) {
      const target = await this.targetIn(pasted);
      const { host } = await this.locate(target);
      const settings = host === this.local ? this.settings : await currentSettings(host.repo);
      add(host, settings, await namedRequest(host, settings, target, "cli"));
    }
    return [...items.values()];
  }

  /** The local host, then GitHub's if it can be reached. */
  readonly hosts = once(async (): Promise<[Host, ...Host[]]> => {
    try {
      const remote = await this.github();
      return remote ? [this.local, remote] : [this.local];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.local.log.warn(`Only local issues are read. ${error.message}`);
      return [this.local];
    }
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
    for (const host of await this.hosts()) {
      if (!(await this.takesItems(host))) continue;
      const settings = host === this.local ? this.settings : await currentSettings(host.repo);
      const own = host === this.local ? [] : [await host.tracker.ready(settings.config.tracker)];
      for (const found of [...own, await watchedIssues(host, settings.config)]) {
        const ready = await readyRequests(host, found.issues, settings.config, authority);
        items.push(...ready.map(({ request }) => ({ host, settings, request })));
        problems.push(...found.problems);
      }
    }
    return { items, problems };
  }
}

import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { Failure } from "../lib/base/failure.js";
import { once } from "../lib/base/once.js";
import { CONFIG_PATH } from "../lib/config/parse.js";
import { activeIssue } from "../lib/features/queue/amend.js";
import { readyRequests, type Request } from "../lib/features/queue/requests.js";
import { githubRunId, localRunId } from "../lib/run/names.js";
import type { Run } from "../lib/run/schema.js";
import type { GitHubHost, Host } from "../lib/runtime/host.js";
import { currentSettings, type Settings } from "../lib/runtime/settings.js";
import { githubHost, localHost } from "../lib/runtime/terminal/hosts.js";
import type { Terminal } from "../lib/runtime/terminal/terminal.js";
import type { StateView } from "../lib/state/view.js";
import { issueFromSentence, listLocalIssues, readLocalIssue } from "../lib/trackers/local/issues.js";

/** An issue to run, and where. */
export interface Order {
  host: Host;
  settings: Settings;
  request: Request;
}

function issueNumberIn(target: string): number | null {
  const digits = /^(?:#|GH-)?(\d+)$/i.exec(target)?.[1];
  return digits === undefined ? null : Number(digits);
}

/** The two places that a terminal takes issues from: Markdown files, and the repository on GitHub. */
export class Sources {
  readonly github = once(() => githubHost(this.terminal, this.settings.config));

  private constructor(
    private readonly terminal: Terminal,
    readonly local: Host,
    readonly settings: Settings,
  ) {}

  static async open(terminal: Terminal): Promise<Sources> {
    const local = localHost(terminal);
    const settings = await currentSettings(local);
    for (const notice of settings.notices) local.log.info(notice);
    if (local.configFile === null) {
      const onDisk = await readFile(join(terminal.checkout.dir, CONFIG_PATH), "utf8").catch(() => null);
      const committed = (await local.git.readFile(settings.commit, CONFIG_PATH))?.toString() ?? "";
      if (onDisk !== null && onDisk.replaceAll("\r", "") !== committed.replaceAll("\r", "")) {
        local.log.warn(
          `Your ${CONFIG_PATH} differs from the default branch's, which is the one used. Commit it, or pass --config.`,
        );
      }
    }
    return new Sources(terminal, local, settings);
  }

  private async hostOfNumber(number: number): Promise<GitHubHost> {
    const host = await this.github();
    if (host !== null) return host;
    throw new Failure(
      "config",
      `Issue ${number} needs a repository on GitHub. Add a remote, or set tracker.github.repo.`,
    );
  }

  /** A run that exists, by its id, its issue's number or its issue's file. */
  async find(target: string): Promise<{ host: Host; view: StateView; run: Run }> {
    const number = issueNumberIn(target);
    const host = number === null ? this.local : await this.hostOfNumber(number);
    const localId = /\.md$/i.test(target) ? localRunId(basename(target)) : target;
    const id = number === null ? localId : githubRunId(number);
    const view = await host.store.read();
    const run = (await view.run(id)) ?? (await view.archivedRun(id));
    if (run !== null) return { host, view, run };
    throw new Failure("config", `There is no run ${id}. An id is GH-<number>, or local-<file name without .md>.`);
  }

  /** The copy of a GitHub issue's run that `harness migrate` left in the checkout, which is only to be looked at. */
  async importedCopy(target: string): Promise<Run | null> {
    const number = issueNumberIn(target);
    if (number === null) return null;
    const view = await this.local.store.read();
    return (await view.run(githubRunId(number))) ?? view.archivedRun(githubRunId(number));
  }

  /** Naming an issue is a person's request, as applying the label is. */
  async named(targets: string[], sentence: string | undefined): Promise<Order[]> {
    const orders = new Map<string, Order>();
    const add = (host: Host, settings: Settings, issue: Request["issue"]) => {
      const twin = orders.get(issue.id)?.request.issue;
      if (twin && (twin.title !== issue.title || twin.body !== issue.body)) {
        throw new Failure("config", `Two of the files would both be the run ${issue.id}. Rename one.`);
      }
      orders.set(issue.id, { host, settings, request: { issue, authority: "try_again", trigger: "cli" } });
    };
    if (sentence !== undefined) add(this.local, this.settings, issueFromSentence(sentence));
    for (const target of targets) {
      const number = issueNumberIn(target);
      if (number === null) {
        add(this.local, this.settings, await readLocalIssue(target));
        continue;
      }
      const host = await this.hostOfNumber(number);
      const settings = await currentSettings(host);
      add(host, settings, await activeIssue(host.github, number, settings.config));
    }
    return [...orders.values()];
  }

  /** The local source, and GitHub where it can be reached. */
  readonly hosts = once(async (): Promise<[Host] | [Host, GitHubHost]> => {
    try {
      const github = await this.github();
      return github ? [this.local, github] : [this.local];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.local.log.warn(`Only local issues are read. ${error.message}`);
      return [this.local];
    }
  });

  /** The ready Markdown files. One that does not load is a problem of its own, and stops no other. */
  async localOrders(
    settings: Settings,
    authority: Request["authority"],
  ): Promise<{ orders: Order[]; problems: string[] }> {
    const { local_dir, github } = settings.config.tracker;
    const { ready, problems } = await listLocalIssues(resolve(this.terminal.checkout.dir, local_dir), github.labels);
    const orders = ready.map((issue): Order => ({
      host: this.local,
      settings,
      request: { issue, authority, trigger: "cli" },
    }));
    return { orders, problems };
  }

  /** Every ready issue of both sources. */
  async ready(authority: Request["authority"]): Promise<{ orders: Order[]; problems: string[] }> {
    const { orders, problems } = await this.localOrders(this.settings, authority);
    const [, host] = await this.hosts();
    if (host === undefined) return { orders, problems };
    const settings = await currentSettings(host);
    const { labels, active_states } = settings.config.tracker.github;
    const ready = await readyRequests(
      host,
      await host.github.labelled(labels, active_states),
      settings.config,
      authority,
    );
    return { orders: [...orders, ...ready.map(({ request }) => ({ host, settings, request }))], problems };
  }
}

import type { Config } from "../config/schema.js";
import { commandsOfPlan, type Commands } from "../run/check-commands.js";
import { Workspaces } from "../workspace/workspaces.js";
import type { Host } from "./host.js";
import { preparedSandbox } from "./prepare.js";
import type { RunWriter } from "./run-writer.js";
import { requireSetupSecrets } from "./secret-variables.js";

/** The folders in which a job runs commands. A base that has moved gets its own, since its setup may differ. */
export class JobWorkspaces {
  /** The setup and CI commands in use: the plan's or, before there is a plan, the ones being tried on the base. */
  commands: Commands | null;
  private readonly opened = new Map<string, Promise<Workspaces>>();

  constructor(
    private readonly host: Pick<Host, "repo" | "machine" | "log" | "secrets" | "signal">,
    private readonly config: Config,
    private readonly writer: RunWriter,
  ) {
    this.commands = commandsOfPlan(writer.run.plan);
  }

  async forBase(baseCommit = this.writer.run.base_commit): Promise<Workspaces> {
    const opening = this.opened.get(baseCommit) ?? this.open(baseCommit);
    this.opened.set(baseCommit, opening);
    return (await opening).useCommands(this.commands);
  }

  async close(): Promise<void> {
    for (const result of await Promise.allSettled(this.opened.values())) {
      if (result.status === "fulfilled") await result.value.dispose();
    }
  }

  private async open(baseCommit: string) {
    const { host, config, writer } = this;
    const { repo, machine, log } = host;
    const { heartbeat, signal } = writer;
    const sandbox = heartbeat.watching(await machine.sandbox(config));
    const root = await machine.scratchDir(config);
    return new Workspaces({
      git: repo.git,
      sandbox,
      config,
      baseCommit,
      root,
      signal,
      log,
      cache: machine.cache,
      env: machine.env,
      prepare: async () =>
        heartbeat.watching(await heartbeat.during(preparedSandbox(host, config, writer.run.config_commit))),
      setupSecrets: () => requireSetupSecrets(host, config),
      onNotice: (notice) => writer.notice(notice),
    });
  }
}

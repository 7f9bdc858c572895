import { randomBytes } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure, messageOf, REMEDY_BY_CODE } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import { commandsOfPlan, type Commands } from "../run/check-commands.js";
import { LeaseLost } from "../state/claim.js";
import { diskFull, diskOf, isCauseOf, MB, reserveOf } from "../workspace/disk.js";
import { Workspaces } from "../workspace/workspaces.js";
import { Interruption, ProviderDown, RunHeld } from "./errors.js";
import type { Host } from "./host.js";
import { preparedSandbox } from "./prepare.js";
import type { RunWriter } from "./run-writer.js";
import { requireSetupSecrets } from "./secret-variables.js";

const BALLAST = { name: "ballast", bytes: 4 * MB };

/** Whether an error has no cause that a person could act on, so that a full disk may be behind it. */
function isUnexplained(error: unknown): boolean {
  if (error instanceof Failure) return REMEDY_BY_CODE[error.code] === "retry";
  return ![Interruption, RunHeld, ProviderDown, LeaseLost].some((kind) => error instanceof kind);
}

/** The folders in which a job runs commands. A base that has moved gets its own, since its setup may differ. */
export class JobWorkspaces {
  /** The setup and CI commands in use: the plan's or, before there is a plan, the ones being tried on the base. */
  commands: Commands | null;
  private readonly opened = new Map<string, Promise<Workspaces>>();
  private readonly roots: string[] = [];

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

  /**
   * Returns a failure that names the disk, if a full disk caused the error, and otherwise the error. It also frees the
   * ballast of a full disk, so that the work and the reason for stopping can be saved.
   */
  async blameFullDisk(error: unknown): Promise<unknown> {
    const disks = [...this.roots, tmpdir(), this.host.repo.git.dir].map(diskOf);
    const full = disks.find((disk) => isCauseOf(disk, messageOf(error)));
    if (!full) return error;
    for (const root of this.roots) await rm(join(root, BALLAST.name), { force: true });
    return isUnexplained(error) ? diskFull(full) : error;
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
    this.roots.push(root);
    // Random, because a disk that compresses would store zeros in no space.
    const ballast = randomBytes(Math.floor(Math.min(BALLAST.bytes, reserveOf(diskOf(root)).bytes)));
    await writeFile(join(root, BALLAST.name), ballast);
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

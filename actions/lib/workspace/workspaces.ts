import { randomUUID } from "node:crypto";
import { realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { whileWaiting } from "../base/waits.js";
import type { Config } from "../config/schema.js";
import { changesBetween } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Log } from "../report/log.js";
import { isProposed, type Commands } from "../run/check-commands.js";
import { Checkout, type Site } from "./checkout/checkout.js";
import { GitHistory } from "./checkout/history.js";
import { leftOut } from "./checkout/left-out.js";
import { inFreshCheckout, runChecks, type CheckOptions, type CheckReport, type CommandRunner } from "./checks.js";
import { uses } from "./ecosystems/ecosystem.js";
import { remove } from "./folders.js";
import { Project } from "./project.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { install } from "./setup/add-packages.js";
import { BaseSetup, type Warmth } from "./setup/base-setup.js";
import type { DependencyCache } from "./setup/dependency-cache.js";
import { recipeMaker } from "./setup/recipe.js";
import { Setups } from "./setup/setups.js";
import { pinsInFiles } from "./toolchains/pins.js";
import { withToolchains } from "./toolchains/provide.js";
import type { Pin } from "./toolchains/versions.js";
import type { Workbench } from "./workbench.js";

const CLEANING_UP = "removing temporary files";

export interface Worktree extends Workbench {
  /** The files as they now are, as a tree in Harness's git. */
  snapshot(): Promise<string>;
  submoduleEdits: Checkout["submoduleEdits"];
  dispose(): Promise<void>;
}

interface WorkspacesOptions {
  git: Git;
  sandbox: Sandbox;
  config: Config;
  baseCommit: string;
  /** An empty folder, which `dispose` removes. */
  root: string;
  cache: DependencyCache | null;
  signal: AbortSignal;
  log: Log;
  /** Called before anything but reading. It gives the sandbox for the commands from then on. */
  prepare?: () => Promise<Sandbox>;
  setupSecrets?: () => Record<string, string>;
  /** Where the machine's toolchains are looked for. */
  env?: NodeJS.ProcessEnv;
  /** Hears of each pinned toolchain that cannot be had. */
  onNotice?: (notice: string) => void;
}

interface Prepared {
  site: Site;
  base: BaseSetup | null;
  setups: Setups;
}

/** Every folder in which one job runs commands: the agents' worktrees, setup's templates and the checks' checkouts. */
export class Workspaces {
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly byPins = new Map<string, Promise<Sandbox>>();
  private readonly bySetup = new Map<string, Prepared>();
  private opened: Promise<Site> | undefined;
  private withServices: Promise<Sandbox> | undefined;
  private prepared: Promise<Prepared> | undefined;
  private commands: Commands | null = null;
  /** No agent has run a command. */
  private isUntouched = true;

  constructor(private readonly options: WorkspacesOptions) {
    this.signal = AbortSignal.any([options.signal, this.closing.signal]);
  }

  /** From now on, trees are set up for these commands. Until then, the config and the manifests decide. */
  use(commands: Commands | null): this {
    if (commands !== this.commands) this.prepared = undefined;
    this.commands = commands;
    return this;
  }

  /** Runs the base's setup now, so that its failure costs no model call. */
  async setUp(): Promise<void> {
    await this.whenPrepared(async ({ base }) => base?.template());
  }

  /** Read-only, without dependencies. */
  reading(commit: string): Promise<Worktree> {
    return this.perform(async (site) => this.worktree(await Checkout.create(site, commit), "read", null));
  }

  /** Writable, with dependencies in place. */
  working(commit: string): Promise<Worktree> {
    return this.whenPrepared(async ({ site, setups }) => {
      const { checkout } = await setups.checkOut(commit);
      const timeoutMs = site.config.setup.timeout_ms;
      const installHere: Workbench["install"] = (signal, additions) =>
        this.perform(() => install(checkout, setups, { timeoutMs, signal }, additions), signal);
      const { tree } = await site.history.add(commit);
      return this.worktree(checkout, "write", (await setups.recipe(tree)) && installHere);
    });
  }

  check(commit: string, commands: string[], options: CheckOptions): Promise<CheckReport> {
    return this.whenPrepared(
      async ({ site, setups }) => runChecks(setups, await this.subjectOf(site, commit), commands, options),
      options.signal,
    );
  }

  /** For the steps of CI, which share one clean checkout. */
  inCheckout<T>(commit: string, leftovers: Set<string>, use: (run: CommandRunner) => Promise<T>): Promise<T> {
    return this.whenPrepared(async ({ site, setups }) =>
      inFreshCheckout(setups, await this.subjectOf(site, commit), leftovers, use),
    );
  }

  /** Sets up the base and saves its dependencies, unless the cache has them. */
  warm(): Promise<Warmth> {
    return this.whenPrepared(async ({ base }) => (base ? base.warm() : "nothing"));
  }

  async dispose(): Promise<void> {
    this.closing.abort(new Error("The workspace was closed."));
    while (this.underWay.size > 0) await whileWaiting(CLEANING_UP, Promise.allSettled(this.underWay));
    await whileWaiting(CLEANING_UP, remove(await realpath(this.options.root).catch(() => this.options.root)));
  }

  private worktree(checkout: Checkout, access: "read" | "write", install: Workbench["install"]): Worktree {
    return {
      dir: checkout.workDir,
      commandDir: checkout.commandDir,
      sandboxed: this.options.sandbox.confined,
      notes: checkout.notes,
      submoduleEdits: () => this.track(checkout.submoduleEdits()),
      install,
      leftOut: (paths) => this.perform((site) => leftOut(site, checkout, paths)),
      run: (command, options) =>
        this.perform(() => {
          this.isUntouched = false;
          return checkout.run(command, access, options);
        }),
      snapshot: () => this.track(checkout.snapshot()),
      dispose: () => this.track(checkout.dispose()),
    };
  }

  private async subjectOf({ history }: Site, commit: string) {
    const changes = await changesBetween(this.options.git, this.options.baseCommit, commit);
    const addedFiles = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
    return { commit, tree: (await history.add(commit)).tree, addedFiles };
  }

  private whenPrepared<Result>(action: (prepared: Prepared) => Promise<Result>, own?: AbortSignal): Promise<Result> {
    return this.perform(async (site) => {
      this.signal.throwIfAborted();
      return action(await untilAborted((this.prepared ??= this.prepareFor(site, this.commands)), this.signal));
    }, own);
  }

  /** The caller's signal ends its wait even for a setup that others share, which goes on. */
  private async perform<Result>(action: (site: Site) => Promise<Result>, own?: AbortSignal): Promise<Result> {
    this.signal.throwIfAborted();
    own?.throwIfAborted();
    const work = this.track((this.opened ??= this.open()).then(action));
    try {
      return await (own ? untilAborted(work, own) : work);
    } catch (error) {
      this.signal.throwIfAborted();
      throw error;
    }
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
    return tracked;
  }

  private async open(): Promise<Site> {
    const { git, sandbox, config, baseCommit, log } = this.options;
    const root = await realpath(this.options.root);
    const history = await GitHistory.create(git, baseCommit, join(root, "history.git"), {
      config,
      log,
      signal: this.signal,
    });
    // In a partial clone this fetches the base's files in one go, before the manifests are read one by one.
    await history.add(baseCommit);
    const discard = async (dir: string) => {
      const gone = join(root, `discarded-${randomUUID()}`);
      await rename(dir, gone).catch(() => remove(dir));
      void this.track(remove(gone)).catch(() => {});
    };
    return { root, history, sandbox, config, signal: this.signal, spares: [], discard };
  }

  /** A toolchain that `prepare.command` puts on the path is the user's own choice, and no pin replaces it. */
  private async sandboxFor({ root }: Site, project: Project, commands: Commands | null): Promise<Sandbox> {
    const { config, log, env = process.env, prepare, onNotice = (notice) => log.warn(notice) } = this.options;
    const sandbox = (await (this.withServices ??= prepare?.())) ?? this.options.sandbox;
    if (config.prepare.command.includes("HARNESS_PATH")) return sandbox;
    // Gradle is large, and its wrapper downloads its own.
    const isUsed = ({ tool }: Pin) => tool !== "gradle" || uses(`${commands?.setup} ${commands?.ci}`, tool);
    const pins = [...(commands?.toolchains ?? []), ...(await pinsInFiles(project))].filter(isUsed);
    const key = JSON.stringify(pins);
    const place = {
      dir: join(root, `toolchains-${this.byPins.size}`),
      env,
      log,
      signal: this.signal,
      timeoutMs: config.setup.timeout_ms,
    };
    const equip = async () => {
      const found = await withToolchains(sandbox, pins, place);
      found.notices.forEach((notice) => onNotice(notice));
      return found.sandbox;
    };
    if (!this.byPins.has(key)) this.byPins.set(key, this.track(equip()));
    return this.byPins.get(key)!;
  }

  private async prepareFor(site: Site, commands: Commands | null): Promise<Prepared> {
    const { git, config, baseCommit, cache, log, setupSecrets = () => ({}) } = this.options;
    const project = await Project.at(git, baseCommit);
    site.sandbox = await this.sandboxFor(site, project, commands);
    const recipeFor = await recipeMaker(project, config, commands);
    const recipe = await recipeFor(project);
    const key = recipe?.key ?? "";
    const known = this.bySetup.get(key);
    if (known) return known;
    const secrets = commands?.sources.setup.kind === "model" ? () => ({}) : setupSecrets;
    const ownCache = commands && isProposed(commands) ? null : cache;
    const base = recipe && new BaseSetup(site, baseCommit, recipe, ownCache, log, secrets, () => this.isUntouched);
    const prepared = { site, base, setups: new Setups(site, git, baseCommit, base, recipeFor, log) };
    this.bySetup.set(key, prepared);
    return prepared;
  }
}

function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

import { realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { changesBetween } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Log } from "../report/log.js";
import { BaseSetup, type Warmth } from "./base-setup.js";
import { Checkout, type Site } from "./checkout.js";
import { type CheckOptions, type CheckReport, runChecks } from "./checks.js";
import type { DependencyCache } from "./dependency-cache.js";
import { remove } from "./folders.js";
import { History } from "./history.js";
import { install } from "./install.js";
import { Project } from "./project.js";
import { recipeOf } from "./recipe.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { Setups } from "./setups.js";
import type { Workbench } from "./workbench.js";

export type { DependencyCache };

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
}

interface Opened {
  site: Site;
  base: BaseSetup | null;
  setups: Setups;
}

/** Every folder in which one job runs commands: the agents' worktrees, setup's templates and the checks' checkouts. */
export class Workspaces {
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly underWay = new Set<Promise<unknown>>();
  private opened: Promise<Opened> | undefined;
  private prepared: Promise<Sandbox> | undefined;

  constructor(private readonly options: WorkspacesOptions) {
    this.signal = AbortSignal.any([options.signal, this.closing.signal]);
  }

  /** Runs the base's setup now, so that its failure costs no model call. */
  async setUp(): Promise<void> {
    await this.whenPrepared(async ({ base }) => base?.template());
  }

  /** Read-only, without dependencies. */
  reading(commit: string): Promise<Worktree> {
    return this.perform(async ({ site }) => this.worktree(await Checkout.create(site, commit), "read", null));
  }

  /** Writable, with dependencies in place. */
  working(commit: string): Promise<Worktree> {
    return this.whenPrepared(async ({ site, setups }) => {
      const { checkout } = await setups.checkOut(commit);
      const timeoutMs = site.config.setup.timeout_ms;
      const installHere = (signal?: AbortSignal) =>
        this.perform(() => install(checkout, setups, { timeoutMs, signal }), signal);
      const { tree } = await site.history.add(commit);
      return this.worktree(checkout, "write", (await setups.recipe(tree)) && installHere);
    });
  }

  check(commit: string, commands: string[], options: CheckOptions): Promise<CheckReport> {
    const { git, baseCommit } = this.options;
    return this.whenPrepared(async ({ site, setups }) => {
      const { tree } = await site.history.add(commit);
      const changes = await changesBetween(git, baseCommit, commit);
      const addedFiles = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
      return runChecks(setups, { commit, tree, addedFiles }, commands, options);
    }, options.signal);
  }

  /** Sets up the base and saves its dependencies, unless the cache has them. */
  warm(): Promise<Warmth> {
    return this.whenPrepared(async ({ base }) => (base ? base.warm() : "nothing"));
  }

  async dispose(): Promise<void> {
    this.closing.abort(new Error("The workspace was closed."));
    await Promise.allSettled(this.underWay);
    await remove(await realpath(this.options.root).catch(() => this.options.root));
  }

  private worktree(checkout: Checkout, access: "read" | "write", install: Workbench["install"]): Worktree {
    return {
      dir: checkout.workDir,
      commandDir: checkout.commandDir,
      sandboxed: this.options.sandbox.confined,
      notes: checkout.notes,
      submoduleEdits: () => this.track(checkout.submoduleEdits()),
      install,
      run: (command, options) =>
        this.perform(({ base }) => {
          base?.stopSaving();
          return checkout.run(command, access, options);
        }),
      snapshot: () => this.track(checkout.snapshot()),
      dispose: () => this.track(checkout.dispose()),
    };
  }

  private whenPrepared<Result>(action: (opened: Opened) => Promise<Result>, own?: AbortSignal): Promise<Result> {
    return this.perform(async (opened) => {
      this.signal.throwIfAborted();
      this.prepared ??= this.options.prepare?.();
      if (this.prepared) opened.site.sandbox = await untilAborted(this.prepared, this.signal);
      return action(opened);
    }, own);
  }

  /** The caller's signal ends its wait even for a setup that others share, which goes on. */
  private async perform<Result>(action: (opened: Opened) => Promise<Result>, own?: AbortSignal): Promise<Result> {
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

  private async open(): Promise<Opened> {
    const { git, sandbox, config, baseCommit, cache, log, setupSecrets = () => ({}) } = this.options;
    const root = await realpath(this.options.root);
    const history = await History.create(git, baseCommit, join(root, "history.git"), {
      config,
      log,
      signal: this.signal,
    });
    const site = { root, history, sandbox, config, signal: this.signal, spares: [] };
    // In a partial clone this fetches the base's files in one go, before the manifests are read one by one.
    await history.add(baseCommit);
    const recipe = await recipeOf(await Project.at(git, baseCommit), config);
    const base = recipe && new BaseSetup(site, baseCommit, recipe, cache, log, setupSecrets);
    return { site, base, setups: new Setups(site, git, baseCommit, base, log) };
  }
}

function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

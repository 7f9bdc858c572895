import { randomUUID } from "node:crypto";
import { realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { Memo } from "../base/once.js";
import { whileWaiting } from "../base/waits.js";
import type { Config } from "../config/schema.js";
import { changesBetween } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Log } from "../report/log.js";
import { isProposed, type Commands } from "../run/check-commands.js";
import { Checkout, type CheckoutContext } from "./checkout/checkout.js";
import { GitHistory } from "./checkout/history.js";
import { leftOut } from "./checkout/left-out.js";
import { inFreshCheckout, runChecks, type CheckOptions, type CheckReport, type CommandRunner } from "./checks.js";
import { uses } from "./ecosystems/ecosystem.js";
import { discard, remove, stampOf } from "./folders.js";
import { Project } from "./project.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { install as installIn } from "./setup/add-packages.js";
import { BaseSetup, type CacheStatus } from "./setup/base-setup.js";
import { buildBase } from "./setup/build-cache.js";
import type { DependencyCache } from "./setup/dependency-cache.js";
import { recipeMaker } from "./setup/recipe.js";
import { Setups } from "./setup/setups.js";
import { pinsInFiles } from "./toolchains/pins.js";
import { withToolchains } from "./toolchains/provide.js";
import type { Pin } from "./toolchains/versions.js";
import type { Workbench } from "./workbench.js";

const CLEANING_UP = "stopping commands";
const DELETING_MS = 500;

export interface Worktree extends Workbench {
  /** The files as they now are, as a tree in Harness's git. */
  snapshot(): Promise<string>;
  submoduleEdits: Checkout["submoduleEdits"];
  /** Waits until setup's output is in the folder. A command does so by itself. */
  setUp(): Promise<void>;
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
  /** Called once, before the first writable checkout or check. Later commands run in the sandbox that it returns. */
  prepare?: () => Promise<Sandbox>;
  setupSecrets?: () => Record<string, string>;
  /** Where the machine's toolchains are looked for. */
  env?: NodeJS.ProcessEnv;
  /** Called for each pinned toolchain that is neither present nor installable. */
  onNotice?: (notice: string) => void;
}

interface Prepared {
  context: CheckoutContext;
  base: BaseSetup | null;
  setups: Setups;
}

/** Every folder in which one job runs commands: the agents' worktrees, setup's templates and the checks' checkouts. */
export class Workspaces {
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly pending = new Set<Promise<unknown>>();
  private readonly sandboxesByPins = new Map<string, Promise<Sandbox>>();
  private readonly preparedBySetup = new Memo<Prepared>();
  private opened: Promise<CheckoutContext> | undefined;
  private preparedSandbox: Promise<Sandbox> | undefined;
  private prepared: Promise<Prepared> | undefined;
  private commands: Commands | null = null;
  private noAgentCommandRan = true;

  constructor(private readonly options: WorkspacesOptions) {
    this.signal = AbortSignal.any([options.signal, this.closing.signal]);
  }

  /** Sets the commands for which later checkouts are set up. With null, the config and the manifests decide. */
  useCommands(commands: Commands | null): this {
    if (commands !== this.commands) this.prepared = undefined;
    this.commands = commands;
    return this;
  }

  /** Starts the base's setup and its build. Whatever needs them later waits for them, and meets their failure. */
  startSetup(): void {
    this.whenPrepared(({ setups }) => setups.start()).catch(() => {});
  }

  /** Runs the base's setup, and throws if it fails. */
  async setUp(): Promise<void> {
    await this.whenPrepared(async ({ base }) => base?.template());
  }

  /** Read-only, without dependencies. */
  async openReadOnly(commit: string): Promise<Worktree> {
    const checkout = await this.perform((context) => Checkout.create(context, commit, "read"));
    let copy: Promise<Worktree> | undefined;
    const openCopy = async () => {
      const worktree = await (copy ??= this.openWritable(commit));
      await worktree.setUp();
      return worktree;
    };
    const worktree = this.worktree(checkout, "read");
    return {
      ...worktree,
      openCopy,
      async dispose() {
        await worktree.dispose();
        await (await copy?.catch(() => null))?.dispose();
      },
    };
  }

  /**
   * Writable. Setup starts now, but only the first command, or the first use of a path that the commit lacks, waits for
   * it. So an agent can read and edit meanwhile.
   */
  async openWritable(commit: string): Promise<Worktree> {
    const { git, config, baseCommit } = this.options;
    const prepared = this.prepare();
    this.startSetup();
    const checkout = await this.perform((context) => Checkout.create(context, commit));
    const recipeFor = await recipeMaker(await Project.at(git, baseCommit), config, this.commands);
    const hasSetup = (await recipeFor(await Project.at(git, commit))) !== null;

    const worktree = this.worktree(checkout, "write");
    let filling: Promise<unknown> | undefined;
    const setUp = async (signal?: AbortSignal) => {
      await this.perform(() => (filling ??= prepared.then(({ setups }) => setups.fill(checkout))), signal);
    };
    const afterFilling = async <Result>(action: () => Promise<Result>) => filling?.then(action, action) ?? action();
    const install: Workbench["install"] = async (signal, request) => {
      await setUp(signal);
      const [{ setups }, options] = [await prepared, { timeoutMs: config.setup.timeout_ms, signal }];
      return this.perform(() => installIn(checkout, setups, options, request), signal);
    };
    return {
      ...worktree,
      setUp,
      install: hasSetup ? install : null,
      reach: async (path) => void ((await stampOf(join(checkout.workDir, path))) ?? (await setUp())),
      run: async (command, options) => {
        if (!options.needsNoSetup) await setUp(options.signal);
        this.noAgentCommandRan &&= options.needsNoSetup === true;
        return worktree.run(command, options);
      },
      snapshot: () => afterFilling(() => worktree.snapshot()),
      dispose: () => afterFilling(() => worktree.dispose()),
    };
  }

  check(commit: string, commands: string[], options: CheckOptions): Promise<CheckReport> {
    return this.whenPrepared(
      async ({ context, setups }) => runChecks(setups, await this.describeCommit(context, commit), commands, options),
      options.signal,
    );
  }

  /** For the steps of CI, which share one clean checkout. */
  inCheckout<T>(commit: string, leftovers: Set<string>, action: (run: CommandRunner) => Promise<T>): Promise<T> {
    return this.whenPrepared(async ({ context, setups }) =>
      inFreshCheckout(setups, await this.describeCommit(context, commit), leftovers, action),
    );
  }

  /** Sets up the base and saves its dependencies, unless the cache has them. */
  warm(): Promise<CacheStatus> {
    return this.whenPrepared(async ({ base }) => (base ? base.warm() : "nothing"));
  }

  async dispose(): Promise<void> {
    this.closing.abort(new Error("The workspace was closed."));
    while (this.pending.size > 0) await whileWaiting(CLEANING_UP, Promise.allSettled(this.pending));
    await discard(this.options.root, DELETING_MS);
  }

  private worktree(checkout: Checkout, access: "read" | "write"): Worktree {
    return {
      dir: checkout.workDir,
      commandDir: checkout.commandDir,
      sandboxed: this.options.sandbox.confined,
      notes: checkout.notes,
      submoduleEdits: () => this.track(checkout.submoduleEdits()),
      install: null,
      setUp: () => Promise.resolve(),
      leftOut: (paths) => this.perform((context) => leftOut(context, checkout, paths)),
      run: (command, options) => this.perform(() => checkout.run(command, access, options)),
      snapshot: () => this.track(checkout.snapshot()),
      dispose: () => this.track(checkout.dispose()),
    };
  }

  private async describeCommit({ history }: CheckoutContext, commit: string) {
    const changes = await changesBetween(this.options.git, this.options.baseCommit, commit);
    const addedFiles = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
    return { commit, tree: (await history.add(commit)).tree, addedFiles };
  }

  /** For the commands that are now in use. */
  private prepare(): Promise<Prepared> {
    const { commands } = this;
    return (this.prepared ??= this.perform((context) => untilAborted(this.prepareFor(context, commands), this.signal)));
  }

  private whenPrepared<Result>(
    action: (prepared: Prepared) => Promise<Result>,
    callerSignal?: AbortSignal,
  ): Promise<Result> {
    return this.perform(async () => action(await this.prepare()), callerSignal);
  }

  /** `callerSignal` ends only this caller's wait. The work goes on, since it may be a setup that others share. */
  private async perform<Result>(
    action: (context: CheckoutContext) => Promise<Result>,
    callerSignal?: AbortSignal,
  ): Promise<Result> {
    this.signal.throwIfAborted();
    callerSignal?.throwIfAborted();
    const work = this.track((this.opened ??= this.open()).then(action));
    try {
      return await (callerSignal ? untilAborted(work, callerSignal) : work);
    } catch (error) {
      this.signal.throwIfAborted();
      throw error;
    }
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => this.pending.delete(tracked));
    this.pending.add(tracked);
    return tracked;
  }

  private async open(): Promise<CheckoutContext> {
    const { git, sandbox, config, baseCommit, log } = this.options;
    const root = await realpath(this.options.root);
    const historyOptions = { config, log, signal: this.signal };
    const history = await GitHistory.create(git, baseCommit, join(root, "history.git"), historyOptions);
    // In a partial clone this fetches the base's files in one go, before the manifests are read one by one.
    await history.add(baseCommit);
    const moveAway = async (dir: string) => {
      const gone = join(root, `discarded-${randomUUID()}`);
      await rename(dir, gone).catch(() => remove(dir));
      await discard(gone);
    };
    return { ...historyOptions, root, history, sandbox, spares: [], discard: moveAway };
  }

  /** A toolchain that `prepare.command` puts on the path is the user's own choice, and no pin replaces it. */
  private async sandboxFor({ root }: CheckoutContext, project: Project, commands: Commands | null): Promise<Sandbox> {
    const { config, log, env = process.env, prepare, onNotice = (notice) => log.warn(notice) } = this.options;
    const sandbox = (await (this.preparedSandbox ??= prepare?.())) ?? this.options.sandbox;
    if (config.prepare.command.includes("HARNESS_PATH")) return sandbox;
    // Gradle is large, and its wrapper downloads its own.
    const isUsed = ({ tool }: Pin) => tool !== "gradle" || uses(`${commands?.setup} ${commands?.ci}`, tool);
    const pins = [...(commands?.toolchains ?? []), ...(await pinsInFiles(project))].filter(isUsed);
    const key = JSON.stringify(pins);
    const provide = async () => {
      const dir = join(root, `toolchains-${this.sandboxesByPins.size}`);
      const options = { dir, env, log, signal: this.signal, timeoutMs: config.setup.timeout_ms };
      const found = await withToolchains(sandbox, pins, options);
      found.notices.forEach((notice) => onNotice(notice));
      return found.sandbox;
    };
    if (!this.sandboxesByPins.has(key)) this.sandboxesByPins.set(key, this.track(provide()));
    return this.sandboxesByPins.get(key)!;
  }

  private async prepareFor(context: CheckoutContext, commands: Commands | null): Promise<Prepared> {
    const { git, config, baseCommit, cache, setupSecrets = () => ({}) } = this.options;
    const project = await Project.at(git, baseCommit);
    context.sandbox = await this.sandboxFor(context, project, commands);
    const recipeFor = await recipeMaker(project, config, commands);
    const recipe = await recipeFor(project);
    const secrets = commands?.sources.setup.kind === "model" ? () => ({}) : setupSecrets;
    const ownCache = commands && isProposed(commands) ? null : cache;
    return this.preparedBySetup.get(recipe?.key ?? "", () => {
      const base = recipe && new BaseSetup(context, recipe, ownCache, secrets, () => this.noAgentCommandRan);
      const build = () => buildBase(context, project, (commands ? commands.ci : config.ci.command) ?? "", base);
      return Promise.resolve({ context, base, setups: new Setups(context, base, recipeFor, build) });
    });
  }
}

function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

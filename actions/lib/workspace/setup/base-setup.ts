import { Failure } from "../../base/failure.js";
import { Secrets } from "../../base/secrets.js";
import { clip } from "../../base/text.js";
import { isUnrunnable, sourceText } from "../../run/check-commands.js";
import { Checkout, type CheckoutContext } from "../checkout/checkout.js";
import type { CommandResult } from "../sandbox/sandbox.js";
import { CacheEntry, type DependencyCache } from "./dependency-cache.js";
import type { Recipe } from "./recipe.js";
import { removeSecretCopies } from "./secret-copies.js";
import { Template } from "./template.js";

export type CacheStatus = "saved" | "present" | "nothing" | "read-only";

const FAILURE_OUTPUT_LENGTH = 3_000;

export async function runSetup(
  checkout: Checkout,
  recipe: Recipe,
  { config, log }: CheckoutContext,
  env: Record<string, string> = {},
): Promise<CommandResult> {
  log.info(`Setting up: ${recipe.command}`);
  const result = await checkout.run(recipe.script, "install", { timeoutMs: config.setup.timeout_ms, env });
  const secrets = new Secrets();
  for (const value of Object.values(env)) secrets.add(value);
  const output = secrets.redact(result.output);
  log.detail("Setup output", output);
  return { ...result, output };
}

export function howItEnded({ timedOut, exitCode }: CommandResult, section: "setup" | "prepare" = "setup"): string {
  if (timedOut) return `ran past \`${section}.timeout_ms\``;
  return exitCode === null ? "was killed" : `exited with ${exitCode}`;
}

const TRANSIENT_ERROR =
  /\b(E?TIMEDOUT|ECONNRESET|timed out|E?(429|50[0234]) [A-Z]\w+|(status|code|error):? E?(429|50[0234]))\b/i;
const PERMANENT_ERROR = new RegExp(
  [
    String.raw`\bE?40[134]\b|\b(ETARGET|ERESOLVE|EUSAGE|EJSONPARSE|EBADPLATFORM)\b|ERR_PNPM_(OUTDATED|NO_|UNSUPPORTED)`,
    "no matching (distribution|version|package)|no solution found|could not find artifact|was not found in any of|unknown revision",
    "lock ?file .*(needs to be updated|had changes|would have been modified)|changed significantly|incompatible with this module",
    "unknown (option|command|argument)|unexpected argument|no such (option|file or directory)|syntax ?error",
  ].join("|"),
  "i",
);

/** Setup failed on the base. It is tried again unless its output shows that nothing would change. */
export class SetupFailure extends Failure {
  /** True when a registry or the network is at fault, not the command. */
  readonly isNetworkFault: boolean;
  override readonly isFinal: boolean;

  constructor({ command, source }: Recipe, result: CommandResult) {
    const advice =
      source.kind === "config"
        ? "`setup.command` in .github/harness.yml must be what installs this repository's dependencies"
        : `Harness's guess may be wrong: the command was ${sourceText(source)}. Set \`setup.command\` in ` +
          ".github/harness.yml to what installs this repository's dependencies";
    super(
      "setup_failed",
      `Setup (\`${command}\`) ${howItEnded(result)} on the base branch.\n${advice}, or "" for none. Its output:\n\n` +
        clip(result.output, FAILURE_OUTPUT_LENGTH),
    );
    const ending = result.output.slice(-FAILURE_OUTPUT_LENGTH);
    this.isNetworkFault = TRANSIENT_ERROR.test(ending);
    this.isFinal = !this.isNetworkFault && (isUnrunnable(result.exitCode) || PERMANENT_ERROR.test(ending));
  }
}

/** The setup of the untouched base: the only one that is given secrets, and that the cache reads or writes. */
export class BaseSetup {
  private outcome: Promise<{ template: Template; cacheStatus: CacheStatus }> | undefined;

  constructor(
    private readonly context: CheckoutContext,
    readonly recipe: Recipe,
    private readonly cache: DependencyCache | null,
    private readonly secrets: () => Record<string, string>,
    /** A model's command could have tampered with the files, so nothing is saved to the cache once one has run. */
    private readonly maySave: () => boolean,
  ) {}

  async template(): Promise<Template> {
    return (await (this.outcome ??= this.build())).template;
  }

  async warm(): Promise<CacheStatus> {
    if (!this.cache) return "nothing";
    if (!this.outcome) {
      const checkout = await this.checkOutBase();
      const entry = await CacheEntry.of(this.cache, this.recipe, checkout, this.context);
      await checkout.dispose();
      if (await entry.exists()) return "present";
    }
    return (await (this.outcome ??= this.build())).cacheStatus;
  }

  private checkOutBase(): Promise<Checkout> {
    return Checkout.create(this.context, this.context.history.repository.baseCommit);
  }

  private async build(): Promise<{ template: Template; cacheStatus: CacheStatus }> {
    const { context, recipe } = this;
    const { log } = context;
    const secrets = this.secrets();
    let checkout = await this.checkOutBase();
    const entry = this.cache && (await CacheEntry.of(this.cache, recipe, checkout, context));
    const isRestored = await entry?.restoreTo(checkout);
    let result = await runSetup(checkout, recipe, context, secrets);
    if (isRestored && result.exitCode !== 0 && !result.timedOut) {
      log.warn("Setup failed over the cached dependencies, so it runs again without them.");
      await checkout.dispose();
      checkout = await this.checkOutBase();
      result = await runSetup(checkout, recipe, context, secrets);
    }
    if (result.exitCode !== 0) throw new SetupFailure(recipe, result);
    const removed = await removeSecretCopies(checkout, Object.values(secrets));
    if (removed.length > 0) log.detail("Left out of setup's results, for holding a secret", removed.join("\n"));
    const template = await Template.of(checkout, context.sandbox.confined);
    if (isRestored) return { template, cacheStatus: "present" };
    const isSaved = this.maySave() && (await entry?.save(template));
    return { template, cacheStatus: isSaved ? "saved" : "read-only" };
  }
}

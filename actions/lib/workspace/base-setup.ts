import type { Log } from "../report/log.js";
import { clip } from "../run/clip.js";
import { Failure } from "../run/failure.js";
import { Secrets } from "../run/secrets.js";
import { Checkout, type Site } from "./checkout.js";
import { CacheEntry, type DependencyCache } from "./dependency-cache.js";
import type { Recipe } from "./recipe.js";
import { removeSecretCopies } from "./secret-copies.js";
import { Template } from "./template.js";
import type { CommandResult } from "./workbench.js";

export type Warmth = "saved" | "present" | "nothing" | "read-only";

const FAILURE_OUTPUT_LENGTH = 3_000;

export async function runSetup(
  checkout: Checkout,
  recipe: Recipe,
  site: Site,
  log: Log,
  env: Record<string, string> = {},
): Promise<CommandResult> {
  log.info(`Setting up: ${recipe.command}`);
  const result = await checkout.run(recipe.script, "install", { timeoutMs: site.config.setup.timeout_ms, env });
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

/** The setup of the untouched base: the only one that is given secrets, and that the cache reads or writes. */
export class BaseSetup {
  private outcome: Promise<{ template: Template; warmth: Warmth }> | undefined;
  private isTrusted = true;

  constructor(
    private readonly site: Site,
    private readonly commit: string,
    readonly recipe: Recipe,
    private readonly cache: DependencyCache | null,
    private readonly log: Log,
    private readonly secrets: () => Record<string, string>,
  ) {}

  async template(): Promise<Template> {
    return (await (this.outcome ??= this.build())).template;
  }

  async warm(): Promise<Warmth> {
    if (!this.cache) return "nothing";
    if (!this.outcome) {
      const checkout = await Checkout.create(this.site, this.commit);
      const entry = await CacheEntry.of(this.cache, this.recipe, checkout, this.site, this.log);
      await checkout.dispose();
      if (await entry.exists()) return "present";
    }
    return (await (this.outcome ??= this.build())).warmth;
  }

  /** An entry is as trusted as its writer, so nothing is saved once a model's command has run. */
  stopSaving(): void {
    this.isTrusted = false;
  }

  private async build(): Promise<{ template: Template; warmth: Warmth }> {
    const { site, commit, recipe, log } = this;
    const secrets = this.secrets();
    let checkout = await Checkout.create(site, commit);
    const entry = this.cache && (await CacheEntry.of(this.cache, recipe, checkout, site, log));
    const isRestored = await entry?.restoreTo(checkout);
    let result = await runSetup(checkout, recipe, site, log, secrets);
    if (isRestored && result.exitCode !== 0 && !result.timedOut) {
      log.warn("Setup failed over the cached dependencies, so it runs again without them.");
      await checkout.dispose();
      checkout = await Checkout.create(site, commit);
      result = await runSetup(checkout, recipe, site, log, secrets);
    }
    if (result.exitCode !== 0) {
      throw new Failure(
        "setup_failed",
        `Setup (\`${recipe.command}\`) ${howItEnded(result)} on the base branch. \`setup.command\` in ` +
          `.github/harness.yml must be what installs this repository's dependencies, or "" for none. Its output:\n\n` +
          clip(result.output, FAILURE_OUTPUT_LENGTH),
      );
    }
    const removed = await removeSecretCopies(checkout, Object.values(secrets));
    if (removed.length > 0) log.detail("Left out of setup's results, for holding a secret", removed.join("\n"));
    const template = await Template.of(checkout, site.sandbox.confined);
    if (isRestored) return { template, warmth: "present" };
    const isSaved = this.isTrusted && (await entry?.save(template));
    return { template, warmth: isSaved ? "saved" : "read-only" };
  }
}

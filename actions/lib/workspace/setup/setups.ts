import { Memo, once } from "../../base/once.js";
import { Checkout, type CheckoutContext } from "../checkout/checkout.js";
import { Project } from "../project.js";
import type { CommandResult } from "../sandbox/sandbox.js";
import { howItEnded, runSetup, type BaseSetup } from "./base-setup.js";
import { copyDownloads } from "./dependency-cache.js";
import type { Recipe } from "./recipe.js";
import { Template } from "./template.js";

interface Setup {
  key: string;
  tree: string;
  /** A `CommandResult` means that setup failed. */
  outcome: Promise<Template | CommandResult>;
  users: number;
}

/** Idle setups are limited because each holds all dependencies, and a setup that builds source is redone per commit. */
const MAX_IDLE_SETUPS = 3;

/** Runs setup once for each set of manifests, and hands out copies. */
export class Setups {
  private readonly recipes = new Memo<Recipe | null>();
  private readonly setups = new Set<Setup>();
  private readonly buildCache = once(() => this.build());

  constructor(
    private readonly context: CheckoutContext,
    private readonly base: BaseSetup | null,
    private readonly recipeFor: (project: Project) => Promise<Recipe | null>,
    /** Resolves to the folder of the base's build cache, if it has one. */
    private readonly build: () => Promise<string | null>,
  ) {}

  /** Sets up the base and builds it, unless that is done. */
  async start(): Promise<void> {
    await this.base?.template();
    await this.buildCache();
  }

  recipe(tree: string): Promise<Recipe | null> {
    return this.recipes.get(tree, () => Project.at(this.context.history.repository.git, tree).then(this.recipeFor));
  }

  /** A check's checkout, with the commit's dependencies. If its setup fails, it gets the base's, and `failure` is set. */
  async checkOut(commit: string): Promise<{ checkout: Checkout; failure: CommandResult | null }> {
    await this.start();
    const checkout = await Checkout.create(this.context, commit);
    return { checkout, failure: await this.fill(checkout, { isCheck: true }) };
  }

  /** Does the same for a checkout that exists, and returns the failure. */
  async fill(checkout: Checkout, use = { isCheck: false }): Promise<CommandResult | null> {
    const { commit } = checkout;
    const base = await this.base?.template();
    checkout.buildCache = await this.buildCache();
    const { tree } = await this.context.history.add(commit);
    const recipe = await this.recipe(tree);
    const ownSetup = recipe && !(await this.canUseBase(recipe, tree)) ? await this.acquire(recipe, commit, tree) : null;
    try {
      const outcome = ownSetup ? await ownSetup.outcome : recipe && base;
      if (!outcome) return null;
      if (outcome instanceof Template) {
        await outcome.copyTo(checkout, use);
        return null;
      }
      await base?.copyDependenciesTo(checkout);
      return outcome;
    } finally {
      if (ownSetup) await this.release(ownSetup);
    }
  }

  private async canUseBase(recipe: Recipe, tree: string): Promise<boolean> {
    if (this.base?.recipe.key !== recipe.key) return false;
    const { builtSource } = await this.base.template();
    const { history } = this.context;
    return !builtSource || tree === (await history.add(history.repository.baseCommit)).tree;
  }

  private async acquire(recipe: Recipe, commit: string, tree: string): Promise<Setup> {
    for (const setup of this.setups) {
      if (setup.key !== recipe.key) continue;
      const outcome = await setup.outcome;
      const isReusable = setup.tree === tree || (outcome instanceof Template && !outcome.builtSource);
      if (!isReusable || !this.setups.has(setup)) continue;
      setup.users += 1;
      return setup;
    }
    const setup = { key: recipe.key, tree, outcome: this.setUp(recipe, commit), users: 1 };
    this.setups.add(setup);
    return setup;
  }

  private async release(released: Setup): Promise<void> {
    released.users -= 1;
    const surplus = [...this.setups].filter(({ users }) => users === 0).slice(0, -MAX_IDLE_SETUPS);
    for (const setup of surplus) this.setups.delete(setup);
    for (const setup of surplus) {
      const outcome = await setup.outcome;
      if (outcome instanceof Template) await outcome.dispose();
    }
  }

  private async setUp(recipe: Recipe, commit: string): Promise<Template | CommandResult> {
    const checkout = await Checkout.create(this.context, commit);
    const base = await this.base?.template();
    // Start from the base's dependencies if the manifests are the same, since only the build output is new. Do so too
    // if setup has secrets: this run does not get them, so it could not fetch a private package again.
    if (recipe.key === this.base?.recipe.key || this.context.config.setup.secrets.length > 0)
      await base?.copyDependenciesTo(checkout);
    else if (base) await copyDownloads(base.checkout.homeDir, checkout.homeDir);
    const result = await runSetup(checkout, recipe, this.context);
    if (result.exitCode === 0) return Template.of(checkout, this.context.sandbox.confined);
    await checkout.dispose();
    const heading = `Setup (\`${recipe.command}\`) ${howItEnded(result)} on this commit, so the command did not run.`;
    return { ...result, output: `${heading}\n${result.output}` };
  }
}

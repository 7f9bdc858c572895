import type { Git } from "../../git/git.js";
import type { Log } from "../../report/log.js";
import { Checkout, type Site } from "../checkout/checkout.js";
import { Project } from "../project.js";
import type { CommandResult } from "../sandbox/sandbox.js";
import { howItEnded, runSetup, type BaseSetup } from "./base-setup.js";
import { copyDownloads } from "./dependency-cache.js";
import type { Recipe } from "./recipe.js";
import { Template } from "./template.js";

interface Setup {
  key: string;
  tree: string;
  /** The result stands for a failure. */
  outcome: Promise<Template | CommandResult>;
  users: number;
}

/** Each holds all dependencies, and a setup that builds source needs a new one for every commit. */
const MAX_IDLE_SETUPS = 3;

/** Runs setup once for each set of manifests, and hands out copies. */
export class Setups {
  private readonly recipes = new Map<string, Promise<Recipe | null>>();
  private readonly setups = new Set<Setup>();

  constructor(
    private readonly site: Site,
    private readonly git: Git,
    private readonly baseCommit: string,
    private readonly base: BaseSetup | null,
    private readonly recipeFor: (project: Project) => Promise<Recipe | null>,
    private readonly log: Log,
  ) {}

  recipe(tree: string): Promise<Recipe | null> {
    const recipe = this.recipes.get(tree) ?? Project.at(this.git, tree).then(this.recipeFor);
    this.recipes.set(tree, recipe);
    return recipe;
  }

  /** A checkout with the commit's dependencies or, beside its setup's failure, with the base's. */
  async checkOut(commit: string): Promise<{ checkout: Checkout; failure: CommandResult | null }> {
    const base = await this.base?.template();
    const { tree } = await this.site.history.add(commit);
    const recipe = await this.recipe(tree);
    const ownSetup = recipe && !(await this.baseServes(recipe, tree)) ? await this.acquire(recipe, commit, tree) : null;
    try {
      const outcome = ownSetup ? await ownSetup.outcome : recipe && base;
      const checkout = await Checkout.create(this.site, commit);
      if (!outcome) return { checkout, failure: null };
      if (outcome instanceof Template) {
        await outcome.copyTo(checkout);
        return { checkout, failure: null };
      }
      await base?.copyDependenciesTo(checkout);
      return { checkout, failure: outcome };
    } finally {
      if (ownSetup) await this.release(ownSetup);
    }
  }

  private async baseServes(recipe: Recipe, tree: string): Promise<boolean> {
    if (this.base?.recipe.key !== recipe.key) return false;
    const { builtSource } = await this.base.template();
    return !builtSource || tree === (await this.site.history.add(this.baseCommit)).tree;
  }

  private async acquire(recipe: Recipe, commit: string, tree: string): Promise<Setup> {
    for (const setup of this.setups) {
      if (setup.key !== recipe.key) continue;
      const outcome = await setup.outcome;
      const serves = setup.tree === tree || (outcome instanceof Template && !outcome.builtSource);
      if (!serves || !this.setups.has(setup)) continue;
      setup.users += 1;
      return setup;
    }
    const setup = { key: recipe.key, tree, outcome: this.build(recipe, commit), users: 1 };
    this.setups.add(setup);
    return setup;
  }

  private async release(released: Setup): Promise<void> {
    released.users -= 1;
    const surplus = [...this.setups].filter(({ users }) => users === 0).slice(0, -MAX_IDLE_SETUPS);
    for (const setup of surplus) this.setups.delete(setup);
    for (const setup of surplus) {
      const outcome = await setup.outcome;
      if (outcome instanceof Template) await outcome.checkout.dispose();
    }
  }

  private async build(recipe: Recipe, commit: string): Promise<Template | CommandResult> {
    const checkout = await Checkout.create(this.site, commit);
    const base = await this.base?.template();
    // With the base's manifests, only what setup builds is new. And without the secrets, no private package can be
    // fetched again.
    if (recipe.key === this.base?.recipe.key || this.site.config.setup.secrets.length > 0)
      await base?.copyDependenciesTo(checkout);
    else if (base) await copyDownloads(base.checkout.homeDir, checkout.homeDir);
    const result = await runSetup(checkout, recipe, this.site, this.log);
    if (result.exitCode === 0) return Template.of(checkout, this.site.sandbox.confined);
    await checkout.dispose();
    const heading = `Setup (\`${recipe.command}\`) ${howItEnded(result)} on this commit, so the command did not run.`;
    return { ...result, output: `${heading}\n${result.output}` };
  }
}

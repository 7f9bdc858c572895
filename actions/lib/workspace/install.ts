import { addCommand } from "./add-packages.js";
import type { Checkout } from "./checkout.js";
import { recordsDependencies } from "./path-kinds.js";
import type { Setups } from "./setups.js";
import type { Additions, CommandOptions, CommandResult, Refusal } from "./workbench.js";

/**
 * Adds packages, or installs what the manifests now name.
 * Manifests and lock files that it changes belong to the work; its build output does not.
 */
export async function install(
  checkout: Checkout,
  setups: Setups,
  options: CommandOptions,
  additions?: Additions,
): Promise<CommandResult | Refusal> {
  const recipe = await setups.recipe(await checkout.snapshot());
  if (!recipe) return { refusal: "No manifest names anything to install." };
  const script = additions ? addCommand(checkout.workDir, additions, recipe.command) : recipe.updateScript;
  if (typeof script !== "string") return script;
  const before = new Set([...(await checkout.newFiles()), ...(await checkout.changedFiles())]);
  const result = await checkout.run(script, "install", options);
  const isOutput = (path: string) => !before.has(path) && !recordsDependencies(path);
  checkout.leaveOut((await checkout.newFiles()).filter(isOutput));
  await checkout.leaveOutUntilWritten((await checkout.index.modified()).filter(isOutput));
  return result;
}

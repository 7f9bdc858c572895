import type { Checkout } from "./checkout.js";
import { recordsDependencies } from "./path-kinds.js";
import type { Setups } from "./setups.js";
import type { CommandOptions, CommandResult } from "./workbench.js";

/** Installs what the manifests now name. Lock files that it changes belong to the work; its build output does not. */
export async function install(checkout: Checkout, setups: Setups, options: CommandOptions): Promise<CommandResult> {
  const recipe = await setups.recipe(await checkout.snapshot());
  if (!recipe) {
    return { exitCode: 1, timedOut: false, output: "No manifest names anything to install.", durationMs: 0 };
  }
  const before = new Set([...(await checkout.newFiles()), ...(await checkout.changedFiles())]);
  const result = await checkout.run(recipe.updateScript, "install", options);
  const isOutput = (path: string) => !before.has(path) && !recordsDependencies(path);
  checkout.leaveOut((await checkout.newFiles()).filter(isOutput));
  await checkout.leaveOutUntilWritten((await checkout.index.modified()).filter(isOutput));
  return result;
}

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Checkout } from "../checkout/checkout.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import type { PackageManager, Registry } from "../ecosystems/ecosystem.js";
import { recordsDependencies } from "../path-kinds.js";
import type { CommandOptions, CommandResult } from "../sandbox/sandbox.js";
import type { InstallRefusal, PackageRequest } from "../workbench.js";
import type { Setups } from "./setups.js";

/** npm and pip take a name that ends like this for a file. */
const ARCHIVE = /\.(tgz|tar|tbz|txz|tlz|zip|whl|tar\.\w+)(\[.*)?$/i;
const REGISTRIES = ECOSYSTEMS.flatMap(({ registry }) => registry ?? []);

/** The nearest lock file decides, since a workspace's members share one. With no lock file, the setup command does. */
function managerOf({ managers }: Registry, has: (path: string) => boolean, folder: string, setup: string) {
  // `uv pip install` works on a project that uv does not manage.
  const isUsed = ({ program }: PackageManager) => new RegExp(`(^|[\\s;&|(])${program}( (?!pip )|$)`, "m").test(setup);
  for (let dir = folder; ; dir = posix.dirname(dir)) {
    const locked = managers.filter(({ lockFiles }) => lockFiles?.some((name) => has(posix.join(dir, name))));
    const manager = locked.findLast(isUsed) ?? locked[0];
    if (manager) return manager;
    if (dir === ".") return managers.findLast(isUsed) ?? managers[0];
  }
}

/** The command with which the repository's own package manager installs packages and records them. */
export function addCommand(
  workDir: string,
  { packages, dev, path }: PackageRequest,
  setup: string,
): string | InstallRefusal {
  const has = (file: string) => existsSync(join(workDir, file));
  const found = REGISTRIES.flatMap((registry) => {
    const inFolder = registry.manifests.map((name) => posix.join(path, name));
    const manifest = registry.manifests.includes(posix.basename(path)) && has(path) ? path : inFolder.find(has);
    return manifest ? [{ registry, manifest }] : [];
  });
  if (found.length === 0) {
    return {
      refusal:
        `Found no manifest at \`${path}\` that install can add to. Set path to the folder that has one, ` +
        "or edit the manifest yourself and call install with no packages.",
    };
  }

  const [chosen, ...others] = found.filter(({ registry }) =>
    packages.every((name) => registry.name.test(name) && !ARCHIVE.test(name)),
  );
  if (!chosen) {
    const examples = found.map(({ registry }) => registry.example).join(" or ");
    return { refusal: `Give each package as one word, like ${examples}: no option, URL or path.` };
  }
  // The same name in another registry is another package.
  if (others.length > 0) {
    return { refusal: `Set path to ${[chosen, ...others].map(({ manifest }) => manifest).join(" or ")}.` };
  }

  const folder = posix.dirname(chosen.manifest);
  const { program, add } = managerOf(chosen.registry, has, folder, setup);
  if (!add) {
    const steps = `Add ${packages.join(", ")} to ${chosen.manifest} yourself, then call install with no packages.`;
    return { refusal: `Nothing was installed: ${program} cannot record a dependency. ${steps}` };
  }
  return `cd ${shellWord(`./${folder}`)} && ${add(packages.map(shellWord).join(" "), dev, setup)}`;
}

/**
 * Adds packages, or installs what the manifests now name.
 * Manifests and lock files that it changes belong to the work; its build output does not.
 */
export async function install(
  checkout: Checkout,
  setups: Setups,
  options: CommandOptions,
  request?: PackageRequest,
): Promise<CommandResult | InstallRefusal> {
  const recipe = await setups.recipe(await checkout.snapshot());
  if (!recipe) return { refusal: "No manifest names anything to install." };
  const script = request ? addCommand(checkout.workDir, request, recipe.command) : recipe.updateScript;
  if (typeof script !== "string") return script;
  const before = new Set([...(await checkout.newFiles()), ...(await checkout.changedFiles())]);
  const result = await checkout.run(script, "install", options);
  const isOutput = (path: string) => !before.has(path) && !recordsDependencies(path);
  checkout.leaveOut((await checkout.newFiles()).filter(isOutput));
  await checkout.leaveOutUntilWritten((await checkout.index.modified()).filter(isOutput));
  return result;
}

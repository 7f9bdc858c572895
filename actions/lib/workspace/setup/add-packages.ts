import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Checkout } from "../checkout/checkout.js";
import { recordsDependencies } from "../path-kinds.js";
import type { CommandOptions, CommandResult } from "../sandbox/sandbox.js";
import type { Additions, InstallRefusal } from "../workbench.js";
import type { Setups } from "./setups.js";

interface Manager {
  program: string;
  lockFiles?: string[];
  /** The command, given the packages as shell words. A manager that cannot record a package has none. */
  add?: (words: string, dev: boolean, setup: string) => string;
}

interface Registry {
  manifests: string[];
  /** A name with an optional version. It admits no option, URL, path or shorthand for a git repository. */
  name: RegExp;
  example: string;
  /** The first is the usual one. */
  managers: [Manager, ...Manager[]];
}

/** npm and pip take a name that ends like this for a file. */
const ARCHIVE = /\.(tgz|tar|tbz|txz|tlz|zip|whl|tar\.\w+)(\[.*)?$/i;
const NPM_SETUP_OPTIONS = /(?<= )--(no-package-lock|legacy-peer-deps|ignore-scripts|force)(?![\w=-])/g;

const adds = (command: string, devOption: string) => (words: string, dev: boolean) =>
  `${command}${dev ? ` ${devOption}` : ""} ${words}`;

const REGISTRIES: Registry[] = [
  {
    manifests: ["package.json"],
    name: /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=*+-]*)?$/,
    example: "@scope/name@^1.2",
    managers: [
      {
        program: "npm",
        lockFiles: ["package-lock.json", "npm-shrinkwrap.json"],
        add: (words, dev, setup) =>
          adds(["npm install", ...(setup.match(NPM_SETUP_OPTIONS) ?? [])].join(" "), "--save-dev")(words, dev),
      },
      // At the root of a workspace, pnpm and Yarn 1 refuse without an option that is an error elsewhere.
      {
        program: "pnpm",
        lockFiles: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
        add: adds("pnpm add $([ -f pnpm-workspace.yaml ] && echo -w)", "--save-dev"),
      },
      {
        program: "yarn",
        lockFiles: ["yarn.lock"],
        add: adds("yarn add $([[ $(yarn --version) = 1.* ]] && echo -W)", "--dev"),
      },
      { program: "bun", lockFiles: ["bun.lock", "bun.lockb"], add: adds("bun add", "--dev") },
    ],
  },
  {
    manifests: ["requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "requirements-dev.txt", "Pipfile"],
    name: /^\w[\w.-]*(\[[\w,.-]+\])?([<>=!~]=?\d[\w.*+!,<>=~-]*)?$/,
    example: "name[extra]>=1.2",
    managers: [
      { program: "pip" },
      { program: "uv", lockFiles: ["uv.lock"], add: adds("uv add", "--dev") },
      { program: "poetry", lockFiles: ["poetry.lock"], add: adds("poetry add", "--group dev") },
      { program: "pdm", lockFiles: ["pdm.lock"], add: adds("pdm add", "--dev") },
    ],
  },
  {
    manifests: ["go.mod"],
    name: /^([a-z\d][a-z\d-]*\.)+[a-z]+(\/\w[\w.~-]*)+(@\w[\w.+-]*)?$/,
    example: "golang.org/x/text@v0.14.0",
    managers: [
      {
        program: "go",
        // `go mod tidy` would remove a module that nothing imports yet.
        add: (words) =>
          `go get ${words} && echo "Once the code imports it, call install with no packages to tidy go.mod."`,
      },
    ],
  },
  {
    manifests: ["Cargo.toml"],
    name: /^\w[\w-]*(@[\d^~<>=*][\w.,^~<>=*+-]*)?$/,
    example: "name@1.2",
    managers: [{ program: "cargo", add: (words, dev) => `${adds("cargo add", "--dev")(words, dev)} && cargo fetch` }],
  },
  {
    manifests: ["pom.xml", "build.gradle", "build.gradle.kts"],
    name: /^\w[\w.-]*(:[\w.+-]+)*$/,
    example: "group:artifact:1.2",
    managers: [{ program: "Maven or Gradle" }],
  },
];

/** The nearest lock file tells, since a workspace's members share one. Without one, the setup command does. */
function managerOf({ managers }: Registry, has: (path: string) => boolean, folder: string, setup: string): Manager {
  // `uv pip install` works on a project that uv does not manage.
  const isUsed = ({ program }: Manager) => new RegExp(`(^|[\\s;&|(])${program}( (?!pip )|$)`, "m").test(setup);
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
  { packages, dev, path }: Additions,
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
  additions?: Additions,
): Promise<CommandResult | InstallRefusal> {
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

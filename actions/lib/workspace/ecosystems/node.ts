import { z } from "zod";
import type { Project } from "../project.js";
import { addWith, uses, valuesUnder, type Ecosystem, type Registry } from "./ecosystem.js";

const CI_SCRIPTS = ["build", "lint", "typecheck", "test"];

const LOCK_FILES = {
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
};
type Manager = keyof typeof LOCK_FILES;

const MEMBERS_TESTS: Partial<Record<Manager, string>> = {
  npm: "npm test --workspaces --if-present",
  pnpm: "pnpm run -r --if-present test",
  bun: "bun run --filter '*' test",
};

const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  workspaces: z.unknown().optional(),
  scripts: z.record(z.string(), z.unknown()).catch({}),
});

async function readManifest(project: Project): Promise<z.infer<typeof manifestSchema>> {
  const text = await project.read("package.json");
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    // The package manager reports a broken manifest better, and to the agent who can mend it.
    return { packageManager: "", scripts: {} };
  }
}

/** The package manager that `package.json` pins. */
async function pinnedManager(project: Project): Promise<{ name: Manager; version: string } | null> {
  const { packageManager } = await readManifest(project);
  const [, name, version] = /^(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+[\w.-]*)/.exec(packageManager) ?? [];
  return name && version ? { name: name as Manager, version } : null;
}

async function managerOf(project: Project): Promise<Manager> {
  const pinned = await pinnedManager(project);
  if (pinned) return pinned.name;
  if (project.has("pnpm-lock.yaml", "pnpm-workspace.yaml")) return "pnpm";
  if (project.has("yarn.lock")) return "yarn";
  return project.has(...LOCK_FILES.bun, "bunfig.toml") && !project.has(...LOCK_FILES.npm) ? "bun" : "npm";
}

async function installCommand(project: Project, manager: Manager): Promise<string> {
  const isLocked = project.has(...LOCK_FILES[manager]);
  if (manager === "npm") return isLocked ? "npm ci" : "npm install --no-package-lock";
  if (!isLocked) return `${manager} install`;
  return manager === "yarn" && (await isModernYarn(project))
    ? "yarn install --immutable"
    : `${manager} install --frozen-lockfile`;
}

async function checksOf(project: Project, manager: Manager): Promise<string[]> {
  const { scripts, workspaces } = await readManifest(project);
  const defined = CI_SCRIPTS.filter((name) => {
    const script = scripts[name];
    return typeof script === "string" && !script.includes("no test specified");
  });
  // `bun test` is Bun's own runner, not the script.
  const checks = defined.map((name) =>
    name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`,
  );
  if (defined.includes("test")) return checks;
  const hasMembers = workspaces !== undefined || project.has("pnpm-workspace.yaml");
  const own = manager === "bun" && project.find(/\.(test|spec)\.[jt]sx?$/).length > 0 && "bun test";
  const tests = own || (hasMembers && MEMBERS_TESTS[manager]);
  return tests ? [...checks, tests] : checks;
}

async function isModernYarn(project: Project): Promise<boolean> {
  return /^__metadata:/m.test(await project.read("yarn.lock"));
}

/** Without a pin, the lock file's format tells which pnpm wrote it. */
async function usualVersion(project: Project, name: string): Promise<string> {
  if (name === "yarn") return "1";
  const [, format = ""] = /^lockfileVersion: '?(\d+)/.exec(await project.read("pnpm-lock.yaml")) ?? [];
  return { 5: "7", 6: "8" }[format] ?? "10";
}

async function installManager(project: Project, name: string): Promise<string> {
  const pinned = await pinnedManager(project);
  const install = (spec: string) => `npm install --global --prefix "$HOME/.local" --loglevel error ${spec}`;
  if (pinned?.name === name) {
    return install(
      `${name === "yarn" && !pinned.version.startsWith("1.") ? "@yarnpkg/cli-dist" : name}@${pinned.version}`,
    );
  }
  const version = await usualVersion(project, name);
  const usual = install(`${name}@${version}`);
  return name === "pnpm" && version !== "10" ? usual : `type ${name} >/dev/null 2>&1 || ${usual}`;
}

/** In the sandbox the home is a mount of its own, so pnpm would put its store among the repository's files. */
const PNPM_STORE = 'pnpm config set --global store-dir "$HOME/.local/share/pnpm/store"';

const NPM_SETUP_OPTIONS = /(?<= )--(no-package-lock|legacy-peer-deps|ignore-scripts|force)(?![\w=-])/g;

const registry: Registry = {
  manifests: ["package.json"],
  name: /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=*+-]*)?$/,
  example: "@scope/name@^1.2",
  managers: [
    {
      program: "npm",
      lockFiles: LOCK_FILES.npm,
      add: (words, dev, setup) =>
        addWith(["npm install", ...(setup.match(NPM_SETUP_OPTIONS) ?? [])].join(" "), "--save-dev")(words, dev),
    },
    // At the root of a workspace, pnpm and Yarn 1 require an option that is an error anywhere else.
    {
      program: "pnpm",
      lockFiles: [...LOCK_FILES.pnpm, "pnpm-workspace.yaml"],
      add: addWith("pnpm add $([ -f pnpm-workspace.yaml ] && echo -w)", "--save-dev"),
    },
    {
      program: "yarn",
      lockFiles: LOCK_FILES.yarn,
      add: addWith("yarn add $([[ $(yarn --version) = 1.* ]] && echo -W)", "--dev"),
    },
    { program: "bun", lockFiles: LOCK_FILES.bun, add: addWith("bun add", "--dev") },
  ],
};

export const node: Ecosystem = {
  manifests: ["package.json"],
  inputs: [
    ...["pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "patches/", "*.prisma"],
    ...[".nvmrc", ".node-version"],
  ],
  dependenciesIn: (path, text) =>
    /(^|\/)package\.json$/.test(path)
      ? valuesUnder(JSON.parse(text), /^(dev|peer|optional)?dependencies$/i).flatMap(Object.keys)
      : [],
  lockFiles: Object.values(LOCK_FILES).flat(),
  dependencies: ["node_modules", ".pnp.*", ".yarn", ".pnpm-store", "**/.husky/_"],
  neverCommitted: ["node_modules", ".nyc_output", ".eslintcache"],
  downloads: [
    ".npm/_cacache",
    ".local/share/pnpm/store",
    ".cache/pnpm",
    ".cache/yarn",
    ".yarn/berry/cache",
    ".bun/install/cache",
  ],
  env: {
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
    YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
  },
  offlineEnv: { npm_config_offline: "true" },
  registry,
  unlock: [
    [/\b(npm|bun) ci\b/g, "$1 install"],
    [/\b(pnpm i(?:nstall)?\b[^&;|\n)]*?)( --frozen-lockfile|(?= *($|[&;|\n)])))/g, "$1 --no-frozen-lockfile"],
  ],
  programs: /^(node|npm|npx|pnpm|yarn|bunx?)$/,
  installs:
    /^(npm (ci|clean-install|i|install)|(pnpm|bun) (ci|i|install)|yarn( install)?)( (?!-g|--global|-v|--version)-\S+( [^-\s]\S*)?)*$/,
  async steps(project) {
    const manager = await managerOf(project);
    return { setup: [await installCommand(project, manager)], ci: await checksOf(project, manager) };
  },
  async fallbackSteps(project) {
    const manager = await managerOf(project);
    // Other package managers only warn of peers that conflict.
    const setup = `npm install --no-package-lock${manager === "npm" ? "" : " --legacy-peer-deps"}`;
    return { setup: [setup], ci: await checksOf(project, manager === "bun" ? "bun" : "npm") };
  },
  async tools(project, { setup, ci }) {
    const needs = (name: string) => uses(`${setup}\n${ci}`, name);
    return [
      ...(needs("pnpm") ? [await installManager(project, "pnpm"), PNPM_STORE] : []),
      ...(needs("yarn") ? [await installManager(project, "yarn")] : []),
    ];
  },
  download([program, ...rest]) {
    const name = rest.find((word) => !word.startsWith("-"));
    return program === "npx" && name ? `[ -e node_modules/.bin/${name} ] || npx --yes --package ${name} true` : null;
  },
};

/** If these words run a package script with no arguments, returns its text, with its `pre` and `post` scripts. */
export async function packageScript(project: Project, words: string[]): Promise<string | null> {
  const [, name = ""] = /^(?:npm|pnpm|yarn|bun(?= run))(?: run| run-script)? (\S+)$/.exec(words.join(" ")) ?? [];
  const { scripts } = await readManifest(project);
  const parts = [`pre${name}`, name, `post${name}`]
    .map((each) => scripts[each])
    .filter((part) => typeof part === "string");
  return typeof scripts[name] === "string" ? parts.map((part) => `(${part}\n)`).join(" && ") : null;
}

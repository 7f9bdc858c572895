import { delimiter, join } from "node:path";
import { Failure } from "../../base/failure.js";
import { entriesOf } from "./host-paths.js";
import type { Host } from "./host.js";
import { networkSettings } from "./network-settings.js";
import type { Jail } from "./sandbox.js";
import { versionManagers } from "./version-managers.js";

/** They choose a toolchain or say where it is. Those that place a cache are left out, so caches follow HOME. */
const TOOLCHAIN_VARIABLES = [
  /^(PYENV|RBENV|NODENV|ASDF_\w+|MISE_\w+)_VERSION$/,
  /^(ASDF_DIR|RUSTUP_TOOLCHAIN|GOROOT|GOTOOLCHAIN|JAVA_HOME|DOTNET_ROOT|SDKROOT|DEVELOPER_DIR)$/,
  /^(JAVA_HOME_\d+_\w+|ANDROID_(HOME|SDK_ROOT)|CHROME_BIN|CHROMEWEBDRIVER|ImageOS)$/,
  /^(LD_LIBRARY_PATH|PKG_CONFIG_PATH)$/,
];

/**
 * As in a step on a hosted runner, which has no TERM. GITHUB_ACTIONS is left out: tools take it as a promise of an
 * event file, a token and GitHub's API, and would print workflow commands in place of their results.
 */
const STEP_VARIABLES = {
  CI: "true",
  SHELL: "/bin/bash",
  LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
  DEBIAN_FRONTEND: "noninteractive",
  RUNNER_OS: process.platform === "darwin" ? "macOS" : "Linux",
  RUNNER_ARCH: process.arch.toUpperCase(),
};

/** Where installers put programs, under the scratch home. */
const INSTALLED_PROGRAMS = [".local/bin", "go/bin", ".cargo/bin"];

export type Environment = (jail: Jail, homeDir: string) => Record<string, string>;

/** Builds each command's variables from nothing, so that only what is named here comes from the host. */
export function cleanEnvironment(host: Host): Environment {
  const folders = host.programFolders();
  const toolchains = toolchainVariables(host);
  const network = networkSettings(host).variables;

  return (jail, homeDir) => {
    refuseUnusable(jail.env ?? {});
    const installed = INSTALLED_PROGRAMS.map((folder) => join(homeDir, folder));
    return {
      PATH: [...(jail.programFolders ?? []), ...folders, ...installed].join(delimiter),
      HOME: homeDir,
      ...STEP_VARIABLES,
      NPM_CONFIG_PREFIX: join(homeDir, ".local"),
      // Go's module cache is otherwise read-only, and the scratch home could not be removed.
      GOFLAGS: "-modcacherw",
      // Corepack otherwise writes its choice into the repository's package.json.
      COREPACK_ENABLE_AUTO_PIN: "0",
      ...toolchains,
      ...(jail.network ? network : {}),
      ...jail.env,
    };
  };
}

function toolchainVariables(host: Host): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(host.env)) {
    if (value && TOOLCHAIN_VARIABLES.some((pattern) => pattern.test(name))) variables[name] = value;
  }
  for (const { variable, root } of versionManagers(host)) variables[variable] = root;

  // Programs from `pip install --user` look for their modules under the home folder.
  const userBase = join(host.home, ".local");
  if (entriesOf(join(userBase, "lib")).some(({ name }) => name.startsWith("python"))) {
    variables.PYTHONUSERBASE = userBase;
  }
  return variables;
}

function refuseUnusable(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) {
    if (/^[^=\0]+$/.test(name) && !value.includes("\0")) continue;
    throw new Failure(
      "config",
      `The variable ${JSON.stringify(name)} cannot be set: a name cannot be empty or hold "=", and neither name nor value can hold a NUL character. Correct it in \`ci.env\`.`,
    );
  }
}

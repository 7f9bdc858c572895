import { delimiter, isAbsolute, join, resolve } from "node:path";
import { Failure } from "../../base/failure.js";
import { entriesOf, type LocalSystem } from "./local-system.js";
import type { SandboxSpec } from "./sandbox.js";
import { versionManagers } from "./toolchains.js";

// Listed by name, because their neighbours (PIP_CONFIG_FILE, PIP_CLIENT_CERT, NPM_CONFIG_USERCONFIG) lead to secrets.
const NETWORK_VARIABLES = [
  /^(HTTPS?|ALL|NO)_PROXY$/,
  /^(SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/,
  /^PIP_(CERT|PROXY|(EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(DEFAULT_)?TIMEOUT|RETRIES)$/,
  /^UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|NATIVE_TLS|HTTP_TIMEOUT)$/,
  /^NPM_CONFIG_(REGISTRY|CAFILE|(HTTPS_|NO)?PROXY)$/,
  /^(YARN_(NPM_REGISTRY_SERVER|REGISTRY|HTTPS_CA_FILE_PATH)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS))$/,
  /^GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB)$/,
  /^(CARGO_HTTP_(CAINFO|PROXY)|CARGO_REGISTRIES_\w+_(INDEX|PROTOCOL)|RUSTUP_DIST_SERVER)$/,
];

/** An address holds credentials before an `@` or in its query. */
const CREDENTIALS = /[@?]/;

interface NetworkSettings {
  variables: Record<string, string>;
  /** The certificates and package folders that the variables name. */
  paths: string[];
}

/** The machine's proxy, certificate and registry settings that hold no secret. */
export function networkSettings(system: LocalSystem): NetworkSettings {
  const settings: NetworkSettings = { variables: {}, paths: [] };
  for (const [name, value] of Object.entries(system.env)) {
    if (!value || !NETWORK_VARIABLES.some((pattern) => pattern.test(name.toUpperCase()))) continue;
    if (isAbsolute(value) && system.mayMount(resolve(value))) {
      settings.variables[name] = value;
      settings.paths.push(resolve(value));
    } else if (!isAbsolute(value) && !CREDENTIALS.test(value)) {
      settings.variables[name] = value;
    }
  }
  return settings;
}

/** Variables that choose or locate a toolchain. Those that locate a cache are left out, so that caches follow HOME. */
const TOOLCHAIN_VARIABLES = [
  /^(PYENV|RBENV|NODENV|ASDF_\w+|MISE_\w+)_VERSION$/,
  /^(ASDF_DIR|RUSTUP_TOOLCHAIN|GOROOT|GOTOOLCHAIN|JAVA_HOME|DOTNET_ROOT|SDKROOT|DEVELOPER_DIR)$/,
  /^(JAVA_HOME_\d+_\w+|ANDROID_(HOME|SDK_ROOT)|CHROME_BIN|CHROMEWEBDRIVER|ImageOS)$/,
  /^(LD_LIBRARY_PATH|PKG_CONFIG_PATH)$/,
];

/**
 * The variables of a step on a hosted runner, which has no TERM. GITHUB_ACTIONS is left out: tools that see it expect
 * an event file, a token and GitHub's API, and print workflow commands in place of their results.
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

/**
 * Builds each command's variables from nothing, so that only the variables named in this file come from the machine.
 */
export function cleanEnvironment(system: LocalSystem): (spec: SandboxSpec, homeDir: string) => Record<string, string> {
  const folders = system.programFolders();
  const toolchains = toolchainVariables(system);
  const network = networkSettings(system).variables;

  return (spec, homeDir) => {
    requireValidVariables(spec.env ?? {});
    const installed = INSTALLED_PROGRAMS.map((folder) => join(homeDir, folder));
    return {
      PATH: [...(spec.programFolders ?? []), ...folders, ...installed].join(delimiter),
      HOME: homeDir,
      ...STEP_VARIABLES,
      NPM_CONFIG_PREFIX: join(homeDir, ".local"),
      // Go's module cache is otherwise read-only, and the scratch home could not be removed.
      GOFLAGS: "-modcacherw",
      // Corepack otherwise writes its choice into the repository's package.json.
      COREPACK_ENABLE_AUTO_PIN: "0",
      ...toolchains,
      ...(spec.network ? network : {}),
      ...spec.env,
    };
  };
}

function toolchainVariables(system: LocalSystem): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(system.env)) {
    if (value && TOOLCHAIN_VARIABLES.some((pattern) => pattern.test(name))) variables[name] = value;
  }
  for (const { variable, root } of versionManagers(system)) variables[variable] = root;

  // Programs from `pip install --user` look for their modules under the home folder.
  const userBase = join(system.home, ".local");
  if (entriesOf(join(userBase, "lib")).some(({ name }) => name.startsWith("python"))) {
    variables.PYTHONUSERBASE = userBase;
  }
  return variables;
}

function requireValidVariables(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) {
    if (/^[^=\0]+$/.test(name) && !value.includes("\0")) continue;
    throw new Failure(
      "config",
      `The variable ${JSON.stringify(name)} cannot be set: a name cannot be empty or hold "=", and neither name nor value can hold a NUL character. Correct it in \`ci.env\`.`,
    );
  }
}

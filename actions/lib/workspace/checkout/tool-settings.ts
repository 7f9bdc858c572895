import type { Config } from "../../config/schema.js";
import { WHEELS } from "../ecosystems/python-tools.js";

const TOOL_SETTINGS = {
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  POETRY_VIRTUALENVS_IN_PROJECT: "true",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
};

/** Without these, the tools retry the network for minutes before they use what they have. */
const OFFLINE_SETTINGS = { npm_config_offline: "true", CARGO_NET_OFFLINE: "true", UV_OFFLINE: "1", PIP_RETRIES: "0" };

/** pnpm and Yarn reject settings that name an unset variable, and a private registry refuses to be asked again. */
function inPlaceOfSecrets(names: string[]): Record<string, string> {
  if (names.length === 0) return {};
  return { npm_config_prefer_offline: "true", ...Object.fromEntries(names.map((name) => [name, ""])) };
}

/** Runs before every command in a checkout. A workflow's steps expect the runner's folders and files to be named. */
export const PREAMBLE = [
  'export PATH="$PWD/.venv/bin:$PWD/venv/bin:$HOME/.local/bin:$PATH" GITHUB_WORKSPACE="$PWD" RUNNER_TEMP=/tmp',
  "export GITHUB_{ENV,PATH,OUTPUT,STEP_SUMMARY}=/dev/null",
  `[ ! -d "${WHEELS}" ] || export PIP_FIND_LINKS="${WHEELS} $PIP_FIND_LINKS"`,
].join("; ");

export function toolVariables(config: Config, isCutOff: boolean): Record<string, string> {
  return {
    ...TOOL_SETTINGS,
    ...(isCutOff && config.sandbox.ports.length === 0 && OFFLINE_SETTINGS),
    ...inPlaceOfSecrets(config.setup.secrets),
    ...config.ci.env,
  };
}

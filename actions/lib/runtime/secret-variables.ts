import { Failure } from "../base/failure.js";
import { Secrets } from "../base/secrets.js";
import { secretNamesOf, type McpServerConfig } from "../config/mcp.js";
import type { Config } from "../config/schema.js";
import { tokenVariables } from "../config/trackers.js";
import type { Env } from "../model/backend.js";
import { PROVIDERS } from "../model/providers.js";
import type { Log } from "../report/log.js";
import type { Host } from "./host.js";

const TOKEN_VARIABLES = [
  "GITHUB_TOKEN",
  "GH_TOKEN",
  "GITHUB_ENTERPRISE_TOKEN",
  "GH_ENTERPRISE_TOKEN",
  "HARNESS_TOKEN",
  "ACTIONS_RUNTIME_TOKEN",
  "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
];
const SECRET_HEADER = /auth|key|token|secret|password|credential|cookie|signature/i;

/** Every token and model key in the environment, whether or not a run uses it. */
export function secretsIn(env: Env): Secrets {
  const secrets = new Secrets();
  const keyVariables = Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv);
  for (const name of [...TOKEN_VARIABLES, ...keyVariables]) secrets.add(env[name]?.trim());
  return secrets;
}

/** Marks credentials in headers as secrets. Other headers, such as a referer, hold ordinary words and are not redacted. */
export function addSecretHeaders(secrets: Secrets, headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    const credential = value.trim().replace(/^(Bearer|Basic|Token) +/i, "");
    if (SECRET_HEADER.test(name) || credential !== value.trim()) secrets.add(credential);
  }
}

const ASSIGNMENT = /^(?:export\s+)?(?<name>[a-z_]\w*)\s*=\s*(?<quote>["']?)(?<value>.*)\k<quote>$/i;

/** The job's tokens, the actions' inputs, the usual model keys, and the files that steer later steps. */
const JOB_VARIABLES =
  /^(INPUT|ACTIONS)_|_API_KEY$|^(GITHUB|GH)_(ENTERPRISE_)?TOKEN$|^HARNESS_(SECRETS|TOKEN|APP_KEY|SIGNING_KEY)$|^GITHUB_(ENV|PATH|OUTPUT|STATE)$/;

function bundled(env: NodeJS.ProcessEnv) {
  const lines = (env.HARNESS_SECRETS ?? "").split("\n").map((line) => line.trim());
  return lines.flatMap((line, index) => {
    if (line === "" || line.startsWith("#")) return [];
    const { name, value } = ASSIGNMENT.exec(line)?.groups ?? {};
    return [{ number: index + 1, name, value }];
  });
}

/** The environment with the lines of HARNESS_SECRETS, which is how a reusable workflow takes secrets of any name. */
export function withBundledSecrets(env: NodeJS.ProcessEnv, secrets: Secrets, log: Log): NodeJS.ProcessEnv {
  const merged = { ...env };
  for (const { number, name, value } of bundled(env)) {
    secrets.add(value);
    // A secret that the caller did not pass arrives as an empty variable.
    if (name) merged[name] ||= value;
    else log.warn(`Line ${number} of HARNESS_SECRETS is ignored. Write it as NAME=value, on one line.`);
  }
  return merged;
}

type SecretSource = Pick<Host, "machine" | "secrets">;

const namedIn = (config: Config) => [
  ...config.setup.secrets,
  ...config.mcp.servers.flatMap(secretNamesOf),
  ...tokenVariables(config.tracker),
];

/** A header's variable may hold a scheme before the secret, and a server may echo the secret alone. */
function addVariables({ machine: { env }, secrets }: SecretSource, names: string[]): void {
  for (const value of names.map((name) => env[name]?.trim() ?? "")) {
    secrets.add(value);
    addSecretHeaders(secrets, { value });
  }
}

/** Marks as secrets the variables that the config names for setup, MCP servers and trackers. */
export function addNamedSecrets(host: SecretSource, config: Config): void {
  addVariables(host, namedIn(config));
}

function requireVariables({ machine: { env } }: SecretSource, namer: string, names: string[]): Record<string, string> {
  const values = names.map((name) => [name, env[name]?.trim() ?? ""] as const);
  const missing = values.filter(([, value]) => value === "").map(([name]) => name);
  if (missing.length === 0) return Object.fromEntries(values);
  throw new Failure(
    "config",
    `${namer} names what is not set: ${missing.join(", ")}. Add a line NAME=value to the secret ` +
      "HARNESS_SECRETS and pass that to the workflow, or set the variable where Harness runs.",
  );
}

/** The variables that `setup.secrets` names. Throws when one is missing. */
export function requireSetupSecrets(host: SecretSource, config: Config): Record<string, string> {
  return requireVariables(host, "`setup.secrets`", config.setup.secrets);
}

/** The variables that an MCP server names, which are known as secrets from here on. Throws when one is missing. */
export function requireServerSecrets(host: SecretSource, server: McpServerConfig): Record<string, string> {
  addVariables(host, secretNamesOf(server));
  return requireVariables(host, `The MCP server "${server.name}"`, secretNamesOf(server));
}

/** A tracker's token, which is known as a secret from here on. Throws when it is missing. */
export function requireToken(host: SecretSource, section: string, variable: string): string {
  addVariables(host, [variable]);
  const token = requireVariables(host, `\`${section}.token_env\``, [variable])[variable]!;
  // In `account:password`, a server may echo the password alone.
  host.secrets.add(token.slice(token.indexOf(":") + 1));
  return token;
}

/** The environment for a command that runs outside the sandbox. */
export function withoutSecrets({ machine: { env }, secrets }: SecretSource, config: Config): NodeJS.ProcessEnv {
  const named = new Set([...namedIn(config), ...bundled(env).map(({ name }) => name), ...keyNames(config.agents)]);
  const isSecret = (name: string, value = "") => JOB_VARIABLES.test(name) || named.has(name) || secrets.foundIn(value);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isSecret(name, value)));
}

function keyNames(section: unknown): string[] {
  if (typeof section !== "object" || section === null) return [];
  return Object.entries(section).flatMap(([key, value]) => (key === "api_key_env" ? [String(value)] : keyNames(value)));
}

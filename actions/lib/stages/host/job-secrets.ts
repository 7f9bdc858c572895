import { Secrets } from "../../base/secrets.js";
import type { Env } from "../../model/backend.js";
import { PROVIDERS } from "../../model/providers.js";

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

/** Knows each token and model key in the environment, whether or not a run uses it. */
export function secretsIn(env: Env): Secrets {
  const secrets = new Secrets();
  const keyVariables = Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv);
  for (const name of [...TOKEN_VARIABLES, ...keyVariables]) secrets.add(env[name]?.trim());
  return secrets;
}

/** Other headers, such as a referer, hold ordinary words that the work may need. */
export function addSecretHeaders(secrets: Secrets, headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    const credential = value.trim().replace(/^(Bearer|Basic|Token) +/i, "");
    if (SECRET_HEADER.test(name) || credential !== value.trim()) secrets.add(credential);
  }
}

import { Failure } from "../base/failure.js";
import { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
import { isFallback, type Endpoint } from "./endpoints.js";
import type { Cause, Fault } from "./faults.js";

const MAX_QUOTE_LENGTH = 600;

/** What the user reads when a call is given up. */
export function failureOf(kind: Exclude<Cause, "overflow">, fault: Fault, endpoint: Endpoint): Failure {
  const { role, section, model, apiKey, apiKeyEnv } = endpoint;
  const advice = {
    brief: `Try again later. If it lasts, check the provider's status and ${section}.base_url.`,
    key: apiKey
      ? `Check that ${apiKeyEnv} holds a valid key for this server and model.`
      : `No key was sent: name the variable that holds one in ${section}.api_key_env.`,
    balance: "Add credit to the account or wait for its quota, then run again.",
    filter: `The provider's content filter stopped it. Reword the issue, or choose another ${section}.backend.`,
    address: `Check ${section}.model and ${section}.base_url, which usually ends in /v1.`,
    request: `Check ${section}.model, max_tokens and extra_body, and the server's own settings.`,
    size: `Lower ${section}.max_tokens, or choose another model.`,
  }[kind];

  // Servers echo the key that they reject.
  const secrets = new Secrets();
  for (const value of [apiKey, ...Object.values(endpoint.headers)]) secrets.add(value);
  const quote = clip(secrets.redact(fault.message), MAX_QUOTE_LENGTH).replace(/\s+/g, " ").trim();
  const wait = fault.retryAfterMs > 0 ? ` It asks for a wait of ${Math.ceil(fault.retryAfterMs / 1000)} s.` : "";

  const which = isFallback(endpoint) ? "fallback" : "model";
  const who = `The ${role}'s ${which}, ${model} at ${new URL(endpoint.baseUrl).host},`;
  if (kind === "brief") return new Failure("provider_down", `${who} is not answering (${quote}).${wait} ${advice}`);
  return new Failure("model_refused", `${who} refused the request (${quote}). ${advice}`);
}

export function isProviderDown(error: unknown): error is Failure {
  return error instanceof Failure && error.code === "provider_down";
}

import { Failure } from "../base/failure.js";
import { BACKENDS, type Api, type Backend, type Config, type ModelConfig } from "../config/schema.js";
import { ROLES, type Role } from "../run/protocol.js";
import { callerName, type StandIn } from "../run/usage.js";
import {
  chooseBackend,
  escalationChoices,
  everyChoice,
  fallbackChoices,
  isUnset,
  keyIn,
  ownChoice,
  type Env,
  type ModelChoice,
} from "./backend.js";
import { CAUTIOUS_PRICE, listingOf, type Price } from "./catalogue.js";
import { DEFAULT_BACKENDS, isAzure, isHostedBy, leadOf, PROVIDERS } from "./providers.js";

const HOSTED_REPLY_TOKENS = 32_000;
const OTHER_REPLY_TOKENS = 8_192;
const LOCAL_HOST =
  /^(127|10|0|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.[\d.]+$|^\[(::1|f[cde].*)\]$|^[\w-]+$|\.(local|localhost|internal|lan)$/;

/** Everything that one role needs to call its model. `apiKey` and the values of `headers` are secret. */
export interface Endpoint {
  role: Role;
  /** Where the config sets it, such as `agents.planner.fallback`. */
  section: string;
  standIn?: StandIn;
  backend: Backend;
  api: Api;
  model: string;
  baseUrl: string;
  /** It is the user's own server, on this machine or a private network. */
  isLocal: boolean;
  effort: ModelConfig["reasoning_effort"];
  /** The catalogue says that the model can reason. */
  reasons: boolean;
  seesImages: boolean;
  apiKey: string | undefined;
  apiKeyEnv: string;
  headers: Record<string, string>;
  extraBody: Record<string, unknown>;
  maxTokens: number;
  contextTokens: number;
  /** The config's own price, which wins over the catalogue's. */
  price: Price | undefined;
  idleTimeoutMs: number;
  timeoutMs: number;
  backoff: { firstMs: number; maxMs: number };
}

interface Resolved {
  endpoints: Record<Role, Endpoint>;
  fallbacks: Endpoint[];
  /** The executor's stronger model, if it has one. */
  escalation: Endpoint | undefined;
  /** All of the above. */
  all: Endpoint[];
  notices: string[];
}

/** Works out each role's model, URL and key. Throws a Failure that lists the wrong settings or the missing keys. */
export function resolveEndpoints(config: Config, env: Env): Resolved {
  const resolve = (choice: ModelChoice) => endpointFor(choice, config, env);
  const problems = everyChoice(config).flatMap((choice) => problemsWith(resolve(choice), choice.settings));
  if (problems.length > 0) throw new Failure("config", problems.join("\n"));

  const keyless = everyChoice(config).filter((choice) => lacksKey(resolve(choice), choice.settings));
  if (keyless.length > 0) {
    const anyKeyWillDo = keyless.every(({ settings }) => isUnset(settings));
    throw new Failure("config", missingKeys(keyless.map(resolve), anyKeyWillDo));
  }

  const byRole = ROLES.map((role) => [role, resolve(ownChoice(role, config))]);
  const endpoints = Object.fromEntries(byRole) as Record<Role, Endpoint>;
  const notices = ROLES.filter((role) => leadOf(role) === role && isUnset(config.agents[role]))
    .filter((role) => endpoints[role].backend !== DEFAULT_BACKENDS[leadOf(role)])
    .map((role) => substituteNotice(endpoints[role]));
  const [fallbacks, stronger] = [fallbackChoices(config).map(resolve), escalationChoices(config).map(resolve)];
  const all = [...Object.values(endpoints), ...fallbacks, ...stronger];
  const unpriced = all.filter((each) => !each.price && !each.isLocal && !listingOf(each));
  notices.push(...new Set(unpriced.map(cautiousPriceNotice)));
  return { endpoints, fallbacks, escalation: stronger[0], all, notices };
}

function endpointFor(choice: ModelChoice, config: Config, env: Env): Endpoint {
  const { role, section, standIn, settings } = choice;
  const backend = chooseBackend(choice, config, env);
  const provider = PROVIDERS[backend];
  const model = settings.model ?? provider.defaultModels[leadOf(role)];
  const baseUrl =
    settings.base_url?.replace(/\/(chat\/completions|messages|responses)\/?(?=\?|$)/, "") ?? provider.baseUrls[0];
  const apiKeyEnv = settings.api_key_env ?? provider.keyEnv;
  const isCustom = isCustomServer({ backend, baseUrl }) && !isAzure(baseUrl);
  const isLocal = isCustom && LOCAL_HOST.test(new URL(baseUrl).hostname);
  const listing = listingOf({ backend, model, isLocal });
  // A longer prompt would cost more for each token. Another host's copy of a model may have less room than its vendor's.
  const listed = Math.min(listing?.context ?? provider.contextTokens, listing?.long?.above ?? Infinity);
  const contextTokens =
    settings.context_tokens ??
    (isCustom && !listingOf({ backend, model, isLocal: true }) ? Math.min(listed, provider.contextTokens) : listed);
  const replyTokens = Math.min(isCustom ? OTHER_REPLY_TOKENS : HOSTED_REPLY_TOKENS, listing?.max_output ?? Infinity);
  // Whoever set an address or a field did so for Chat Completions.
  const isTailored = settings.base_url !== undefined || Object.keys(settings.extra_body).length > 0;
  return {
    role,
    section,
    standIn,
    backend,
    api: settings.api ?? (isTailored ? "chat" : provider.api),
    model,
    baseUrl,
    isLocal,
    effort: settings.reasoning_effort,
    reasons: listing?.reasons ?? false,
    seesImages: settings.images ?? listing?.images ?? false,
    apiKey: keyIn(env, apiKeyEnv),
    apiKeyEnv,
    headers: settings.extra_headers,
    extraBody: settings.extra_body,
    maxTokens: settings.max_tokens ?? Math.min(replyTokens, Math.ceil(contextTokens / 4)),
    contextTokens,
    price: settings.price,
    idleTimeoutMs: settings.idle_timeout_ms,
    timeoutMs: settings.timeout_ms,
    backoff: { firstMs: config.server.retry_backoff_ms, maxMs: config.server.max_backoff_ms },
  };
}

export function userOf({ role, standIn }: Endpoint): string {
  return callerName(role, standIn);
}

/** Whether it is an OpenAI-compatible server that is not OpenAI's own service, such as a local model. */
function isCustomServer({ backend, baseUrl }: Pick<Endpoint, "backend" | "baseUrl">): boolean {
  return backend === "openai" && !isHostedBy(PROVIDERS.openai, baseUrl);
}

function lacksKey(endpoint: Endpoint, settings: ModelConfig): boolean {
  return endpoint.apiKey === undefined && (settings.api_key_env !== undefined || !isCustomServer(endpoint));
}

function problemsWith(endpoint: Endpoint, settings: ModelConfig): string[] {
  const { section, apiKey, apiKeyEnv, maxTokens, contextTokens } = endpoint;
  const problems = [];
  if (endpoint.standIn && isUnset(settings)) {
    problems.push(`${section} names no model. Set its backend, model or base_url, or remove it.`);
  }
  if (isCustomServer(endpoint) && settings.model === undefined) {
    problems.push(`${section}.base_url is set with no model. Set ${section}.model to one that server has.`);
  }
  if (maxTokens >= contextTokens) {
    problems.push(
      `${section}.max_tokens (${maxTokens}) leaves no room for a prompt in a context of ${contextTokens} tokens. ` +
        `Lower it, or raise ${section}.context_tokens.`,
    );
  }
  if (apiKey !== undefined && /[^\x21-\x7e]/.test(apiKey)) {
    problems.push(
      `${apiKeyEnv}, the key of the ${userOf(endpoint)}, holds a space, a line break or a non-ASCII character. Set it to the key alone.`,
    );
  }
  return problems;
}

function missingKeys(keyless: Endpoint[], anyKeyWillDo: boolean): string {
  const lines = [...new Set(keyless.map(({ apiKeyEnv }) => apiKeyEnv))].map((name) => {
    const users = keyless.filter(({ apiKeyEnv }) => apiKeyEnv === name);
    const who = users.map((endpoint) => `the ${userOf(endpoint)} (${endpoint.model})`).join(" and ");
    return (
      `${name} is not set, and is needed by ${who}. On GitHub, run \`gh secret set ${name}\` and pass the secret ` +
      `to the workflow; in a terminal, run \`export ${name}=...\`.`
    );
  });
  if (anyKeyWillDo) {
    lines.unshift(
      `No model key is set. Any one of ${BACKENDS.map((backend) => PROVIDERS[backend].keyEnv).join(", ")} is enough.`,
    );
  }
  return lines.join("\n");
}

function substituteNotice({ role, model, apiKeyEnv }: Endpoint): string {
  const absent = PROVIDERS[DEFAULT_BACKENDS[leadOf(role)]].keyEnv;
  return `${absent} is not set, so the ${role} uses ${model} with ${apiKeyEnv}.`;
}

function cautiousPriceNotice({ model, section }: Endpoint): string {
  const { input, output } = CAUTIOUS_PRICE;
  return (
    `No price is known for ${model}. Unless its provider reports the cost, the budget counts $${input} for a million ` +
    `tokens in and $${output} for a million out. Set ${section}.price to its real price.`
  );
}

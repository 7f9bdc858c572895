import { Failure } from "../base/failure.js";
import { BACKENDS, type Backend, type Config, type ModelConfig } from "../config/schema.js";
import { ROLES, type Role } from "../run/protocol.js";
import type { StandIn } from "../run/usage.js";
import { DEFAULT_BACKENDS, isHostedBy, leadOf, PROVIDERS } from "./providers.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** A place in the config that chooses a model: a role's own, its fallback, or the executor's stronger one. */
export interface ModelChoice {
  role: Role;
  section: string;
  standIn?: StandIn;
  settings: ModelConfig;
}

/** Whether the role names no model of its own, and so takes its lead's. */
function followsLead(role: Role, config: Config): boolean {
  return leadOf(role) !== role && isUnset(config.agents[role]);
}

export function ownChoice(role: Role, config: Config): ModelChoice {
  const own = config.agents[role];
  if (!followsLead(role, config)) return { role, section: `agents.${role}`, settings: own };
  const lead = config.agents[leadOf(role)];
  const settings = {
    ...lead,
    max_tokens: own.max_tokens ?? lead.max_tokens,
    context_tokens: own.context_tokens ?? lead.context_tokens,
    api: own.api ?? lead.api,
    reasoning_effort: own.reasoning_effort ?? lead.reasoning_effort,
    images: own.images ?? lead.images,
    price: own.price ?? lead.price,
    extra_body: { ...lead.extra_body, ...own.extra_body },
    extra_headers: { ...lead.extra_headers, ...own.extra_headers },
  };
  return { role, section: `agents.${leadOf(role)}`, settings };
}

export function fallbackChoices(config: Config): ModelChoice[] {
  return ROLES.flatMap((role): ModelChoice[] => {
    const owner = config.agents[role].fallback || !followsLead(role, config) ? role : leadOf(role);
    const settings = config.agents[owner].fallback;
    return settings ? [{ role, section: `agents.${owner}.fallback`, standIn: "fallback", settings }] : [];
  });
}

export function escalationChoices({ agents }: Config): ModelChoice[] {
  const settings = agents.executor.escalate;
  return settings ? [{ role: "executor", section: "agents.executor.escalate", standIn: "escalate", settings }] : [];
}

/** Every place in the config that chooses a model. A place that roles share is listed once, under its own role. */
export function everyChoice(config: Config): ModelChoice[] {
  const choices = [
    ...ROLES.map((role) => ownChoice(role, config)),
    ...fallbackChoices(config),
    ...escalationChoices(config),
  ];
  return choices.filter(({ role, section }) => section.startsWith(`agents.${role}`));
}

/** Actions passes an unset secret as an empty variable. */
export function keyIn(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** Whether the config says nothing about where these requests go. */
export function isUnset({ backend, model, base_url, api_key_env }: ModelConfig): boolean {
  return (backend ?? model ?? base_url ?? api_key_env) === undefined;
}

/** The backend that the config names or implies. Otherwise the default, or failing that any whose key is set. */
export function chooseBackend(choice: ModelChoice, config: Config, env: Env): Backend {
  if (!isUnset(choice.settings)) return namedBackend(choice);

  const usual = DEFAULT_BACKENDS[leadOf(choice.role)];
  const substitutes = BACKENDS.filter((backend) => !keyBelongsElsewhere(backend, config));
  return [usual, ...substitutes].find((backend) => keyIn(env, PROVIDERS[backend].keyEnv)) ?? usual;
}

function namedBackend({ role, section, settings }: ModelChoice): Backend {
  const { backend, base_url, model, api_key_env } = settings;
  if (backend) return backend;
  // The URL outranks the model: glm-4.7 on someone else's server must not be sent the GLM key.
  if (base_url) return BACKENDS.find((name) => isHostedBy(PROVIDERS[name], base_url)) ?? "openai";

  const byKey = BACKENDS.find((name) => PROVIDERS[name].keyEnv === api_key_env);
  if (!model) return byKey ?? DEFAULT_BACKENDS[leadOf(role)];

  // Many servers name a model as OpenRouter does, so for such a name the key decides first.
  const byName = BACKENDS.find((name) => PROVIDERS[name].modelPattern.test(model));
  const inferred = byName === "openrouter" ? (byKey ?? byName) : (byName ?? byKey);
  if (inferred) return inferred;
  throw new Failure(
    "config",
    `${section}.model is "${model}", and no provider is known for it. ` +
      `Set ${section}.base_url to its server, or ${section}.backend to one of ${BACKENDS.join(", ")}.`,
  );
}

/** Whether the config sends this backend's key variable to another server. If so, it holds that server's key. */
function keyBelongsElsewhere(backend: Backend, config: Config): boolean {
  const provider = PROVIDERS[backend];
  return everyChoice(config).some((choice) => {
    const { settings } = choice;
    if (settings.base_url === undefined || isHostedBy(provider, settings.base_url)) return false;
    return (settings.api_key_env ?? PROVIDERS[namedBackend(choice)].keyEnv) === provider.keyEnv;
  });
}

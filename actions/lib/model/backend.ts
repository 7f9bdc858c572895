import { BACKENDS, type Backend, type Config, type ModelConfig } from "../config/schema.js";
import { Failure } from "../run/failure.js";
import { ROLES, type Role } from "../run/protocol.js";
import { DEFAULT_BACKENDS, isHostedBy, PROVIDERS } from "./providers.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** A place in the config that chooses a model: a role's own, or its fallback. */
export interface Choice {
  role: Role;
  section: string;
  settings: ModelConfig;
}

export function ownChoice(role: Role, config: Config): Choice {
  return { role, section: `agents.${role}`, settings: config.agents[role] };
}

export function fallbackChoices(config: Config): Choice[] {
  return ROLES.flatMap((role) => {
    const settings = config.agents[role].fallback;
    return settings ? [{ role, section: `agents.${role}.fallback`, settings }] : [];
  });
}

export function everyChoice(config: Config): Choice[] {
  return [...ROLES.map((role) => ownChoice(role, config)), ...fallbackChoices(config)];
}

/** Actions passes an unset secret as an empty variable. */
export function keyIn(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The config says nothing about where this role's requests go. */
export function isUnset({ backend, model, base_url, api_key_env }: ModelConfig): boolean {
  return (backend ?? model ?? base_url ?? api_key_env) === undefined;
}

export function chooseBackend(choice: Choice, config: Config, env: Env): Backend {
  if (!isUnset(choice.settings)) return namedBackend(choice);

  const usual = DEFAULT_BACKENDS[choice.role];
  const standIns = BACKENDS.filter((backend) => !keyBelongsElsewhere(backend, config));
  return [usual, ...standIns].find((backend) => keyIn(env, PROVIDERS[backend].keyEnv)) ?? usual;
}

function namedBackend({ role, section, settings }: Choice): Backend {
  const { backend, base_url, model, api_key_env } = settings;
  if (backend) return backend;
  // The URL outranks the model: glm-4.7 on someone else's server must not be sent the GLM key.
  if (base_url) return BACKENDS.find((name) => isHostedBy(PROVIDERS[name], base_url)) ?? "openai";

  const byKey = BACKENDS.find((name) => PROVIDERS[name].keyEnv === api_key_env);
  if (!model) return byKey ?? DEFAULT_BACKENDS[role];

  const inferred = BACKENDS.find((name) => PROVIDERS[name].modelPattern.test(model)) ?? byKey;
  if (inferred) return inferred;
  throw new Failure(
    "config",
    `${section}.model is "${model}", and no provider is known for it. ` +
      `Set ${section}.base_url to its server, or ${section}.backend to one of ${BACKENDS.join(", ")}.`,
  );
}

/** A variable that some role sends to another server holds that server's key, whatever it is called. */
function keyBelongsElsewhere(backend: Backend, config: Config): boolean {
  const provider = PROVIDERS[backend];
  return everyChoice(config).some((choice) => {
    const { settings } = choice;
    if (settings.base_url === undefined || isHostedBy(provider, settings.base_url)) return false;
    return (settings.api_key_env ?? PROVIDERS[namedBackend(choice)].keyEnv) === provider.keyEnv;
  });
}

import { BACKENDS, type Backend, type Config } from "../config/schema.js";
import { Failure } from "../run/failure.js";
import { ROLES, type Role } from "../run/protocol.js";
import { DEFAULT_BACKENDS, isHostedBy, PROVIDERS } from "./providers.js";

export type Env = Readonly<Record<string, string | undefined>>;
export type RoleConfig = Config["agents"][Role];

/** Actions passes an unset secret as an empty variable. */
export function keyIn(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The config says nothing about where this role's requests go. */
export function isUnset({ backend, model, base_url, api_key_env }: RoleConfig): boolean {
  return (backend ?? model ?? base_url ?? api_key_env) === undefined;
}

export function chooseBackend(role: Role, config: Config, env: Env): Backend {
  const settings = config.agents[role];
  if (!isUnset(settings)) return namedBackend(role, settings);

  const usual = DEFAULT_BACKENDS[role];
  const standIns = BACKENDS.filter((backend) => !keyBelongsElsewhere(backend, config));
  return [usual, ...standIns].find((backend) => keyIn(env, PROVIDERS[backend].keyEnv)) ?? usual;
}

function namedBackend(role: Role, { backend, base_url, model, api_key_env }: RoleConfig): Backend {
  if (backend) return backend;
  // The URL outranks the model: glm-4.7 on someone else's server must not be sent the GLM key.
  if (base_url) return BACKENDS.find((name) => isHostedBy(PROVIDERS[name], base_url)) ?? "openai";

  const byKey = BACKENDS.find((name) => PROVIDERS[name].keyEnv === api_key_env);
  if (!model) return byKey ?? DEFAULT_BACKENDS[role];

  const inferred = BACKENDS.find((name) => PROVIDERS[name].modelPattern.test(model)) ?? byKey;
  if (inferred) return inferred;
  throw new Failure(
    "config",
    `agents.${role}.model is "${model}", and no provider is known for it. ` +
      `Set agents.${role}.base_url to its server, or agents.${role}.backend to one of ${BACKENDS.join(", ")}.`,
  );
}

/** A variable that some role sends to another server holds that server's key, whatever it is called. */
function keyBelongsElsewhere(backend: Backend, config: Config): boolean {
  const provider = PROVIDERS[backend];
  return ROLES.some((role) => {
    const settings = config.agents[role];
    if (settings.base_url === undefined || isHostedBy(provider, settings.base_url)) return false;
    return (settings.api_key_env ?? PROVIDERS[namedBackend(role, settings)].keyEnv) === provider.keyEnv;
  });
}

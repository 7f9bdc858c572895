import { posix } from "node:path";
import { Failure } from "../base/failure.js";
import { CONFIG_PATH, parseConfig } from "../config/parse.js";
import type { Config } from "../config/schema.js";
import type { Git } from "../git/git.js";
import { refuseBrokenLinks } from "../git/linked-files.js";
import { resolveEndpoints } from "../model/endpoints.js";
import type { Pins } from "../run/transitions.js";
import type { Host, Repository } from "./host.js";
import { addSecretHeaders } from "./secret-variables.js";

const MISSPELT_PATH = CONFIG_PATH.replace(/yml$/, "yaml");

/** The config, and the commit of the default branch that it was read from. */
export interface Settings {
  commit: string;
  config: Config;
  notices: string[];
}

/** A job asks for the same commit's config at nearly every step. */
const lastRead = new WeakMap<Git, Settings>();

export async function settingsAt(repo: Repository, commit: string): Promise<Settings> {
  const known = lastRead.get(repo.git);
  const settings = known?.commit === commit ? known : await readSettings(repo, commit);
  lastRead.set(repo.git, settings);
  return settings;
}

async function readSettings(repo: Repository, commit: string): Promise<Settings> {
  await repo.branches.need(commit);
  const { name, bytes } = repo.configFile ?? { name: CONFIG_PATH, bytes: await repo.git.readFile(commit, CONFIG_PATH) };
  if (bytes === null && (await repo.git.readFile(commit, MISSPELT_PATH))) {
    throw new Failure("config", `Harness reads ${CONFIG_PATH}, and found ${MISSPELT_PATH}. Rename it.`);
  }
  if (bytes === null)
    await refuseBrokenLinks(repo.git, commit, posix.dirname(CONFIG_PATH), (path) => path === CONFIG_PATH);
  return { commit, ...parseConfig(bytes, name) };
}

function defaultSettings(commit: string): Settings {
  return { commit, ...parseConfig(null, CONFIG_PATH) };
}

export async function defaultBranchTip(repo: Repository): Promise<string> {
  const branch = await repo.defaultBranch();
  const commit = await repo.baseTip(branch, parseConfig(null, CONFIG_PATH).config);
  if (commit === null) throw new Failure("config", `The default branch, ${branch}, has no commit. Make one first.`);
  return commit;
}

export async function currentSettings(repo: Repository): Promise<Settings> {
  return settingsAt(repo, await defaultBranchTip(repo));
}

/** What a run that starts now is pinned to. */
export async function pinsFor(repo: Repository, { commit, config }: Settings): Promise<Pins> {
  const written = config.git.base_branch;
  if (written === undefined)
    return { config_commit: commit, base_branch: await repo.defaultBranch(), base_commit: commit };
  const prefix = `${config.git.remote}/`;
  const branch = written.startsWith(prefix) ? written.slice(prefix.length) : written;
  const valid = (await repo.git.attempt(["check-ref-format", `refs/heads/${branch}`])).code === 0;
  const tip = valid ? await repo.baseTip(branch, config) : null;
  if (tip === null) {
    throw new Failure(
      "config",
      `git.base_branch is "${written}", and there is no such branch. Create it, or correct the key.`,
    );
  }
  return { config_commit: commit, base_branch: branch, base_commit: tip };
}

/** The defaults stand in for a config that does not load, so that a request can be recorded and a sweep can run. */
export async function usableSettings(repo: Repository): Promise<{ settings: Settings; broken: Failure | null }> {
  const commit = await defaultBranchTip(repo);
  let settings = defaultSettings(commit);
  try {
    settings = await settingsAt(repo, commit);
    await pinsFor(repo, settings);
    return { settings, broken: null };
  } catch (error) {
    if (error instanceof Failure && error.code === "config") return { settings, broken: error };
    throw error;
  }
}

/** The roles' models. Their keys are known as secrets from here on. Throws when a key is missing. */
export function requireModels(
  { machine, secrets }: Pick<Host, "machine" | "secrets">,
  config: Config,
): ReturnType<typeof resolveEndpoints> {
  const resolved = resolveEndpoints(config, machine.env);
  for (const { apiKey, headers } of resolved.all) {
    secrets.add(apiKey);
    addSecretHeaders(secrets, headers);
  }
  return resolved;
}
